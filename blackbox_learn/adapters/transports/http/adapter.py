"""The `[http]` adapter. A run is a session: it starts with no cookies, and keeps those it gets."""

import re
from contextlib import closing, suppress
from functools import cached_property
from http import HTTPStatus
from typing import Any, NamedTuple

from blackbox_learn.adapters.base import WARM_UP_SECONDS
from blackbox_learn.adapters.configured import ConfiguredSteppedAdapter
from blackbox_learn.adapters.hosting.server import Server
from blackbox_learn.adapters.hosting.server_settings import Ready
from blackbox_learn.adapters.mappers.inputs import Inputs
from blackbox_learn.adapters.mappers.outputs import OutputRules, unreserved
from blackbox_learn.adapters.transports.http.messages import (
    HttpSettings,
    NoResponse,
    Request,
    Response,
    Site,
)
from blackbox_learn.adapters.transports.http.selection import (
    Selector,
    capturing,
    selectors,
    summary,
)
from blackbox_learn.adapters.transports.http.sessions import Session
from blackbox_learn.core.patterns import Pattern
from blackbox_learn.core.settings import parse_settings
from blackbox_learn.core.symbols import EXITED, Symbol, show
from blackbox_learn.errors import BlackboxError, BrokenSystemError, UsageError

_ENOUGH_MISSES = 30
_FOR_SERVERS = ("command", "proxy", "tls", "ready", "reset_command", "restore", "setup", "quiet")


class _Exchange(NamedTuple):
    """A request, with what to take from its response."""

    message: Request
    observe: list[Selector]
    capture: dict[str, Selector]


