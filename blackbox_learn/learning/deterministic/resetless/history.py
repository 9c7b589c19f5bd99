"""The one run of a system that has no reset."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from blackbox_learn.core.events import Stop
from blackbox_learn.core.limits import LimitReached, RunContext
from blackbox_learn.core.symbols import UNKNOWN, Alphabet, Codebook, Word, show, show_briefly
from blackbox_learn.core.traces import Decision, Query, Start, Trace

# An input's letter and its output's code.
Step = tuple[int, int]


class PlaceLost(Exception):
    """A resumed run has reached the end of its journal, and the system may be anywhere."""


class History:
    def __init__(self, run: RunContext, inputs: Alphabet) -> None:
        self.run = run
        self.inputs = inputs
        self.outputs = Codebook()
        self.steps: list[Step] = []
        # The positions at which the steps do not follow from those before them.
        self.breaks: list[int] = []
        # The lengths at which the run's last output stands for a crash.
        self._crashes: set[int] = set()

    @property
    def since(self) -> int:
        """Where the unbroken part that leads to the present begins."""
        return self.breaks[-1] if self.breaks else 0

    def send(
        self,
        word: Word,
        expected: Word = (),
        then: Decision | None = None,
        patient: Collection[int] = (),
    ) -> Trace:
        """`expected` has one output for each input. The run may stop at the first that differs."""
        run = self.run
        run.check()
        if not self.breaks:
            self.breaks.append(0)
            run.system.run(Query((), start=Start.HERE))
        told = (UNKNOWN, *expected) if expected else ()
        trace = run.system.run(
            Query(word, told, then, False, Start.HERE, patient, run.seconds_left)
        )
        if lost := trace.outputs[0] is not UNKNOWN:
            self.breaks.append(len(self.steps))
        self._crashes.update(len(self.steps) + at for at in trace.crashes)
        codes = self.outputs.codes(trace.outputs[1:])
        self.steps += zip(self.inputs.encode(trace.inputs), codes, strict=True)
        if trace.end is not UNKNOWN:
            raise LimitReached(
                Stop.TRAPPED,
                f"After {show_briefly(self.trace(self.steps[self.since :]).inputs)}, the system "
                f"ended with {show(trace.outputs[-1])}, and it has no reset. Leave out the input "
                "that ends it.",
            )
        if lost:
            raise PlaceLost
        return trace

    def up_to(self, length: int) -> Trace:
        crashes = (length,) * (length in self._crashes)
        return replace(self.trace(self.steps[:length]), crashes=crashes)

    def trace(self, steps: Sequence[Step]) -> Trace:
        outputs = (self.outputs.symbols[code] for _, code in steps)
        return Trace(self.inputs.decode(letter for letter, _ in steps), (None, *outputs))
