"""A program that is run once for each word, such as a validator or a parser."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from blackbox_learn.adapters.configured import ConfiguredAdapter
from blackbox_learn.adapters.hosting.command_lines import words_of
from blackbox_learn.adapters.hosting.launcher import Launcher, ProgramSettings, exit_output, failure
from blackbox_learn.adapters.hosting.runs import Ended, run_to_end
from blackbox_learn.adapters.mappers.inputs import Inputs, Message
from blackbox_learn.adapters.mappers.outputs import OutputRules
from blackbox_learn.adapters.mappers.placeholders import as_bytes
from blackbox_learn.core.files import PathLike
from blackbox_learn.core.settings import parse_settings
from blackbox_learn.core.symbols import CAPPED, EXITED, SILENT, Symbol, show_briefly
from blackbox_learn.core.traces import Query, Trace
from blackbox_learn.errors import UsageError

_MISUSE = re.compile(
    r"(?i)usage:|(unknown|unrecogni[sz]ed|invalid|illegal) (option|argument|flag)"
    r"|no such file|no module named|: not found|command not found"
)
_RUNS_TO_SHOW_MISUSE = 50


class CommandSettings(ProgramSettings, frozen=True, kw_only=True):
    label: Literal["status", "output"] = "status"
    # The exit statuses that accept a word.
    accept: tuple[int, ...] = (0,)
    separator: str = ""
    # What follows the word on standard input.
    newline: str = ""


class Command(ConfiguredAdapter[CommandSettings, Message]):
    """`Command(["grep", "-qxE", "ab*"], ["a", "b"], newline="\\n")`.

    The word goes where the command says `{word}`, or `{inputs}` for one argument an input, and
    otherwise to standard input. docs/adapters.md lists the settings.
    """

    final_output_only = True

    def __init__(
        self,
        command: str | Sequence[PathLike],
        inputs: Inputs,
        outputs: OutputRules = (),
        **given: Any,
    ) -> None:
        settings = parse_settings({"command": command, **given}, CommandSettings, "[command]")
        super().__init__(settings, inputs, Message.of, outputs)
        if settings.label == "status" and self.outputs.rules:
            raise UsageError('Output rules have no effect on an exit status. Set label = "output".')
        self.command = words_of(settings.command)
        self.default_kind = "dfa" if settings.label == "status" else "moore"
        places = [*self.command, *settings.files.values(), *settings.env.values()]
        self._reads_stdin = "{inputs}" not in places and not any("{word}" in p for p in places)

    @cached_property
    def _launcher(self) -> Launcher:
        return Launcher(self.settings, self.placeholders, self.cleanup)

    @cached_property
    def _complaints(self) -> list[str]:
        """What each of the first runs printed, if it looks like a mistake in the command."""
        return []

    def assumptions(self) -> tuple[str, ...]:
        own = ["Each word is run in a new folder; nothing outside that folder is reset."]
        if self.settings.label == "status":
            own.append("Only exit statuses were compared, not what the program printed.")
        return (*super().assumptions(), *own)

    def run(self, query: Query) -> Trace:
        word, settings = query.word, self.settings
        if self.over_cap(word):
            return Trace.labelled(word, False if settings.label == "status" else CAPPED)
        self.resets += 1
        self.steps += len(word)
        parts = [self.messages[i].encode(self.placeholders, "") for i in self.inputs.encode(word)]
        joined = as_bytes(settings.separator).join(parts)
        values = {f"input{place}": os.fsdecode(part) for place, part in enumerate(parts)}
        command = []
        for argument in self.command:
            command += [f"{{{name}}}" for name in values] if argument == "{inputs}" else [argument]
        feed = joined + as_bytes(settings.newline) if self._reads_stdin else b""
        what = f"on {show_briefly(word)}"
        ran = run_to_end(self._launcher, command, feed, what, word=os.fsdecode(joined), **values)
        self.placeholders.values["tmp"] = ran.child.folder
        raw = self.placeholders.text(ran.output + ran.errors)
        labelled = Trace.labelled(word, self._label(ran, raw, what))
        exited = settings.label == "output" and ran.status not in settings.accept
        return replace(labelled, raw=("",) * len(word) + (raw,), crashes=(len(word),) * exited)

    def _label(self, ran: Ended, raw: str, what: str) -> Symbol:
        if self.settings.label == "status":
            if ran.status < 0:
                raise ran.child.failure(
                    f"crashed {what} ({exit_output(ran.status)}), which neither accepts nor "
                    'rejects it. Set label = "output" to learn crashes as behaviour.',
                    ran.errors,
                )
            if ran.status not in self.settings.accept:
                ran.require_started()
            return ran.status in self.settings.accept
        text = raw.replace("\r\n", "\n")
        silent = None if text else SILENT
        output = self.outputs.name(text.removesuffix("\n"), None, self.placeholders, silent)
        if ran.status in self.settings.accept:
            return output
        return exit_output(ran.status) + (f": {output}" if text else "")

    def review(self, trace: Trace) -> None:
        complaints = self._complaints
        if trace.raw and len(complaints) < _RUNS_TO_SHOW_MISUSE:
            label, printed = trace.outputs[-1], trace.raw[-1]
            failed = label is False or (isinstance(label, str) and label.startswith(EXITED))
            complaints.append(printed if failed and _MISUSE.search(printed) else "")
            if len(complaints) == _RUNS_TO_SHOW_MISUSE:
                self.finished()

    def finished(self) -> None:
        """Refuse to pass off a command that never worked as a system with one state."""
        complaints = self._complaints
        if len(complaints) > 1 and len(set(complaints)) == 1 and (printed := complaints[0]):
            what = "fails in the same way on every word."
            raise failure(self.command, what, printed, self.settings, self.placeholders)
