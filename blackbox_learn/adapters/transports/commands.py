"""A tool that keeps its state in a folder, such as git. Each input is one command."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from msgspec import field

from blackbox_learn.adapters.configured import ConfiguredSteppedAdapter
from blackbox_learn.adapters.hosting.command_lines import words_of
from blackbox_learn.adapters.hosting.launcher import Child, Launcher, ProgramSettings, exit_output
from blackbox_learn.adapters.hosting.runs import Ended, run_to_end
from blackbox_learn.adapters.mappers.inputs import Input, Inputs
from blackbox_learn.adapters.mappers.outputs import OutputRules
from blackbox_learn.adapters.mappers.placeholders import as_bytes
from blackbox_learn.core.settings import parse_settings
from blackbox_learn.core.symbols import SILENT, Symbol, show
from blackbox_learn.errors import UsageError


class CommandsSettings(ProgramSettings, frozen=True, kw_only=True):
    # What to run in each new folder before the first input.
    setup: list[list[str] | str] = field(default_factory=list)
    label: Literal["status", "output"] = "status"


class Invocation(Input, frozen=True, kw_only=True):
    command: list[str] | str
    stdin: str = ""

    @classmethod
    def of(cls, given: Any, where: str) -> "Invocation":
        table = given if isinstance(given, Mapping) else {"command": given}
        invocation = parse_settings(table, cls, where)
        words_of(invocation.command, where)
        return invocation


class Commands(ConfiguredSteppedAdapter[CommandsSettings, Invocation]):
    """`Commands(["git init"], {"add": "git add ."})`. docs/adapters.md lists the settings."""

    def __init__(
        self,
        setup: Sequence[Any] | None = None,
        inputs: Inputs = (),
        outputs: OutputRules = (),
        **given: Any,
    ) -> None:
        if isinstance(setup, str):
            setup = [setup]
        settings = parse_settings({"setup": setup or [], **given}, CommandsSettings, "[commands]")
        if settings.command:
            raise UsageError(
                "[commands] has no command: each input is one. Put what comes first in setup."
            )
        super().__init__(settings, inputs, Invocation.of, outputs)
        self._setup = [words_of(command, "setup") for command in settings.setup]
        self._commands = [words_of(invocation.command) for invocation in self.messages]

    @cached_property
    def _launcher(self) -> Launcher:
        return Launcher(self.settings, self.placeholders, self.cleanup)

    @cached_property
    def _children(self) -> list[Child]:
        """The commands of this run. What they left running lasts until the next reset."""
        return []

    def assumptions(self) -> tuple[str, ...]:
        own = ["Each run has a new folder; nothing outside that folder is reset."]
        if self.settings.label == "status":
            own.append("What a command prints was compared only where an output rule names it.")
        return (*super().assumptions(), *own)

    def begin(self) -> Symbol:
        self._launcher.end(self._children)
        self._children.clear()
        self.placeholders.values["tmp"] = self._launcher.new_folder()
        for command in self._setup:
            self._run(command, "", "as a setup command").require_success()
        self.raw = ""
        return SILENT

    def answer(self, letter: int) -> Symbol:
        symbol, placeholders = self.inputs[letter], self.placeholders
        ran = self._run(self._commands[letter], self.messages[letter].stdin, f"as {show(symbol)}")
        if self.settings.label == "status":
            ran.require_started()
        self.raw = placeholders.text(ran.output + ran.errors)
        text = self.raw.replace("\r\n", "\n").removesuffix("\n")
        unnamed = None if text and self.settings.label == "output" else SILENT
        named = self.outputs.name(text, symbol, placeholders, unnamed)
        if not ran.status:
            return "OK" if named == SILENT else named
        # A status is an ordinary answer of such a tool. Only a signal is a crash.
        self.crashes += (self.position,) * (ran.status < 0)
        status = f"FAILED {ran.status}" if ran.status > 0 else exit_output(ran.status)
        return status if named == SILENT else f"{status}: {named}"

    def _run(self, command: list[str], stdin: str, what: str) -> Ended:
        feed, folder = as_bytes(self.placeholders.fill(stdin)), self.placeholders.values["tmp"]
        ran = run_to_end(self._launcher, command, feed, what, folder)
        self._children.append(ran.child)
        return ran
