"""The `[python]` table: code that is named in an adapter file, with caps and output rules."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Mapping
from contextlib import closing
from copy import deepcopy
from functools import cached_property, lru_cache, partial
from types import ModuleType
from typing import Any, TypeVar

from blackbox_learn.adapters.configured import ConfiguredAdapter, ConfiguredSteppedAdapter
from blackbox_learn.adapters.mappers.inputs import Input, Inputs
from blackbox_learn.adapters.mappers.outputs import OutputRules
from blackbox_learn.adapters.transports.python.objects import (
    FunctionSystem,
    ObjectSystem,
    PythonSystem,
)
from blackbox_learn.adapters.transports.python.timeout import CallTimeout, Hung
from blackbox_learn.core.references import attribute_named, resolve
from blackbox_learn.core.settings import Seconds, Settings, parse_settings
from blackbox_learn.core.symbols import CAPPED, UNKNOWN, Symbol, show, show_briefly
from blackbox_learn.core.traces import Query, Trace
from blackbox_learn.errors import BlackboxError, BrokenSystemError, UsageError
from blackbox_learn.models import kind_named

In = TypeVar("In", bound=Input)
P = TypeVar("P", bound=PythonSystem)


class PythonSettings(Settings, frozen=True, kw_only=True):
    # Each is the thing itself, or its name as "module:name" or "file.py:name".
    factory: Any = None
    object: Any = None
    function: Any = None
    # Each is a function of the object, its name, or the name of an attribute.
    observe: Any = None
    state_name: Any = None
    # Fields and keys to leave out of outputs.
    hide: tuple[str, ...] | str = ()
    blocked_after: Seconds | None = None


class Value(Input, frozen=True, kw_only=True):
    send: Any

    @classmethod
    def of(cls, given: Any, where: str) -> "Value":
        return parse_settings(given, cls, where) if isinstance(given, Mapping) else cls(send=given)


class ConfiguredPython(ConfiguredAdapter[PythonSettings, In], PythonSystem):
    in_process = True
    raw: str | None = None

    @cached_property
    def sent(self) -> list[Symbol]:
        """The inputs that this run has had an answer to."""
        return []

    @cached_property
    def _modules(self) -> dict[str, ModuleType]:
        return {}

    def target(self, reference: Any) -> Any:
        here = self.placeholders.values["here"]
        return resolve(reference, here, self.settings.install, self._modules)

    def reader(self, given: Any) -> Callable[..., Any]:
        """The function of the object that `observe` or `state_name` stands for."""
        if isinstance(given, list | tuple):
            readers = list(map(self.reader, given))
            return lambda system: [read(system) for read in readers]
        if isinstance(given, str) and ":" not in given:
            return partial(_read, given)
        if not callable(function := self.target(given)):
            raise UsageError(f"{show(given)} is neither a function nor an attribute's name.")
        return function  # type: ignore[no-any-return]

    def argument(self, value: Any) -> Any:
        # The system may keep and change what it is given.
        if isinstance(value, str):
            return self.placeholders.fill(value)
        return value if type(value) in (int, bytes, bool) else deepcopy(value)

    def output(self, value: Symbol, symbol: Symbol, raw: str | None = None) -> Symbol:
        """The value, unless it holds a secret or a rule matches its text. This sets `raw` too."""
        text = str(value)
        self.raw = self._hidden(raw or repr(value))
        output = self._hidden(text)
        if self.outputs.rules:
            output = self.outputs.name(output, symbol, self.placeholders, reserved=False)
        return value if output == text else output

    @cached_property
    def _hidden(self) -> Callable[[str], str]:
        return lru_cache(maxsize=1024)(self.placeholders.hide_text)

    def hung(self, what: str, otherwise: str = "call it in a way that does not") -> BlackboxError:
        after = f" after {show_briefly(self.sent)}" if self.sent else ""
        return BrokenSystemError(
            f"{what} did not return within {self.settings.timeout:g} s{after}. If it is only slow, "
            f"raise timeout. If it blocks, {otherwise}."
        )

    def failed(self, what: str, error: BaseException) -> BlackboxError:
        shown = show(self.placeholders.hide_text(repr(error)))
        return BrokenSystemError(f"{what} raised {shown}. Correct it, or catch that.")


def _read(name: str, system: Any) -> Any:
    member = attribute_named(system, name, type(system).__name__)
    return member() if inspect.isroutine(member) else member


class _Wrapping(ConfiguredPython[Value]):
    """Leaves the driving to the adapter that the same code gets when it is passed to `learn`."""

    def __init__(
        self, key: str, code: Any, inputs: Inputs, outputs: OutputRules, given: Any
    ) -> None:
        settings = parse_settings({key: code, **given}, PythonSettings, "[python]")
        for name in ("observe", "hide", "blocked_after", *["state_name"] * (key == "function")):
            if getattr(settings, name):
                raise UsageError(f"[python] takes {name} with factory, and not with {key}.")
        super().__init__(settings, inputs, Value.of, outputs)
        self.names_states = settings.state_name is not None

    @cached_property
    def _watchdog(self) -> CallTimeout:
        return self.cleanup.enter_context(closing(CallTimeout(self.settings.timeout)))

    @property
    @abstractmethod
    def _inner(self) -> PythonSystem: ...

    def function_for(self, symbol: Symbol) -> tuple[Any, bool]:
        return self._inner.function_for(symbol)

    def adopted(self, system: P) -> P:
        told = system.told(self.kind or kind_named(self.default_kind), self.resettable)
        self.cleanup.callback(told.close)
        return told

    def guarded(self, what: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self._watchdog.call(function, *arguments)
        except Hung:
            raise self.hung(what) from None
        except BlackboxError as error:
            error.args = (self.placeholders.hide_text(str(error)),)
            raise
        except (Exception, SystemExit) as error:
            raise self.failed(what, error) from error


class Steps(_Wrapping, ConfiguredSteppedAdapter[PythonSettings, Value]):
    """`[python] object`: an object with `reset()` and `step(value)`, or its class."""

    def __init__(
        self, object: Any, inputs: Inputs, outputs: OutputRules = (), **given: Any
    ) -> None:
        super().__init__("object", object, inputs, outputs, given)

    @cached_property
    def _inner(self) -> ObjectSystem:
        system = self.target(self.settings.object)
        if isinstance(system, type) or (callable(system) and not hasattr(system, "step")):
            system = self.guarded(f"{self.settings.object}()", system)
        if not hasattr(system, "step"):
            raise UsageError(
                f"{self.settings.object} lacks step(input). For any other class, write factory in "
                "place of object."
            )
        return self.adopted(ObjectSystem(system))

    def begin(self) -> Symbol:
        self.raw = ""
        self.sent.clear()
        greeting = self.guarded("reset()", self._inner.run, Query(())).outputs[0]
        return None if greeting is None else self.output(greeting, None)

    def answer(self, letter: int) -> Symbol:
        symbol, value = self.inputs[letter], self.argument(self.messages[letter].send)
        what = f"step({symbol!r})"
        result, self.unsure = self.guarded(what, self._inner.answer, value, self.patient)
        self.sent.append(symbol)
        return self.output(result, symbol)

    def state_name(self) -> str | None:
        read = self.reader(self.settings.state_name)
        return self.as_name(self.guarded("state_name", read, self._inner.system))


class Function(_Wrapping):
    """`[python] function`: a function of a whole word."""

    final_output_only = True
    default_kind = "moore"

    def __init__(
        self, function: Any, inputs: Inputs, outputs: OutputRules = (), **given: Any
    ) -> None:
        super().__init__("function", function, inputs, outputs, given)

    @cached_property
    def _inner(self) -> FunctionSystem:
        return self.adopted(FunctionSystem(self.target(self.settings.function)))

    def run(self, query: Query) -> Trace:
        word, inner = query.word, self._inner
        if self.over_cap(word):
            return Trace.labelled(word, False if inner.kind and inner.kind.acceptor else CAPPED)
        values = tuple(self.argument(self.messages[i].send) for i in self.inputs.encode(word))
        inner.resets, inner.steps = self.resets, self.steps
        trace = self.guarded(f"On {show_briefly(word)}, the function", inner.run, Query(values))
        self.resets, self.steps = inner.resets, inner.steps
        labels = [o if o is UNKNOWN else self.output(o, None) for o in trace.outputs]
        if not (inner.kind and inner.kind.state_outputs):
            labels[0] = None
        return Trace(word, tuple(labels))
