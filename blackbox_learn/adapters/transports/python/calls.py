"""Any Python class as the system, driven by named calls."""

import inspect
import re
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress
from functools import cached_property, partial
from typing import Any, Final

from msgspec import field

from blackbox_learn.adapters.configured import ConfiguredSteppedAdapter
from blackbox_learn.adapters.mappers.inputs import Input, Inputs
from blackbox_learn.adapters.mappers.outputs import OutputRules
from blackbox_learn.adapters.transports.python.caller import Caller, needs_loop
from blackbox_learn.adapters.transports.python.configured import ConfiguredPython, PythonSettings
from blackbox_learn.adapters.transports.python.factories import as_manager, wants_entering
from blackbox_learn.adapters.transports.python.glue import (
    glue_mistake,
    is_failure,
    is_misuse,
    may_be_mistake,
    users_part,
)
from blackbox_learn.adapters.transports.python.timeout import (
    PATIENCE,
    Hung,
    Waiting,
)
from blackbox_learn.core.references import attribute_named
from blackbox_learn.core.settings import parse_settings
from blackbox_learn.core.symbols import Symbol, show, show_briefly
from blackbox_learn.core.values import MOST_ITEMS, drained, plain
from blackbox_learn.errors import BrokenSystemError, UsageError

# asyncio gives these no class of their own.
_NEEDS_LOOP: Final = re.compile(r"no (running|current) event loop|different (event )?loop")
_NEEDS_NO_LOOP: Final = re.compile(r"from a running event loop|loop is (already )?running")
# Stands for the factory where a letter stands for a call.
_FACTORY: Final = -1
# Results of these types are outputs as they are.
_DONE: Final = frozenset((type(None), str, bool, int))


class Call(Input, frozen=True, kw_only=True):
    # The name of a method or an attribute, or a function of the object.
    call: Any
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Any, where: str) -> "Call":
        if isinstance(given, tuple | list) and given:
            call = cls(call=given[0], args=tuple(given[1:]))
        else:
            call = (
                parse_settings(given, cls, where) if isinstance(given, Mapping) else cls(call=given)
            )
        if not (callable(call.call) or isinstance(call.call, str)):
            raise UsageError(f"{where} is {given!r}. Give a method's name, or a function.")
        return call


