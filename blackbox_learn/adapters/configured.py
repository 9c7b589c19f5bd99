"""What all adapters have in common that are described by inputs, output rules and settings."""

import hashlib
import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from blackbox_learn.adapters.base import Adapter, SteppedAdapter
from blackbox_learn.adapters.mappers.inputs import Input, Inputs, named
from blackbox_learn.adapters.mappers.outputs import OutputRules, Outputs
from blackbox_learn.adapters.mappers.placeholders import Placeholders
from blackbox_learn.adapters.replies.reader import OutOfTime
from blackbox_learn.core.settings import Settings
from blackbox_learn.core.symbols import (
    CAPPED,
    UNKNOWN,
    Alphabet,
    Symbol,
    Word,
    pluralise,
    same_symbol,
    show,
)
from blackbox_learn.core.traces import Query, Start, Trace
from blackbox_learn.errors import BlackboxError

S = TypeVar("S", bound=Settings)
In = TypeVar("In", bound=Input)

# Settings that change no reply.
_WITHOUT_EFFECT = ("here", "install", "shares_state", "reset_cost")
_NO_QUERY = Query(())


class ConfiguredAdapter(Adapter, Generic[S, In]):
    """Whatever a started adapter holds is a `cached_property`, and is ended through `cleanup`.

    That way `close` can drop it all, and a copy or a pickle has none of it.
    """

    inputs: Alphabet

    def __init__(
        self, settings: S, inputs: Inputs, parse: Callable[[Any, str], In], outputs: OutputRules
    ) -> None:
        self.settings = settings
        self.here = str(Path(settings.here).absolute())
        self.shares_state = bool(settings.shares_state)
        self.reset_cost = settings.reset_cost
        self.inputs, given = named(inputs)
        self.messages = [
            parse(item, f"The input {show(symbol)}")
            for symbol, item in zip(self.inputs, given, strict=True)
        ]
        self.outputs = Outputs(outputs, self.inputs)
        self.output_names = self.outputs.names

    def description(self) -> list[Any]:
        """All the settings and templates that say how the system is driven."""
        return [self.settings, self.messages]

    @cached_property
    def cleanup(self) -> ExitStack:
        return ExitStack()

    @cached_property
    def placeholders(self) -> Placeholders:
        placeholders = Placeholders(self.here, _texts(self.description()))
        placeholders.values.update(self.outputs.initial)
        return placeholders

    def over_cap(self, word: Iterable[Symbol]) -> bool:
        letters = self.inputs.encode(word)
        return any(
            message.max and letters.count(letter) > message.max
            for letter, message in enumerate(self.messages)
        )

    def fingerprint(self) -> str:
        rules = [rule for rule, _ in self.outputs.rules]
        description = _stable([self.description(), self.inputs.symbols, rules])
        return f"{type(self).__name__} {hashlib.sha256(ascii(description).encode()).hexdigest()}"

    def assumptions(self) -> tuple[str, ...]:
        caps = [
            f"{show(symbol)} at most {pluralise(message.max, 'time')}"
            for symbol, message in zip(self.inputs, self.messages, strict=True)
            if message.max
        ]
        capped = f"A run uses {', '.join(caps)}; what more would do is unknown." * bool(caps)
        return tuple(filter(None, [capped, self.outputs.omissions()]))

    def texts(self) -> dict[Symbol, str]:
        sent = [getattr(message, "send", None) for message in self.messages]
        pairs = zip(self.inputs, sent, strict=True) if self.final_output_only else ()
        return {symbol: text for symbol, text in pairs if text is not None}

    def close(self) -> None:
        try:
            self.cleanup.close()
        finally:
            self.__dict__ = self.__getstate__()
            super().close()

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name != "_current"
            and not isinstance(getattr(type(self), name, None), cached_property)
        }