class Http(ConfiguredSteppedAdapter[HttpSettings, Request]):
    """`Http("http://127.0.0.1:8000", {"home": "GET /"})`. docs/http.md lists the settings.

    In place of the address it takes an ASGI or WSGI application, or a function that makes one.
    """

    def __init__(
        self, address: Any = None, inputs: Inputs = (), outputs: OutputRules = (), **given: Any
    ) -> None:
        given["app" if callable(address) else "address"] = address
        settings = parse_settings(given, HttpSettings, "[http]")
        self.in_process = settings.app is not None and not settings.address
        super().__init__(settings, inputs, Request.of, outputs)
        self._check_settings()
        if not self.in_process:
            self.shares_state = settings.is_shared
            self.warm_up = 0.0 if settings.ready else WARM_UP_SECONDS
        self.restarts = bool(self.in_process or settings.command) and settings.reset != "restart"
        self._exchanges = [
            self._exchange(message, f"The input {show(symbol)}")
            for symbol, message in zip(self.inputs, self.messages, strict=True)
        ]
        self._before = [self._exchange(m, "A reset message") for m in settings.reset_messages]
        self._after = [self._exchange(m, "A message of after_run") for m in settings.after_run]
        # For each observed part, how many successes have lacked it. None: some response had it.
        self._misses: dict[str, int | None] = {}
        captured = [n for e in (*self._exchanges, *self._before) for n in e.capture]
        self._initial = dict.fromkeys(captured, "") | self.outputs.initial | settings.initial

    def _check_settings(self) -> None:
        settings = self.settings
        if any(message.expect is not None for message in self.messages):
            raise UsageError("Only a reset message takes expect. An input's output is learned.")
        if not self.in_process:
            settings.check("[http]")
            if settings.reset_function is not None and settings.app is None:
                raise UsageError("reset_function needs app. For a server, use reset_messages.")
        elif unfit := [name for name in _FOR_SERVERS if getattr(settings, name)]:
            raise UsageError(f"An app runs in this process, so it takes no {unfit[0]}. Remove it.")
        elif settings.redirects == "any":
            raise UsageError('An app has no other hosts. Write redirects = "same-host".')

    def _exchange(self, given: Any, where: str) -> _Exchange:
        message = given if isinstance(given, Request) else Request.of(given, where)
        Pattern(message.expect or "", f"{where}, expect")
        observe = self.settings.observe if message.observe is None else message.observe
        capture = capturing(self.settings.capture | message.capture, f"{where}, capture")
        return _Exchange(message, selectors(observe, f"{where}, observe"), capture)

    def assumptions(self) -> tuple[str, ...]:
        seen = dict.fromkeys(s.text for exchange in self._exchanges for s in exchange.observe)
        named = ", and what the output rules name" * any(r.name for r, _ in self.outputs.rules)
        if list(seen) == ["status"]:
            sentence = f"Only statuses were compared, with the paths of redirects{named}."
        else:
            sentence = f"Only these parts of responses were compared: {', '.join(seen)}{named}."
        sentences = [f"{sentence} To compare more of a response, set observe."]
        settings = self.settings
        resets = settings.reset_messages or settings.reset_command or settings.reset_function
        if not (resets or settings.restore or settings.after_run or settings.reset == "restart"):
            sentences.append("A reset empties the cookie jar, and leaves the server's data alone.")
            if self.in_process:
                sentences[-1] = "A reset empties the cookie jar; data outside the app stays."
        return (*super().assumptions(), *sentences)

    @cached_property
    def _site(self) -> Site:
        if self.in_process:
            from blackbox_learn.adapters.transports.http.application import Application

            application = Application(self.settings, self.placeholders.values["here"])
            return self.cleanup.enter_context(closing(application))
        from blackbox_learn.adapters.transports.http.network import Network

        return Network(Server(self.settings, self.placeholders, self.cleanup), self.settings)

    @cached_property
    def _sessions(self) -> list[Session]:
        """Holds the session of the run under way, so that `close` and a copy drop it."""
        return []

    @cached_property
    def raised(self) -> list[BaseException]:
        """What an application in this process raised for the latest request, if anything."""
        return []

    def _new_session(self) -> Session:
        return Session(self._site, self.settings, self.placeholders, self._initial)

    def begin(self) -> None:
        self._end_run()
        self._site.reset(self._ask)
        self._sessions.append(self._new_session())
        for exchange in self._before:
            self._send_checked(exchange)
        self.raw = ""

    def restart(self) -> None:
        if self._sessions:
            self._end_run()
            self._site.restart()

    def _ask(self, ready: Ready) -> str:
        try:
            response = self._new_session().fetch(Request.of(ready.send or "GET /", "ready.send"))
        except (NoResponse, BrokenSystemError):
            raise OSError("it did not answer") from None
        return bytes(response).decode(errors="replace")

    def _send_checked(self, exchange: _Exchange) -> None:
        message = exchange.message
        try:
            response = self._fetch(exchange, None)[0]
        except NoResponse as nothing:
            words = f" It printed:\n{nothing.last_words}" if nothing.last_words else ""
            raise BrokenSystemError(
                f"The reset message {message.send!r} got no response ({nothing.output}).{words}"
            ) from None
        if message.expect is not None:
            accepted = bool(Pattern(f"(?m){message.expect}", "expect").search(self.raw or ""))
        else:
            accepted = response.status != 405 and response.status < 500
        if not accepted:
            raise BrokenSystemError(
                f"The reset message {message.send!r} got {response.status}, so the reset may not "
                "have happened. Correct the message, or give it an expect that matches."
            )

    def _end_run(self) -> None:
        try:
            if self._sessions:
                uncaptured = self._initial.keys() - self._sessions[0].captures.names
                for exchange in self._after:
                    if uncaptured.isdisjoint(re.findall(r"\{(\w+)\}", exchange.message.send)):
                        self._send_checked(exchange)
        finally:
            self._sessions.clear()

    def answer(self, letter: int) -> str:
        self.raised.clear()
        try:
            response, output = self._fetch(self._exchanges[letter], self.inputs[letter])
        except NoResponse as nothing:
            self.raw = nothing.last_words
            self.crashes += (self.position,)
            # Each request has a connection of its own, so a session outlives a closed one.
            if nothing.ended:
                self.end = EXITED
                self._sessions.clear()
            return nothing.output
        self._note_absences(self._exchanges[letter], response)
        if response.error:
            self.raised.append(response.error)
        if response.status == HTTPStatus.INTERNAL_SERVER_ERROR:
            self.crashes += (self.position,)
        return output

    def _note_absences(self, exchange: _Exchange, response: Response) -> None:
        for selector in exchange.observe:
            if (misses := self._misses.get(selector.text, 0)) is not None:
                missed = misses + (response.status < 400)
                self._misses[selector.text] = None if selector.found(response) else missed

    def advice(self) -> str:
        absent = [text for text, count in self._misses.items() if (count or 0) >= _ENOUGH_MISSES]
        if not absent:
            return ""
        return (
            f"No response so far has had {', '.join(map(show, absent))}, so observe compares "
            "nothing there. Check the spelling against the raw replies that `run` shows."
        )

    def _fetch(self, exchange: _Exchange, symbol: Symbol) -> tuple[Response, str]:
        session, placeholders, user = self._sessions[0], self.placeholders, exchange.message.on
        response = session.fetch(exchange.message)
        for name, selector in exchange.capture.items():
            session.captures.select(user, name, selector, response)
        self.raw = placeholders.text(bytes(response)).replace(session.name, "{run}")
        # An output rule captures into the placeholders, which know nothing of users.
        for name in self.outputs.initial:
            del placeholders.values[name]
        output = self.outputs.name(self.raw, symbol, placeholders, otherwise="")
        for name, initial in self.outputs.initial.items():
            if name in placeholders.values:
                value = placeholders.values[name].replace("{run}", session.name)
                session.captures.keep(user, name, value)
            placeholders.values[name] = initial
        if not output:
            output = summary(response, exchange.observe, session.captures, session.site.base)
            status, space, rest = output.partition(" ")
            if status != str(response.status):
                status, space, rest = "", "", output
            if rest:
                rest = placeholders.hide_text(rest).replace(session.name, "{run}")
                output = unreserved(status + space + self.outputs.scrub(rest, symbol))
        return response, output

    def close(self) -> None:
        with suppress(BlackboxError):
            started = bool(self._sessions)
            self._end_run()
            # What the last run made on someone's own server is removed as a reset removes it.
            if started and self._before and not (self.settings.command or self.in_process):
                self.begin()
        super().close()