class Calls(ConfiguredPython[Call], ConfiguredSteppedAdapter[PythonSettings, Call]):
    """Any class: `Calls(Queue, {"put": ("put_nowait", 1), "get": "get_nowait"})`.

    Each run has a new object from `factory`. A call is a method's name, a tuple of that and its
    arguments, or a function of the object. Its output is what it returns, or the name of what it
    raises. docs/python.md lists the settings, such as `observe`, `hide` and `state_name`.
    """

    def __init__(
        self, factory: Any, calls: Inputs, outputs: OutputRules = (), **given: Any
    ) -> None:
        settings = parse_settings({"factory": factory, **given}, PythonSettings, "[python]")
        if not (callable(factory) or isinstance(factory, str)):
            raise UsageError(f"The factory is {show(factory)}. Pass a class or a function.")
        super().__init__(settings, calls, Call.of, outputs)
        self.names_states = settings.state_name is not None
        self._waitings = [
            Waiting(settings.timeout, letter, settings.blocked_after)
            for letter in range(len(self.inputs))
        ]
        self._hide = {settings.hide} if isinstance(settings.hide, str) else set(settings.hide)

    @cached_property
    def _made(self) -> list[Any]:
        """Holds the object of the run under way, so that `close` and a copy drop it."""
        return []

    @property
    def instance(self) -> Any:
        """The object of the run under way."""
        return self._made[0]

    @cached_property
    def raised(self) -> list[BaseException]:
        """What the latest call raised, if anything."""
        return []

    @cached_property
    def _factory(self) -> Any:
        return self.target(self.settings.factory)

    @cached_property
    def _caller(self) -> Caller:
        caller = Caller(self.settings.timeout)
        caller.in_loop = any(map(needs_loop, [self._factory, *self._functions(self._factory)]))
        self.cleanup.callback(self._guarded, "The clean-up of the run", caller.close)
        return caller

    @cached_property
    def _outside_loop(self) -> set[int]:
        """The calls that start an event loop of their own."""
        return set()

    @cached_property
    def _observes_results(self) -> bool:
        if self.settings.observe is not None:
            with suppress(ValueError):
                given = inspect.signature(self.reader(self.settings.observe)).parameters.values()
                return sum(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in given) == 2
        return False

    @cached_property
    def _observe(self) -> Callable[[Any, Any], Any]:
        read = self.reader(self.settings.observe)
        if self._observes_results:
            return read

        def both(system: Any, result: Any) -> Any:
            seen = read(system)
            return _awaited_pair(result, seen) if inspect.iscoroutine(seen) else (result, seen)

        return both

    def assumptions(self) -> tuple[str, ...]:
        settings = self.settings
        sentences = [
            "Only the name of the class was compared for an exception, and for an object with "
            "methods but no __eq__; that name counts as equal to the same text. Containers and "
            "generators were compared by their items. To compare more, set observe."
        ]
        if self._hide:
            sentences.append(f"These fields were not compared: {', '.join(sorted(self._hide))}.")
        if settings.blocked_after:
            sentences.append(f"A call counted as BLOCKED after {settings.blocked_after:g} s.")
        elif any(map(inspect.iscoroutinefunction, self._functions(settings.factory))):
            sentences.append(f"A coroutine counted as BLOCKED if {PATIENCE:g} s did not wake it.")
        return (*super().assumptions(), *sentences)

    def _functions(self, owner: Any) -> list[Any]:
        calls = (message.call for message in self.messages)
        return [call if callable(call) else getattr(owner, call, None) for call in calls]

    def function_for(self, symbol: Symbol) -> tuple[Any, bool]:
        call = self.messages[self.inputs.position(symbol)].call
        if callable(call):
            return call, True
        if isinstance(member := getattr(type(self.instance), call, None), property):
            return member.fget, False
        return getattr(self.instance, call, None), False

    @property
    def is_plain(self) -> bool:
        """Whether this run has needed neither an event loop nor a clean-up."""
        return not (self._caller.in_loop or self._caller.has_entered)

    def _guarded(self, what: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """For the code around the calls, where an exception is never behaviour."""
        try:
            return function(*arguments)
        except Hung:
            raise self.hung(what) from None
        except BaseException as error:
            if not is_failure(error):
                raise
            raise self.failed(what, error) from error

    def begin(self) -> None:
        self._guarded("The clean-up of the run", self._caller.end_run)
        self._made.clear()
        self.sent.clear()
        self._made.append(self._guarded("The factory", self._make))
        self.raw = ""

    def _make(self) -> Any:
        caller, calls = self._caller, [message.call for message in self.messages]
        self._began_in_loop = caller.in_loop
        try:
            made = as_manager(
                caller.call(self._factory, outside=_FACTORY in self._outside_loop), calls
            )
            if not wants_entering(made, calls):
                return made
            entered = caller.enter(made)
        except RuntimeError as error:
            if not self._move(_FACTORY, error):
                raise
            return self._make()
        return made if entered is None else entered

    def _move(self, letter: int, error: BaseException) -> bool:
        """If the code was called on the wrong side of the event loop, call it on the other."""
        if type(error) is not RuntimeError or letter in self._outside_loop:
            return False
        if not self._began_in_loop and _NEEDS_LOOP.search(str(error)):
            self._caller.in_loop = True
        elif self._caller.in_loop and _NEEDS_NO_LOOP.search(str(error)):
            self._outside_loop.add(letter)
        else:
            return False
        return True

    def answer(self, letter: int) -> Symbol:
        symbol, caller, raised = self.inputs.symbols[letter], self._caller, self.raised
        raised.clear()
        caller.patient, guesses = self.patient, caller.guesses
        try:
            outside = letter in self._outside_loop
            result = caller.call(self._bound(letter), self._waitings[letter], outside)
        except Hung:
            fix = "set blocked_after to the seconds after which its output is BLOCKED"
            raise self.hung(f"The call {show(symbol)}", fix) from None
        except BaseException as error:
            if not is_failure(error):
                raise
            if self._move(letter, error):
                return self._again(letter)
            if may_be_mistake(error):
                self._refuse_mistake(letter, error)
            raised.append(error)
            self.crashes += (self.position,)
        self.unsure = caller.guesses > guesses
        if self.settings.observe is not None:
            look = partial(self._observe, self.instance, raised[0] if raised else result)
            value = self._plain(self._guarded("observe", caller.call, look))
        else:
            value = type(raised[0]).__name__ if raised else self._plain(result)
        self.sent.append(symbol)
        return self.output(value, symbol, repr(raised[0]) if raised else None)

    def _plain(self, result: Any) -> Symbol:
        if type(result) in _DONE:
            return result
        return self._guarded("Reading a result", plain, result, self._hide)

    def _again(self, letter: int) -> Symbol:
        """Repeat the run so far with a new object, since the failed call may have changed it."""
        earlier = self.inputs.encode(self.sent)
        self.resets += 1
        self.steps += len(earlier) + 1
        self.begin()
        return [self.answer(step) for step in (*earlier, letter)][-1]

    def _bound(self, letter: int) -> Callable[[], Any]:
        message, instance = self.messages[letter], self._made[0]
        arguments = list(map(self.argument, message.args))
        keywords = message.kwargs and {k: self.argument(v) for k, v in message.kwargs.items()}
        if callable(message.call):
            return lambda: self._whole(message.call(instance, *arguments, **keywords))

        def call() -> Any:
            # A misspelt method is a mistake to report, but a property may raise as behaviour.
            if hasattr(type(instance), message.call):
                member = getattr(instance, message.call)
            else:
                member = attribute_named(instance, message.call, type(instance).__name__)
            return self._whole(member(*arguments, **keywords)) if callable(member) else member

        return call

    def _whole(self, result: Any) -> Any:
        """A generator is run as part of its call, unless `observe` is to get it."""
        if type(result) in _DONE or result is self.instance or self._observes_results:
            return result
        return _drained_async(result) if inspect.isasyncgen(result) else drained(result)

    def _refuse_mistake(self, letter: int, error: BaseException) -> None:
        name, message = show(self.inputs[letter]), self.messages[letter]
        shown = show(self.placeholders.hide_text(repr(error)))
        if is_misuse(error) and not (users_part(error) and self._fits(message)):
            called = message.call if isinstance(message.call, str) else "its function"
            raise UsageError(
                f"The input {name} cannot call {called}: {shown}. Correct its arguments."
            ) from None
        if callable(message.call) and (place := glue_mistake(error, message.call, self.instance)):
            after = f" after {show_briefly(self.sent)}" if self.sent else ""
            raise BrokenSystemError(
                f"The function given for the input {name} raised {shown}{after} ({place}). It "
                "came from that function and not from the system, so it is no output. Correct it, "
                "or catch it there and return an output."
            ) from error

    def _fits(self, message: Call) -> bool:
        """Whether the arguments suit the method, which a decorator may have hidden."""
        with suppress(ValueError, AttributeError):
            if isinstance(message.call, str) and callable(
                m := getattr(self.instance, message.call)
            ):
                try:
                    inspect.signature(m).bind(*message.args, **message.kwargs)
                except TypeError:
                    return False
        return True

    def state_name(self) -> str | None:
        read = partial(self.reader(self.settings.state_name), self.instance)
        return self.as_name(self._guarded("state_name", self._caller.call, read))


async def _awaited_pair(result: Any, seen: Any) -> tuple[Any, Any]:
    return result, await seen


async def _drained_async(generator: Any) -> tuple[Any, ...]:
    items: list[Any] = []
    async with aclosing(generator):
        async for item in generator:
            items.append(item)
            if len(items) == MOST_ITEMS:
                break
    return tuple(items)
