"""Holds the model against the run before the anchor's first occurrence, which no test covers.

A reply there that the model does not give has one of two causes. If its transition had given the
model's reply before, it was a glitch. Otherwise the system began in a part that it has since left.
That is also the cause if the transition was often odd at first, and never in the tests.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from blackbox_learn.core.symbols import pluralise, show_briefly
from blackbox_learn.core.traces import Trace
from blackbox_learn.learning import diagnosis
from blackbox_learn.learning.deterministic.resetless.history import History
from blackbox_learn.learning.deterministic.resetless.steering import follow
from blackbox_learn.models import MISSING, Machine

# A reply that came once for so many usual ones, and still could, would have shown in the tests.
_OFTEN = 4


class Beginning(NamedTuple):
    # The earliest position of the run that the model explains, and the states that fit there.
    position: int
    states: set[int]
    # The positions of replies that the model does not give, with the state that each came in.
    glitches: dict[int, int]
    other_replies: list[int]

    @classmethod
    def of(cls, machine: Machine, history: History, anchored_at: int) -> "Beginning":
        """The machine's own start is where the run was at `anchored_at`."""
        glitches, others = _unexplained(machine, history, anchored_at)
        if others:
            glitches, others = {}, sorted([*glitches, *others])
        position, states = anchored_at, {0}
        while position and position not in history.breaks:
            step = history.steps[position - 1 : position]
            earlier = {q for q in machine.states if follow(machine, q, history, step) in states}
            if position - 1 in glitches:
                earlier = {glitches[position - 1]}
            if not earlier:
                break
            position, states = position - 1, earlier
        return cls(position, states, glitches, others)

    def require_harmless(self, machine: Machine, history: History, rules: Sequence[Any]) -> None:
        """As with a reset: a crash, a broken rule or a reply that recurs is no noise."""
        seen = set()
        for at, state in self.glitches.items():
            letter, losing = history.steps[at][0], history.up_to(at + 1)
            usual = (*losing.outputs[:-1], machine.move(state, letter)[1])
            winning = replace(losing, outputs=usual, crashes=())
            if error := diagnosis.too_grave_for_noise(losing, winning, rules):
                raise error
            if (state, letter) in seen:
                raise diagnosis.variation(winning, losing)
            seen.add((state, letter))

    def outvoted(self, history: History) -> tuple[str, ...]:
        return diagnosis.outvoted(_steps_at(history, list(self.glitches)))

    def left_out(self, history: History) -> tuple[str, ...]:
        if not self.position:
            return ()
        way = show_briefly(history.up_to(self.position + 1).inputs)
        replies = "; ".join(diagnosis.tallied(_steps_at(history, self.other_replies)))
        return (
            "The system began in a part that it did not return to, so the model leaves that "
            f"out. It was out of that part by the end of: {way}."
            + f" The model does not give these replies from there: {replies}."
            * bool(replies),
        )

    def doubt(self) -> tuple[str, ...]:
        if self.position or len(self.states) == 1:
            return ()
        return (
            f"The first replies fit {pluralise(len(self.states), 'state')} of the model, and the "
            "system cannot be taken back to tell which it began in. The model starts in one.",
        )


def _unexplained(machine: Machine, history: History, end: int) -> tuple[dict[int, int], list[int]]:
    glitches: dict[int, int] = {}
    others: list[int] = []
    usual: Counter[tuple[int, int]] = Counter()
    odd: Counter[tuple[int, int]] = Counter()
    possible = set(machine.states)
    for at, step in enumerate(history.steps[:end]):
        if at in history.breaks or not possible:
            possible = set(machine.states)
        letter, state = step[0], min(possible) if len(possible) == 1 else MISSING
        if after := {follow(machine, q, history, [step]) for q in possible} - {MISSING}:
            usual[state, letter] += 1
        else:
            odd[state, letter] += 1
            often = odd[state, letter] > 1 and _OFTEN * odd[state, letter] >= usual[state, letter]
            if state != MISSING and usual[state, letter] and not often:
                glitches[at] = state
            else:
                others.append(at)
            after = {machine.move(q, letter)[0] for q in possible} - {MISSING}
        possible = after
    return glitches, others


def _steps_at(history: History, positions: Sequence[int]) -> list[Trace]:
    return [history.trace(history.steps[at : at + 1]) for at in positions]
