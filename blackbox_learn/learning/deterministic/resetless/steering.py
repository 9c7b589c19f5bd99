"""Chooses the inputs that are likeliest to make the anchor occur again.

The model so far plans the first attempts. Where those fail, past walks are used.

The last few steps of the run, its *context*, say roughly which state the system is in. Each walk
that reached the anchor leaves a way there from every context on it. A way is tried again from the
same context, and gives place to others if it keeps failing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from blackbox_learn.learning.deterministic.resetless.history import History, Step
from blackbox_learn.models import MISSING, Machine
from blackbox_learn.models.graph import shortest_word

_LONGEST_CONTEXT = 5
_LONGEST_WAY = 6
# What a failed attempt is taken to cost, in steps.
_FAILURE = 5
# A way that fails this much more often than it works is worse than a random step.
_HOPELESS = 5
_EXPLORATION = 0.1
_LONGEST_STRETCH, _MOST_STATES_TRIED = 8, 4


@dataclass
class _Way:
    steps: Sequence[Step]
    # A short context fits many states, so its way starts with failures against it.
    failures: float
    successes: float = 1.0

    @property
    def cost(self) -> float:
        return len(self.steps) + _FAILURE * self.failures / self.successes


class Steering:
    def __init__(self, history: History, random: Random) -> None:
        self._history = history
        self._random = random
        self._anchor: Sequence[Step] = ()
        self._ways: dict[tuple[Step, ...], _Way] = {}
        self._tried: _Way | None = None

    def aim_at(self, anchor: Sequence[Step], occurrences: Sequence[int]) -> None:
        self._anchor, self._ways, self._tried = anchor, {}, None
        for end in occurrences:
            self.arrived(end)

    def arrived(self, end: int) -> None:
        """Hear that the anchor has occurred, and ends at this position of the history."""
        if self._tried:
            self._tried.successes += 1
        self._tried, steps = None, self._history.steps
        way: Sequence[Step] = self._anchor
        for at in range(end - len(way), max(-1, end - len(way) - _LONGEST_WAY), -1):
            for length in range(min(at, _LONGEST_CONTEXT) + 1):
                new = _Way(way, 3 ** (2 - length))
                old = self._ways.setdefault(context := tuple(steps[at - length : at]), new)
                if new.cost < old.cost:
                    self._ways[context] = new
            way = [steps[at - 1], *way] if at else way

    def planned(self, machine: Machine) -> Sequence[Step]:
        """The shortest way by a machine, from a state that the latest steps suggest."""
        history, anchor = self._history, self._anchor
        goals = {q for q in machine.states if follow(machine, q, history, anchor) != MISSING}
        ways = [
            (word, state)
            for state in self._whereabouts(machine)[:_MOST_STATES_TRIED]
            if (word := shortest_word(machine.next, state, goals.__contains__)) is not None
        ]
        if not ways:
            return ()
        word, state = min(ways, key=lambda way: len(way[0]))
        way = []
        for letter in word:
            state, output = machine.move(state, letter)
            way.append((letter, history.outputs.code(output)))
        return [*way, *anchor]

    def _whereabouts(self, machine: Machine) -> list[int]:
        """The states after the longest stretch of latest steps that the machine can follow."""
        history, found = self._history, dict[int, int]()
        # For each state that the stretch may begin in, the state that it ends in.
        ends = {q: q for q in machine.states}
        for step in reversed(history.steps[-_LONGEST_STRETCH:]):
            moves = ((q, follow(machine, q, history, [step])) for q in machine.states)
            if not (ends := {q: ends[to] for q, to in moves if to in ends}):
                break
            if len(set((found := ends).values())) == 1:
                break
        return list(dict.fromkeys(found.values()))

    def next_attempt(self) -> Sequence[Step]:
        """Steps to try, as far as the system answers as they say."""
        steps, random = self._history.steps, self._random
        if self._tried:
            self._tried.failures += 1
        contexts = (tuple(steps[len(steps) - length :]) for length in range(_LONGEST_CONTEXT + 1))
        known = [way for context in contexts if (way := self._ways.get(context))]
        self._tried = min(known, key=lambda way: way.cost, default=None)
        hopeless = not self._tried or self._tried.failures > _HOPELESS * self._tried.successes
        if random.random() < (0.5 if hopeless else _EXPLORATION):
            self._tried = None
            return [(random.randrange(len(self._history.inputs)), 0)]
        if self._tried and not hopeless:
            return self._tried.steps
        self._tried = None
        return self._anchor


def follow(machine: Machine, state: int, history: History, steps: Sequence[Step]) -> int:
    """The state after the steps, or MISSING if the machine does not answer them so from there."""
    code = history.outputs.code
    for letter, seen in steps:
        state, output = machine.move(state, letter)
        if state == MISSING or code(output) != seen:
            return MISSING
    return state