class ConfiguredSteppedAdapter(ConfiguredAdapter[S, In], SteppedAdapter):
    """A described system that answers each input as it comes."""

    # The query that is being run, and the position in its outputs of the reply that is awaited.
    query = _NO_QUERY
    position = 0
    # What the query predicts there, and whether it asks for the reply to be waited out.
    expected: Symbol = UNKNOWN
    patient = False
    # `begin` and `answer` set this if the reply's end was neither certain nor waited out.
    unsure = False
    # They set this once the system is gone. It is what every further input of the run gets.
    end: Symbol = UNKNOWN
    # How often this run has used each input that has a cap.
    uses: dict[int, int]
    # The positions of this run that were unsure.
    unsure_positions: tuple[int, ...] = ()
    # `answer` adds its position here if the system crashed, and yet can take further inputs.
    crashes: tuple[int, ...] = ()

    @abstractmethod
    def begin(self) -> Symbol:
        """Bring the system to its initial state, and return the greeting."""

    @abstractmethod
    def answer(self, letter: int) -> Symbol:
        """Send the input at this position of the alphabet, and return the output."""

    def capped(self, letter: int) -> Symbol:
        """The output for an input that the run has used as often as it may."""
        self.raw = ""
        return CAPPED

    def reset(self) -> Symbol:
        query = self.query
        self._current, self.uses, self.end, self.position = None, {}, UNKNOWN, 0
        self.expected = query.expected[0] if query.expected else UNKNOWN
        self.patient, self.unsure = 0 in query.patient, False
        self.placeholders.values.update(self.outputs.initial)
        self.resets, self.crashes = self.resets + 1, ()
        greeting = self.begin()
        self.unsure_positions = (0,) * self.unsure
        return greeting

    def step(self, symbol: Symbol) -> Symbol:
        letter = self.inputs.position(symbol)
        self._current, self.expected, self.patient = None, UNKNOWN, False
        if self.end is not UNKNOWN:
            self.raw = ""
            return self.end
        self.position += 1
        return self._step(letter)

    def _step(self, letter: int) -> Symbol:
        if cap := self.messages[letter].max:
            self.uses[letter] = self.uses.get(letter, 0) + 1
            if self.uses[letter] > cap:
                return self.capped(letter)
        self.steps += 1
        return self.answer(letter)

    def _send(
        self, word: Word, output: Symbol, expected: Word, raw: list[str], deadline: float
    ) -> list[Symbol]:
        outputs: list[Symbol] = []
        patient, unsure = self.query.patient, []
        for done, letter in enumerate(self.inputs.encode(word)):
            if self.end is not UNKNOWN or time.monotonic() > deadline:
                break
            if (
                expected
                and expected[done] is not UNKNOWN
                and not same_symbol(output, expected[done])
            ):
                break
            self.position += 1
            self.expected = expected[done + 1] if expected else UNKNOWN
            self.patient, self.unsure = self.position in patient, False
            try:
                outputs.append(output := self._step(letter))
            except OutOfTime:
                break
            if self.unsure:
                unsure.append(self.position)
            if self.raw is not None:
                raw.append(self.raw)
        self.unsure_positions += tuple(unsure)
        return outputs

    def run(self, query: Query) -> Trace:
        if query.start is Start.HERE:
            self.position, self.unsure_positions, self.crashes = 0, (), ()
        elif query.patient and any(at in query.patient for at in self.unsure_positions):
            # What the run before has only guessed must now be waited out.
            query = query._replace(continues=False)
        self.query = query
        try:
            trace = super().run(query)
        except (BlackboxError, KeyboardInterrupt):
            # The system is in no known state, and may be hanging or flooding.
            self.query = _NO_QUERY
            self.close()
            raise
        finally:
            self.query = _NO_QUERY
        if self.unsure_positions or self.crashes or self.end is not UNKNOWN:
            trace = self._current = Trace(
                trace.inputs,
                trace.outputs,
                trace.raw,
                self.end,
                self.unsure_positions,
                self.crashes,
            )
        return trace


def _parts(value: Any) -> Iterable[Any] | None:
    if isinstance(value, msgspec.Struct):
        # Leaving defaults out keeps a fingerprint the same when a release adds a setting.
        return [
            (field.name, given)
            for field in msgspec.structs.fields(value)
            if (given := getattr(value, field.name)) != field.default
            and (given or field.default_factory is msgspec.NODEFAULT)
            and not (isinstance(value, Settings) and field.name in _WITHOUT_EFFECT)
        ]
    if isinstance(value, Mapping):
        return value.items()
    return value if isinstance(value, list | tuple) else None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for part in _parts(value) or ():
        yield from _texts(part)


def _stable(value: Any) -> Any:
    """The value without what changes between processes, such as a function's address."""
    if (parts := _parts(value)) is not None:
        return list(map(_stable, parts))
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    if hasattr(value, "func"):
        return _stable([value.func, value.args, value.keywords])
    name = getattr(value, "__qualname__", type(value).__qualname__)
    # Lambdas all have one name, so only their code tells them apart.
    code = getattr(value, "__code__", None)
    return [name, code.co_names, _stable(code.co_consts)] if code else name
