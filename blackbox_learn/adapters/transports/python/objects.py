"""Python code as the system: an object that steps, or a function of a word."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from enum import Enum
from functools import cached_property, partial
from typing import Any, Self

from blackbox_learn.adapters.base import Adapter, SteppedAdapter
from blackbox_learn.adapters.transports.python.caller import Caller, needs_loop
from blackbox_learn.adapters.transports.python.glue import is_failure
from blackbox_learn.adapters.transports.python.simulator import Simulator
from blackbox_learn.adapters.transports.python.timeout import BLOCKED, Waiting
from blackbox_learn.core.symbols import (
    UNKNOWN,
    Symbol,
    Word,
    frozen,
    same_symbol,
    show,
    show_briefly,
)
from blackbox_learn.core.traces import Query, Trace
from blackbox_learn.core.values import plain
from blackbox_learn.errors import BlackboxError, BrokenSystemError, UsageError
from blackbox_learn.models.base import Model

_LONG_WORD = 50


class PythonSystem(Adapter):
    """An adapter that reads Python values according to the kind of model."""

    kind: type[Model] | None = None
    resettable = True

    def told(self, kind: type[Model] | None, resettable: bool) -> Self:
        """This adapter if it is set up so already, or else a copy that is."""
        if kind in (None, self.kind) and (resettable or not self.resettable):
            return self
        other = copy(self)
        other.kind = kind or self.kind
        if not resettable:
            other.resettable, other.reset_cost = False, math.inf
        return other

    def label(self, value: Any) -> Symbol:
        """An acceptor takes the truth value, except of text: "no" is true, which would mislead."""
        if self.kind and self.kind.acceptor and not isinstance(value, str | bytes):
            return bool(value)
        return frozen(value)

    @abstractmethod
    def function_for(self, symbol: Symbol) -> tuple[Any, bool]:
        """The function that answers the input, and whether that is glue around the system's own."""

    @staticmethod
    def as_name(value: Any) -> str | None:
        """What `state_name` returned, as text. A member of an enum goes by its own name."""
        if value is None:
            return None
        return str(value.name) if isinstance(value, Enum) else show(plain(value))


class _Direct(PythonSystem):
    """Plain code is called as it is, and async code through an event loop."""

    _caller: Caller | None = None

    def prepared(self, function: Callable[..., Any], may_block: bool = False) -> Callable[..., Any]:
        if not needs_loop(function):
            return function
        caller = self._caller = self._caller or Caller(math.inf)
        caller.in_loop = True

        def call(*arguments: Any) -> Any:
            waiting = Waiting(math.inf, repr(arguments) if may_block else None)
            return caller.call(partial(function, *arguments), waiting)

        return call

    def close(self) -> None:
        super().close()
        if self._caller:
            self._caller.close()


class ObjectSystem(_Direct, SteppedAdapter):
    """An object with `reset()` and `step(symbol)`. What `reset` returns is the greeting."""

    def __init__(self, system: Any) -> None:
        self.system = system
        self.shares_state = getattr(system, "shares_state", False)

    @cached_property
    def _step(self) -> Callable[[Symbol], Any]:
        return self.prepared(self.system.step, may_block=True)

    @cached_property
    def _reset(self) -> Callable[[], Any]:
        if not callable(getattr(self.system, "reset", None)):
            raise UsageError(
                f"{type(self.system).__name__} has step() but no reset(). Add one, or say that "
                "there is none with reset_cost=math.inf."
            )
        return self.prepared(self.system.reset)

    def reset(self) -> Symbol:
        if not self.resettable:
            return None
        reset = self._reset
        if self._caller:
            self._caller.end_run()
        self.resets += 1
        try:
            greeting = reset()
        except BaseException as error:
            raise _raised("reset()", error) from error
        # A reset that returns nothing has not said that the empty word is rejected.
        return None if greeting is None else self.label(greeting)

    def run(self, query: Query) -> Trace:
        if not self._caller:
            return super().run(query)
        self._caller.patient = bool(query.patient)
        trace = super().run(query)
        unsure = tuple(at for at, output in enumerate(trace.outputs) if self._is_guess(output))
        return replace(trace, unsure=unsure) if unsure else trace

    def _is_guess(self, output: Symbol) -> bool:
        return output is BLOCKED and bool(self._caller and self._caller.guesses)

    def step(self, symbol: Symbol) -> Symbol:
        return self._send((symbol,), None, (), [], math.inf)[0]

    def answer(self, symbol: Symbol, patient: bool) -> tuple[Symbol, bool]:
        """One step's output, and whether that is a guess. A whole query would cost far more."""
        if self._caller:
            self._caller.patient = patient
        output = self.step(symbol)
        return output, self._is_guess(output)

    def _send(
        self, word: Word, output: Symbol, expected: Word, raw: list[str], deadline: float
    ) -> list[Symbol]:
        # Such a step can take a tenth of a microsecond, so the general loop would be most of it.
        step, outputs = self._step, list[Symbol]()
        timed = deadline < math.inf
        for symbol in word:
            if timed and time.monotonic() > deadline:
                break
            if (
                expected
                and (due := expected[len(outputs)]) is not output
                and not same_symbol(output, due)
            ):
                break
            self.steps += 1
            try:
                output = step(symbol)
            except BaseException as error:
                raise _raised(f"step({symbol!r})", error) from error
            if type(output) is not str and type(output) is not bool:
                output = self.label(output)
            outputs.append(output)
        return outputs

    def function_for(self, symbol: Symbol) -> tuple[Any, bool]:
        return self.system.step, False

    def fingerprint(self) -> str:
        return _name_of(self.system)


