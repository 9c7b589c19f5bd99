"""Sends the witnesses of a verification to the live system."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Final

from blackbox_learn.core.events import Stop
from blackbox_learn.core.limits import RunContext
from blackbox_learn.core.symbols import UNKNOWN, Word
from blackbox_learn.core.system import System
from blackbox_learn.core.traces import Query, Trace
from blackbox_learn.errors import UsageError, suggest
from blackbox_learn.learning.family import Evidence
from blackbox_learn.learning.loop import Fixed, loop
from blackbox_learn.models import DeterministicModel, Model
from blackbox_learn.rules.results import Replay, RuleResult

TURNS_OF_A_LOOP: Final = 3
# A run that the system takes one time in twenty is missed once in thirty thousand replays.
MOST_ATTEMPTS: Final = 200
# A deterministic system gets this many, so that one glitch does not refute the model.
_ATTEMPTS_FOR_NOISE: Final = 3


def replayed(results: Iterable[RuleResult], model: Model, system: System) -> list[RuleResult]:
    run = RunContext(system)
    teacher = _Witnesses(list(results), run)
    if loop(Fixed(model), teacher, run).stop is Stop.INTERRUPTED:
        raise KeyboardInterrupt
    return teacher.results


class _Witnesses:
    """The teacher whose tests are the witnesses. One that does not reproduce refutes the model."""

    def __init__(self, results: list[RuleResult], run: RunContext) -> None:
        self.results, self._context = results, run

    @property
    def observations(self) -> int:
        return self._context.resets

    def counterexample(self, hypothesis: Model) -> Trace | None:
        varies = not isinstance(hypothesis, DeterministicModel)
        self.results = [replace(r, replay=self._replay(r, varies)) for r in self.results]
        replays = (result.replay for result in self.results if result.replay)
        return next((replay.observed for replay in replays if not replay.reproduced), None)

    def evidence(self) -> Evidence:
        return Evidence()

    def _replay(self, result: RuleResult, varies: bool) -> Replay | None:
        """A system whose replies vary gets the witness until it takes the same branches."""
        if (trace := result.trace) is None:
            return None
        turn = trace.outputs[len(trace.outputs) - len(result.loop) :]
        more = 0 if varies else TURNS_OF_A_LOOP - 1
        predicted = Trace(trace.inputs + result.loop * more, trace.outputs + turn * more)
        for attempt in range(1, 1 + (MOST_ATTEMPTS if varies else _ATTEMPTS_FOR_NOISE)):
            replay = Replay(
                _run(self._context.system, predicted.inputs), predicted, attempt, varies
            )
            if replay.reproduced:
                break
        return replay


def _run(system: System, word: Word) -> Trace:
    known = system.traits.inputs
    for symbol in word:
        if known is not None and symbol not in known:
            hint = suggest(str(symbol), map(str, known))
            raise UsageError(f"The system has no input {symbol!r}. {hint}")
    trace = system.run(Query(word, patient=range(len(word) + 1)))
    outputs = [*trace.outputs, *[trace.end] * (len(word) - len(trace.inputs))]
    # A system that labels whole words shows the outputs on the way only when it is asked there.
    for length, output in enumerate(outputs):
        if output is UNKNOWN:
            outputs[length] = system.run(Query(word[:length], patient=[length])).outputs[-1]
    return Trace(word, tuple(outputs))
