"""Tells scattered noise from a reply that belongs to the system's behaviour.

A *dissent* is a reply that lost a vote. Noise strikes all steps about equally often, so of all
dissents, one transition should get about its share of all steps. An exact binomial test says how
unlikely its real count is. The same test is made for each input, whatever the state.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blackbox_learn.core.traces import Trace
from blackbox_learn.learning.deterministic.consistency import view_states
from blackbox_learn.learning.deterministic.observations import Observations
from blackbox_learn.models import DeterministicModel
from blackbox_learn.models.tree import ROOT

# Noise may strike one transition this many times as often as the others, and still be noise.
_UNEVENNESS = 3

# A state and a letter. The state is None for an input wherever it is sent.
Place = tuple[int | None, int]


class Dissent(NamedTuple):
    node: int
    # The run up to the reply.
    trace: Trace
    # The reply had been in the tree, because it was the first answer to its word.
    retracted: bool = False


class Cluster(NamedTuple):
    """The dissents at one place."""

    # How likely scattered noise is to put at least so many there.
    chance: float
    place: Place
    dissents: list[Dissent]
    # How often the place was tried.
    trials: int
    # How many places there are to choose from.
    among: int

    def holds_most_of(self, dissents: int) -> bool:
        """Scattered noise seldom puts most of its dissents on one transition."""
        count = len(self.dissents)
        return count > 2 and 2 * count > dissents and self.place[0] is not None


def clusters(
    dissents: Sequence[Dissent],
    observations: Observations,
    hypothesis: DeterministicModel | None,
    final_output_only: bool,
) -> list[Cluster]:
    """The least likely first."""
    tree = observations.tree
    states = view_states(tree, hypothesis) if hypothesis else None

    def places(node: int) -> Iterator[Place]:
        yield None, tree.letter[node]
        if states and node != ROOT:
            yield states[tree.parent[node]], tree.letter[node]

    runs = Counter(observations.runs).items()
    trials: Counter[Place] = Counter()
    for node, visits in runs if final_output_only else enumerate(observations.visits()):
        for place in places(node) if visits else ():
            trials[place] += visits
    total = sum(count for (state, _), count in trials.items() if state is None)
    found: defaultdict[Place, list[Dissent]] = defaultdict(list)
    for dissent in dissents:
        for place in places(dissent.node):
            found[place].append(dissent)

    def cluster(place: Place) -> Cluster:
        here = max(trials[place], len(found[place]))
        # With no dissent anywhere else, there is no sign of noise that could be uneven.
        weight = here if len(found[place]) == len(dissents) else _UNEVENNESS * here
        share = weight / (weight + max(0, total - here))
        chance = at_least(len(found[place]), len(dissents), share)
        return Cluster(chance, place, found[place], here, len(trials))

    return sorted(map(cluster, list(found)), key=lambda cluster: cluster.chance)


def at_least(successes: int, trials: int, probability: float) -> float:
    """The chance of so many successes or more: the tail of the binomial distribution."""
    if successes <= trials * probability - 1 or probability >= 1:
        return 1.0
    tail = 0.0
    for k in range(successes, trials + 1):
        ways = math.lgamma(trials + 1) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)
        term = math.exp(ways + k * math.log(probability) + (trials - k) * math.log1p(-probability))
        tail += term
        if term <= tail * 1e-6:
            break
    return tail