class FunctionSystem(_Direct):
    """A function from a whole word to its label.

    Where outputs belong to transitions, it gives the last output or one for each input. It then
    has no greeting, so it is never asked about the empty word.
    """

    final_output_only = in_process = True
    one_each: bool | None = None

    def __init__(self, function: Callable[[Word], Any]) -> None:
        self.function = function
        self.shares_state = getattr(function, "shares_state", False)

    def run(self, query: Query) -> Trace:
        word = query.word
        if self.kind and self.kind.state_outputs:
            return Trace.labelled(word, self.label(self._call(word)))
        if not word:
            return Trace((), (None,))
        answer = self._call(word)
        if self.one_each is None:
            # A single output may be a tuple too, but not one that is as long as a long word.
            long = word * _LONG_WORD
            self.one_each = _fits(answer, word) and _fits(self._call(long), long)
        if not self.one_each:
            return Trace(word, (None, *[UNKNOWN] * (len(word) - 1), frozen(answer)))
        if not _fits(answer, word):
            raise UsageError(
                f"On {show_briefly(word)}, the function did not return one output for each "
                "input, as it did before. Return that every time, or only the last output."
            )
        return Trace(word, (None, *map(frozen, answer)))

    def _call(self, word: Word) -> Any:
        self.resets += 1
        self.steps += len(word)
        try:
            return self._function(word)
        except BaseException as error:
            raise _raised(f"On {show_briefly(word)}, the function", error) from error
        finally:
            if self._caller:
                self._caller.end_run()

    @cached_property
    def _function(self) -> Callable[[Word], Any]:
        return self.prepared(self.function)

    def function_for(self, symbol: Symbol) -> tuple[Any, bool]:
        return self.function, getattr(self.function, "__name__", "") == "<lambda>"

    def fingerprint(self) -> str:
        return _name_of(self.function)


def _fits(answer: object, word: Word) -> bool:
    return isinstance(answer, list | tuple) and len(answer) == len(word)


def _name_of(thing: object) -> str:
    named: Any = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}.{named.__qualname__}"


def _raised(call: str, error: BaseException) -> BlackboxError:
    if not is_failure(error):
        raise error
    return BrokenSystemError(
        f"{call} raised {show(repr(error))}. If that is behaviour to learn, catch it and return "
        "an output, or use adapters.Calls, which makes exceptions outputs."
    )


def as_adapter(
    system: Any, kind: type[Model] | None = None, resettable: bool = True, seed: int = 0
) -> Adapter:
    """The adapter for whatever a user passed as a system, which is itself left unchanged.

    Without `resettable`, an object's `reset()` is never called. `seed` is for a model that plays.
    """
    if isinstance(system, Model):
        return Simulator(system, seed)
    if isinstance(system, type):
        raise UsageError(
            f"{system.__name__} is a class. Pass an instance that has reset() and step(symbol), "
            f"or name the calls to make with adapters.Calls({system.__name__}, ...)."
        )
    if not isinstance(system, Adapter):
        if callable(getattr(system, "step", None)) and (
            hasattr(system, "reset") or not (resettable and callable(system))
        ):
            system = ObjectSystem(system)
        elif callable(system):
            system = FunctionSystem(system)
        else:
            raise UsageError(
                f"{show(system)} is no system. Pass an object with reset() and step(symbol), a "
                "function of a word, a model, or an adapter (load_adapter reads an adapter file)."
            )
    if not resettable and system.final_output_only:
        raise UsageError(
            "A system that labels whole words starts afresh for each, so it has a reset. Leave "
            "out reset_cost=inf, or pass an object with step(symbol)."
        )
    adapter: Adapter = system.told(kind, resettable) if isinstance(system, PythonSystem) else system
    return adapter
