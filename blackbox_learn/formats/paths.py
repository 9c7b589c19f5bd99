"""The runs through a model that a newcomer should see first."""

from collections.abc import Hashable, Iterable, Mapping

from blackbox_learn.models import Model, Transition
from blackbox_learn.traces import symbol_key


def entrances(model: Model, transitions: Iterable[Transition]) -> dict[int, Transition]:
    """For each state but the initial ones, the last transition of the first shortest way there."""
    initial = set(model.initial_states)
    entering: dict[int, Transition] = {}
    for transition in transitions:
        if transition.target not in entering and transition.target not in initial:
            entering[transition.target] = transition
    return entering


def main_path(
    model: Model, transitions: Iterable[Transition], entering: Mapping[int, Transition]
) -> list[Transition]:
    """The shortest run to the reply that takes the most different inputs to earn.

    A refusal can be had at once, and a hidden counter needs one input many times, whereas a
    protocol's purpose lies behind a series of different steps. For an acceptor, this is a
    shortest accepted word.
    """
    firsts: dict[tuple[Hashable, Hashable], Transition] = {}
    for transition in transitions:
        if model.acceptor and transition.output:
            return _way_through(transition, entering)
        firsts.setdefault((symbol_key(transition.input), symbol_key(transition.output)), transition)
    if model.acceptor or not firsts:
        return []
    # The inputs on the way to each state, as the bits of an int.
    used = dict.fromkeys(model.initial_states, 0)

    def inputs_used(last: Transition) -> int:
        return used[last.source] | 1 << model.inputs.position(last.input)

    for state, transition in entering.items():
        used[state] = inputs_used(transition)
    best = max(firsts.values(), key=lambda t: (inputs_used(t).bit_count(), t.source != t.target))
    return _way_through(best, entering)


def _way_through(last: Transition, entering: Mapping[int, Transition]) -> list[Transition]:
    way = [last]
    while way[-1].source in entering:
        way.append(entering[way[-1].source])
    return way[::-1]
