"""The process that holds one copy of the adapter. Every request gets one `Reply`.

The first request is the blueprint of the adapter. Each later one is a query, or None, which asks
for a reset ahead of the next query. The end of the stream ends the instance, so none outlives its
run, however that ends.
"""

import os
import pickle
import signal
import sys
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Final, NamedTuple

import cloudpickle

from blackbox_learn.adapters.base import Adapter
from blackbox_learn.errors import BrokenSystemError, UsageError
from blackbox_learn.traces import Query, Trace

# A server may drop a connection that stays idle, so a run that was opened ahead does not keep.
_SECONDS_FRESH: Final = 1.0


class Reply(NamedTuple):
    # What the system has seen since the reply before.
    resets: int
    steps: int
    outcome: Trace | Exception | None


class Instance:
    def __init__(self) -> None:
        self.adapter: Adapter | None = None
        self._fresh_until = 0.0

    def answer(self, request: bytes) -> bytes:
        try:
            outcome = self._carry_out(request)
        except Exception as error:
            # A traceback does not travel with its error.
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
            return self.reply(error)
        return self.reply(outcome)

    def reply(self, outcome: Trace | Exception | None) -> bytes:
        counts = 0, 0
        if adapter := self.adapter:
            counts = adapter.resets, adapter.steps
            adapter.resets = adapter.steps = 0
        try:
            message: bytes = cloudpickle.dumps(Reply(*counts, outcome))
            if isinstance(outcome, Exception):
                pickle.loads(message)
        except Exception as error:
            failure = BrokenSystemError(
                f"A worker cannot send back {outcome!r:.200} ({error}). "
                "Let the system answer with plain values, or use one worker."
            )
            return pickle.dumps(Reply(*counts, failure))
        return message

    def _carry_out(self, request: bytes) -> Trace | None:
        if self.adapter is None:
            self.adapter = _build(request)
            return None
        query: Query | None = pickle.loads(request)
        now = time.monotonic()
        fresh, self._fresh_until = now < self._fresh_until, 0.0
        if query is not None:
            return self.adapter.run(query._replace(continues=True) if fresh else query)
        self.adapter.run(Query(()))
        done = time.monotonic()
        self._fresh_until = done + max(_SECONDS_FRESH, done - now)
        return None


def _build(blueprint: bytes) -> Adapter:
    folders, pickled = pickle.loads(blueprint)
    sys.path += [folder for folder in folders if folder not in sys.path]
    try:
        adapter: Adapter = pickle.loads(pickled)
    except Exception as error:
        raise UsageError(
            f"A worker cannot load its copy of the system ({error!r}). The system's code must be "
            "in the main script, or in a module that the worker can import."
        ) from error
    adapter.resets = adapter.steps = 0
    return adapter


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    instance = Instance()
    # The descriptor itself stays open, so that the stream ends only when the process does.
    with Connection(os.dup(descriptor)) as connection:
        try:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            while True:
                connection.send_bytes(instance.answer(connection.recv_bytes()))
        except (EOFError, OSError, KeyboardInterrupt):
            pass
        finally:
            # Unlike SIG_IGN, a handler is not handed down to the programs that closing may run.
            signal.signal(signal.SIGTERM, lambda *_: None)
            if instance.adapter:
                instance.adapter.close()
        with suppress(OSError):
            connection.send_bytes(instance.reply(None))
