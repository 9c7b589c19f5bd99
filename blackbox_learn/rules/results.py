"""What verifying found, for people and for scripts."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from textwrap import indent
from typing import Any

from blackbox_learn.core.symbol_json import symbol_to_json
from blackbox_learn.core.symbols import UNKNOWN, Word, greets, same_symbol, show
from blackbox_learn.core.traces import Trace

_WIDEST_STEP = 72


class RuleStatus(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    # The model is partial, and what it lacks could change the answer.
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Replay:
    """One run of a witness on the live system, and what the model says of the same inputs."""

    observed: Trace
    predicted: Trace
    # How many runs it took, and whether the system's replies are meant to vary.
    attempts: int = 1
    varies: bool = False

    @property
    def difference(self) -> int | None:
        """The number of inputs after which the two first differ."""
        pairs = enumerate(zip(self.observed.outputs, self.predicted.outputs, strict=True))
        # A model with no greeting, as other tools write them, says nothing about the system's.
        stated = ((n, pair) for n, pair in pairs if n or pair[1] not in (None, UNKNOWN))
        return next((n for n, pair in stated if not same_symbol(*pair)), None)

    @property
    def reproduced(self) -> bool:
        return self.difference is None

    def __str__(self) -> str:
        if (at := self.difference) is None:
            sent = f"{len(self.observed.inputs)} sent"
            tries = f", at attempt {self.attempts}" * (self.attempts > 1)
            return f"Replayed: the system gave the same replies ({sent}{tries})."
        if self.varies:
            return f"Not reproduced in {self.attempts} runs. It is rare, or the model is outdated."
        place = f"input {at}, {show(self.observed.inputs[at - 1])}," if at else "the start"
        return (
            f"Not reproduced: at {place} the system answered {show(self.observed.outputs[at])} "
            f"and the model {show(self.predicted.outputs[at])}. Learn the model again."
        )


@dataclass(frozen=True)
class RuleResult:
    """The verdict on one rule or formula. It is true only if the property holds."""

    name: str
    status: RuleStatus
    # The model's run on the witness and, after it, one turn of the loop.
    trace: Trace | None = None
    # The inputs that then repeat for ever. Empty where the witness alone breaks the property.
    loop: Word = ()
    notes: tuple[str, ...] = ()
    replay: Replay | None = None
    # The name of the state after each output of the trace, and whether anyone chose those names.
    states: tuple[str, ...] = ()
    states_given: bool = False
    # What the verdict rests on: how the model was made, caps, and what the outputs leave out.
    assumptions: tuple[str, ...] = ()
    # False if it could not be judged, as it names what the model lacks.
    fits: bool = True

    @property
    def ok(self) -> bool:
        return self.status is RuleStatus.HOLDS

    def __bool__(self) -> bool:
        return self.ok

    @property
    def witness(self) -> Word | None:
        """The inputs that break the property, or that lead to the loop which does."""
        if self.trace is None:
            return None
        return self.trace.inputs[: len(self.trace.inputs) - len(self.loop)]

    def __str__(self) -> str:
        return "\n".join([self.finding(), *_resting_on(self.assumptions)])

    def finding(self) -> str:
        """The verdict, without its assumptions."""
        details = [*self._steps(), *self.notes, *([str(self.replay)] if self.replay else [])]
        status = self.status if self.ok else self.status.upper()
        return "\n".join([f"{status}: {show(self.name)}", *(indent(d, "    ") for d in details)])

    def _steps(self) -> list[str]:
        if self.trace is None:
            return []
        lines = str(self.trace).split("\n")
        if self.states and self.states_given:
            width = min(max(map(len, lines)), _WIDEST_STEP)
            lines = [f"{a:{width}}  [{name}]" for a, name in zip(lines, self.states, strict=True)]
        elif len(self.states) > 2:
            lines[-1] += f"  (sent in [{self.states[-2]}])" * (not self.loop)
        if self.loop:
            lines.insert(-len(self.loop), "then, for ever:")
        return lines if greets(self.trace.outputs[0]) or not self.trace.inputs else lines[1:]

    def to_data(self) -> dict[str, Any]:
        """Plain data for JSON. `outputs` has the greeting, then the witness's and the loop's."""
        return {
            "name": self.name,
            "status": self.status.value,
            "witness": None if self.witness is None else symbol_to_json(self.witness),
            "loop": symbol_to_json(self.loop),
            "outputs": None if self.trace is None else symbol_to_json(self.trace.outputs),
            "states": list(self.states),
            "notes": list(self.notes),
            "assumptions": list(self.assumptions),
            "reproduced": self.replay and self.replay.reproduced,
            "system_outputs": self.replay and symbol_to_json(self.replay.observed.outputs),
        }


@dataclass(frozen=True, repr=False)
class Verification:
    """The outcomes of the rules and then of the formulas. It is true only if all of them hold."""

    outcomes: tuple[RuleResult, ...]

    @property
    def ok(self) -> bool:
        return all(self.outcomes)

    @property
    def assumptions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(line for o in self.outcomes for line in o.assumptions))

    @property
    def exit_status(self) -> int:
        if not all(outcome.fits for outcome in self.outcomes):
            return 2
        if any(outcome.status is RuleStatus.FAILS for outcome in self.outcomes):
            return 1
        return 0 if self.ok else 4

    def __bool__(self) -> bool:
        return self.ok

    def __iter__(self) -> Iterator[RuleResult]:
        return iter(self.outcomes)

    def __repr__(self) -> str:
        """The whole report, so that a failed `assert verify(...)` shows its witnesses."""
        statuses = [outcome.status for outcome in self.outcomes]
        counts = ", ".join(f"{s}: {statuses.count(s)}" for s in RuleStatus if s in statuses)
        total = [f"In all, {counts}."] if len(statuses) > 1 else []
        findings = [outcome.finding() for outcome in self.outcomes]
        return "\n".join([*findings, *total, *_resting_on(self.assumptions)])

    def to_data(self) -> dict[str, Any]:
        return {"ok": self.ok, "outcomes": [outcome.to_data() for outcome in self.outcomes]}


def _resting_on(assumptions: tuple[str, ...]) -> list[str]:
    return ["This rests on:", *(f"    {line}" for line in assumptions)] if assumptions else []
