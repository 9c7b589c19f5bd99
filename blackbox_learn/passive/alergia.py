"""Alergia: a model with probabilities, from runs that are all examples of what does happen.

Carrasco and Oncina, *Learning stochastic regular grammars by means of a state merging method*,
1994. For runs with replies, Mao and others, *Learning Markov decision processes for model
checking*, 2012.

Invariant: every run is a path of the automaton, and each step is counted once.

Departures: the papers merge a node into the first state that Hoeffding's bound cannot tell from
it, which for a node with few runs is the first state of all. Here each pair of nodes gives a Bayes
factor: how much likelier their counts are under one distribution than under two. A pair that is
decisively apart forbids the merge. Otherwise the state with the highest product takes the node, if
that product favours merging. The node with the most runs goes first.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import lgamma
from typing import Final

from blackbox_learn.core.symbols import Alphabet, Letters
from blackbox_learn.models import Arc, Listing, Stochastic
from blackbox_learn.models.probabilistic import ProbabilisticAutomaton
from blackbox_learn.passive.counting import CountedMerging, Counts, ReplyKeys
from blackbox_learn.passive.red_blue import Blue, Report

END: Final = -1
# The natural logarithm of the odds at which one pair of nodes forbids a merge.
_DECISIVE: Final = 10.0
# Pairs of nodes are compared breadth-first, as far as this share of the blue node's runs goes.
_MOST_PAIRS: Final = 60
_LEAST_SHARE: Final = 0.02
_WIDE: Final = 6


class Alergia(CountedMerging):
    """A node has one distribution, over the next event and the end."""

    def __init__(self, runs: Mapping[Letters, int], outcomes: int) -> None:
        super().__init__(runs)
        # The Dirichlet prior is worth one run, spread over the outcomes.
        self._prior = 1 / outcomes
        # The ways from different states soon meet, so one node's pairs come up again and again.
        self._weighed: dict[tuple[int, int], float] = {}

    def candidates(self, blue: int) -> Sequence[int]:
        """Those that have taken the node's commonest next step."""
        counts, theirs = self.counts, self.settled(blue)
        usual = max(theirs, key=theirs.__getitem__)
        return [red for red in self.reds if usual in counts[red]]

    def choose(self) -> tuple[Blue, Sequence[int]]:
        self._weighed.clear()
        return super().choose()

    def evidence(self, red: int, blue: int) -> float | None:
        nodes, settled, weighed = self.nodes, self.settled, self._weighed
        pairs, total = [(red, blue)], 0.0
        fewest = sum(settled(blue).values()) * _LEAST_SHARE
        for pair in pairs:
            kept, folded = pair
            if (odds := weighed.get(pair)) is None:
                odds = weighed[pair] = self.odds(settled(kept), settled(folded))
            total += odds
            if odds < -_DECISIVE:
                return None
            if len(pairs) < _MOST_PAIRS:
                ours, theirs = nodes[kept], self.counts[folded]
                for key, child in nodes[folded].items():
                    if key in ours and theirs[key] >= fewest:
                        pairs.append((ours[key], child))
        return total if total >= 0 else None

    def odds(self, ours: Counts, theirs: Counts) -> float:
        """The logarithm of the Bayes factor."""
        prior, n, m = self._prior, sum(ours.values()), sum(theirs.values())
        odds, unseen = lgamma(n + 1) + lgamma(m + 1) - lgamma(n + m + 1), lgamma(prior)
        for key in theirs:
            if key in ours:
                held, count = ours[key] + prior, theirs[key]
                odds += lgamma(held + count) - lgamma(held) - lgamma(count + prior) + unseen
        # Where nearly every run goes its own way, it says little that two nodes share few events.
        if odds < 0 and (ways := len(ours) + len(theirs)) >= _WIDE and 2 * ways > n + m:
            both = Counter(ours) + Counter(theirs)
            return self._likelihood(both) - self._likelihood(ours) - self._likelihood(theirs)
        return odds

    def _likelihood(self, counts: Counts) -> float:
        """Of the counts: under the usual prior, or under one that is worth a run an outcome."""
        return max(
            sum([lgamma(count + prior) - lgamma(prior) for count in counts.values()])
            + lgamma(prior / self._prior)
            - lgamma(prior / self._prior + sum(counts.values()))
            for prior in (self._prior, 1.0)
        )


class ReplyAlergia(Alergia):
    """A node has a distribution of replies for each input. How inputs were chosen is no matter."""

    def __init__(self, runs: Mapping[Letters, int], width: int) -> None:
        super().__init__(runs, width)
        self._width = width

    def candidates(self, blue: int) -> Sequence[int]:
        # An input that a state has not had yet says nothing against it.
        return self.reds

    def odds(self, ours: Counts, theirs: Counts) -> float:
        prior, width, odds, unseen = self._prior, self._width, 0.0, lgamma(self._prior)
        sent: Counts = {}
        for key, m in theirs.items():
            sent[key // width] = sent.get(key // width, 0) + m
            if key in ours:
                n = ours[key] + prior
                odds += lgamma(n + m) - lgamma(n) - lgamma(m + prior) + unseen
        totals: Counts = {}
        for key, count in ours.items():
            if (slot := key // width) in sent:
                totals[slot] = totals.get(slot, 0) + count
        for slot, total in totals.items():
            odds += lgamma(total + 1) + lgamma(sent[slot] + 1) - lgamma(total + sent[slot] + 1)
        return odds


def probabilistic(
    words: Mapping[Letters, int], inputs: Alphabet, report: Report
) -> ProbabilisticAutomaton:
    loop = Alergia({(*word, END): count for word, count in words.items()}, len(inputs) + 1)
    states, symbols = loop.run(report), inputs.symbols
    edges = [
        (state, symbols[letter], target, loop.counts[state][letter])
        for state in states
        for letter, target in loop.nodes[state].items()
    ]
    ends = {state: loop.counts[state].get(END, 0) for state in states}
    return ProbabilisticAutomaton.from_counts(edges, 0, ends, inputs=inputs)


def stochastic(
    runs: Mapping[Letters, int], keys: ReplyKeys, inputs: Alphabet, report: Report
) -> Stochastic:
    greetings: Counter[int] = Counter()
    steps: dict[Letters, int] = {}
    for run, count in runs.items():
        if run and run[0] < 0:
            greetings[run[0]] += count
            run = run[1:]
        steps[run] = steps.get(run, 0) + count
    loop = ReplyAlergia(steps, keys.width)
    arcs = [
        Arc(state, inputs[keys.slot(key) - 1], keys.output(key), target, {"count": count})
        for state in loop.run(report)
        for key, target in loop.nodes[state].items()
        for count in [loop.counts[state][key]]
    ]
    greeting = keys.output(max(sorted(greetings), key=greetings.__getitem__)) if greetings else None
    return Stochastic.from_listing(Listing(arcs, 0, greeting=greeting, inputs=inputs))
