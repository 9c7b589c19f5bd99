"""What is asked of a system, and what it answered."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from blackbox_learn.core.symbols import UNKNOWN, Symbol, Word, show
from blackbox_learn.errors import UsageError


@dataclass(frozen=True, slots=True)
class Trace:
    """n inputs and n+1 outputs, of which the first is the greeting or the empty word's label.

    Two traces are equal if their inputs and outputs are.
    """

    inputs: Word
    outputs: Word
    # The reply behind each output, where an adapter has one.
    raw: tuple[str, ...] = field(default=(), compare=False, repr=False)
    # What every further input would get, if the last output ended the run, as an exit does.
    end: Symbol = field(default=UNKNOWN, compare=False, repr=False)
    # The positions in `outputs` of replies that were taken to be over without proof or a full wait.
    unsure: tuple[int, ...] = field(default=(), compare=False, repr=False)
    # The positions of outputs that stand for a crash which the run outlives, such as an exception.
    crashes: tuple[int, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        if len(self.outputs) != len(self.inputs) + 1:
            raise UsageError(
                f"A trace of {len(self.inputs)} inputs needs {len(self.inputs) + 1} outputs, "
                f"the greeting first, but has {len(self.outputs)}."
            )

    @classmethod
    def labelled(cls, word: Iterable[Symbol], label: Symbol) -> "Trace":
        """A word of which only the last output is known."""
        inputs = tuple(word)
        return cls(inputs, (UNKNOWN,) * len(inputs) + (label,))

    def cut(self, length: int) -> "Trace":
        """The run up to this many inputs."""
        if length >= len(self.inputs):
            return self
        unsure = tuple(position for position in self.unsure if position <= length)
        crashes = tuple(position for position in self.crashes if position <= length)
        inputs, outputs = self.inputs[:length], self.outputs[: length + 1]
        return Trace(inputs, outputs, self.raw[: length + 1], UNKNOWN, unsure, crashes)

    @property
    def ends_gravely(self) -> bool:
        """Whether the last output is a crash, an exit or a hang-up."""
        return self.end is not UNKNOWN or len(self.inputs) in self.crashes

    def __str__(self) -> str:
        names = ["(start)", *map(show, self.inputs)]
        width = max(map(len, names))
        return "\n".join(
            f"{name:{width}}  ->  {'?' if output is UNKNOWN else show(output)}"
            for name, output in zip(names, self.outputs, strict=True)
        )


class Decision(NamedTuple):
    """Send `input`, then go on with the branch under the output's `symbol_key`, if there is one."""

    input: Symbol
    branches: Mapping[Hashable, "Decision"]


class Start(Enum):
    RESET = "reset"
    # A reset, after a new start of whatever server the adapter keeps running between runs.
    RESTART = "restart"
    # Where the last run ended. The word then holds only the new inputs, and the trace begins with
    # UNKNOWN in place of a greeting, unless this is the system's first run.
    HERE = "here"


class Query(NamedTuple):
    """One run of the system, as plain data."""

    word: Word
    # The n+1 outputs predicted. The run may end at the first one that differs, and may go on to
    # the next input as soon as the predicted reply has come.
    expected: Word = ()
    # What to send after the word, depending on the replies.
    then: Decision | None = None
    # The word extends the run before it, so a system that is still there may spare the reset.
    continues: bool = False
    start: Start = Start.RESET
    # The positions in the outputs at which the reply must be waited out, unless its end is certain.
    patient: Collection[int] = ()
    # The run may be cut short after this long.
    seconds: float = math.inf
