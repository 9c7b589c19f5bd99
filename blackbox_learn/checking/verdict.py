"""What a check found, and what it did not establish."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from textwrap import indent
from typing import Any

from blackbox_learn.checking import reports
from blackbox_learn.checking.pictures import check_findings, failed_run
from blackbox_learn.checking.tables import side_by_side
from blackbox_learn.core.files import PathLike
from blackbox_learn.core.symbol_json import symbol_to_json
from blackbox_learn.core.symbols import Word, pluralise, show_briefly, show_word
from blackbox_learn.core.traces import Trace
from blackbox_learn.errors import BlackboxError, LimitError
from blackbox_learn.formats.drawing import Drawing
from blackbox_learn.formats.sketch import sketch
from blackbox_learn.learning.family import Passed
from blackbox_learn.learning.result import bound_on_states
from blackbox_learn.models import DeterministicModel
from blackbox_learn.report import Finding
from blackbox_learn.verifying import Verification

_LONGEST_REPLY_SHOWN = 500


class Status(StrEnum):
    PASSED = "passed"
    CHANGED = "changed"
    # The system behaves as the model does, and that breaks a rule.
    RULE_BROKEN = "rule-broken"
    FLAKY = "flaky"
    BROKEN = "broken"
    # Nothing failed, but a limit ended the check or the model is partial.
    INCOMPLETE = "incomplete"


_MEANINGS = {
    Status.PASSED: (0, "Passed: no test found a change"),
    Status.CHANGED: (1, "Changed: the system no longer behaves as the model says"),
    Status.RULE_BROKEN: (1, "Rule broken: the system behaves as the model says, and breaks a rule"),
    Status.FLAKY: (3, "Flaky: the system answers the same inputs in different ways"),
    Status.BROKEN: (3, "Broken: the system could not be driven"),
    Status.INCOMPLETE: (4, "Incomplete: no change was found, but not everything was tested"),
}


@dataclass(frozen=True, repr=False)
class Verdict:
    """It is true only if the check ran to its end and passed."""

    status: Status
    model: Any
    # The system's run on the shortest word found whose last output is not the model's.
    actual: Trace | None = None
    added_inputs: Word = ()
    removed_inputs: Word = ()
    rules: Verification | None = None
    # Why the system counts as flaky or broken, and the inputs that show it, where known.
    error: BlackboxError | None = None
    culprit: Word | None = None
    passed: tuple[Passed, ...] = ()
    # The stage of testing that did not reach its end.
    unfinished: str = ""
    # `actual` begins at a reset, and not in the middle of one long run.
    from_reset: bool = True
    # A limit ended the check.
    cut_short: bool = False
    notes: tuple[str, ...] = ()
    # What the verdict rests on: caps, the reset, and what the outputs leave out.
    assumptions: tuple[str, ...] = ()
    # The user asked for raw replies in the reports.
    shows_raw: bool = False
    # A command line that shows the witness again.
    command: str = ""
    # What the system itself saw.
    resets: int = 0
    steps: int = 0
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return self.status is Status.PASSED

    def __bool__(self) -> bool:
        return self.ok

    @property
    def exit_status(self) -> int:
        return _MEANINGS[self.status][0]

    @property
    def headline(self) -> str:
        if self.status is Status.RULE_BROKEN and self.error:
            return "Rule broken: the system breaks a rule in some runs"
        return _MEANINGS[self.status][1]

    @property
    def witness(self) -> Word | None:
        """The inputs that show the failure."""
        if self.actual or self.error:
            return self.actual.inputs if self.actual else self.culprit
        outcomes = () if self.rules is None else self.rules.outcomes
        broken = (outcome.witness for outcome in outcomes if outcome.witness is not None)
        return (self.added_inputs + self.removed_inputs)[:1] or next(broken, None)

    @property
    def expected(self) -> Trace | None:
        if not ((actual := self.actual) and isinstance(self.model, DeterministicModel)):
            return None
        if not self.from_reset:
            return None
        greeting, *outputs = self.model.trace(actual.inputs).outputs
        # Past the greeting, it was either right or one that the model does not state.
        return Trace(actual.inputs, (actual.outputs[0] if outputs else greeting, *outputs))

    @property
    def extra_states(self) -> int | None:
        """The system is unchanged unless it has more than this many further states."""
        proofs = [stage.extra_states for stage in self.passed if stage.extra_states is not None]
        return (
            max(proofs, default=None)
            if self.status in (Status.PASSED, Status.RULE_BROKEN) and not self.error
            else None
        )

    def input_changes(self) -> Iterator[str]:
        if self.added_inputs:
            yield f"Inputs added, which the model lacks: {show_word(self.added_inputs)}."
        if self.removed_inputs:
            yield f"Inputs removed, which the model has: {show_word(self.removed_inputs)}."

    def evidence(self) -> Iterator[str]:
        """The paragraphs on what the tests ran into."""
        if self.error:
            yield str(self.error)
            if self.culprit and self.status is Status.BROKEN:
                yield f"The test at the time: {show_briefly(self.culprit)}"
        if self.actual and self.expected:
            yield indent(side_by_side(expected=self.expected, actual=self.actual), "  ")
        elif self.actual:
            yield indent(str(self.actual), "  ")
        for trace in [self.actual, *getattr(self.error, "traces", ())] if self.shows_raw else ():
            if trace and trace.raw:
                yield f"Raw reply: {trace.raw[-1][:_LONGEST_REPLY_SHOWN]!r}"
        if self.command:
            yield f"To see it again: {self.command}"

    def _account(self) -> Iterator[str]:
        yield from (f"  passed: {s.name} ({pluralise(s.tests, 'test')})" for s in self.passed)
        if self.unfinished:
            yield f"  {'failed' if self.actual else 'not finished'}: {self.unfinished}"
        cost = f"{pluralise(self.resets, 'reset')}, {pluralise(self.steps, 'step')}"
        yield f"{cost}, {self.seconds:.1f} s."
        if self.extra_states is not None:
            yield (
                "Established: nothing changed, if the system is deterministic and has "
                f"{bound_on_states(self.extra_states)}."
            )
            yield "Not established: that the system has no more states than that."
        if self.status in (Status.PASSED, Status.INCOMPLETE):
            yield from (f"Assumed: {sentence}" for sentence in self.assumptions)
        yield from self.notes

    def __repr__(self) -> str:
        """The whole report, so that a failed `assert check(...)` shows the witness."""
        rules = [] if self.rules is None else [str(self.rules)]
        parts = [*self.input_changes(), *self.evidence(), *rules, "\n".join(self._account())]
        return "\n\n".join([f"{self.headline}.", *parts])

    def to_data(self) -> dict[str, Any]:
        """Plain data for JSON. `expected` and `actual` hold the greeting, then the outputs."""
        return {
            "ok": self.ok,
            "status": self.status.value,
            "witness": symbol_to_json(self.witness),
            "expected": self.expected and symbol_to_json(self.expected.outputs),
            "actual": self.actual and symbol_to_json(self.actual.outputs),
            "raw": list(self.actual.raw) if self.actual and self.shows_raw else None,
            "command": self.command or None,
            "added_inputs": symbol_to_json(self.added_inputs),
            "removed_inputs": symbol_to_json(self.removed_inputs),
            "rules": None if self.rules is None else self.rules.to_data(),
            "error": self.error and str(self.error),
            "passed": [stage._asdict() for stage in self.passed],
            "unfinished": self.unfinished or None,
            "extra_states": self.extra_states,
            "assumptions": list(self.assumptions),
            "notes": list(self.notes),
            "resets": self.resets,
            "steps": self.steps,
            "seconds": round(self.seconds, 3),
        }

    @property
    def models(self) -> dict[str, DeterministicModel]:
        return {"model": self.model}

    def findings(self) -> list[Finding]:
        rules = () if self.rules is None else self.rules
        return check_findings(self.input_changes(), self.expected, self.actual, rules)

    def drawings(self) -> dict[str, Drawing]:
        views = (
            {reports.CLOSE_UP: failed_run(self.model, self.actual)}
            if self.actual and self.from_reset
            else {}
        )
        with suppress(LimitError):
            views["The model"] = sketch(self.model)
        return views

    def save(self, path: PathLike) -> None:
        """Write a summary (.md), a page (.html) or a picture (.svg, .png, .mmd)."""
        reports.save(self, path)
