"""The tests that `learn` runs when the user names none."""

from collections.abc import Iterator

from blackbox_learn.suites.base import Round, Stage, Suite
from blackbox_learn.suites.complete import HSIMethod
from blackbox_learn.suites.random import RandomHSI


class DefaultTests(Suite):
    def __init__(self, extra_states: int | None = None) -> None:
        self.extra_states = extra_states

    def stages(self, round: Round) -> Iterator[Stage]:
        size = len(round.machine.states) * len(round.machine.inputs)
        yield from RandomHSI(max(1000, 20 * size), mean_length=8).stages(round)
        yield from HSIMethod(self.extra_states).stages(round)
