"""The journal on disk: locked against other runs, and safe against a kill at any moment."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO, Final

import msgspec

from blackbox_learn.adapters.wrappers.journal import records
from blackbox_learn.adapters.wrappers.journal.records import ENDED, Header, Section
from blackbox_learn.core.files import PathLike, ensure_writable
from blackbox_learn.core.symbol_json import symbol_from_json, symbol_to_json
from blackbox_learn.core.symbols import UNKNOWN, Alphabet, Codebook, Word
from blackbox_learn.core.traces import Trace
from blackbox_learn.errors import FileError

MAX_RAW_CHARACTERS: Final = 1000

_SECONDS_BETWEEN_SYNCS: Final = 5


class JournalFile:
    """A journal that is open for appending."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.book = Codebook()
        # So many of the book's symbols are in the file.
        self._symbols = 0
        self._encode = msgspec.json.Encoder().encode
        self._next_sync = time.monotonic() + _SECONDS_BETWEEN_SYNCS
        ensure_writable(path)
        with _reporting(path):
            file = self._file = _locked(self.path)
        try:
            with _reporting(path):
                self.header = records.read_header(file, path)
                self.has_runs = any(line.startswith(b"[") for line in records.whole_lines(file))
                file.seek(max(0, file.seek(0, os.SEEK_END) - 2 * len(ENDED)))
                self.ended = file.read().rstrip().endswith(ENDED)
        except BaseException:
            file.close()
            raise

    def clear(self) -> None:
        self.has_runs = False
        with _reporting(self.path):
            self._file.truncate(0)

    def recover(self) -> list[Section]:
        """What was recorded. What is appended after this continues it."""
        with _reporting(self.path):
            self._file.seek(0)
            sections = records.read_sections(self._file, self.path, self.book)
            self._file.truncate(self._file.tell())
        self._symbols = len(self.book.symbols)
        return sections

    def begin_section(self, header: Header) -> None:
        self._write(records.header_line(header))

    def append(self, word: Word, trace: Trace, inputs: Alphabet, after: int | None) -> None:
        book = self.book
        line = self._encode(
            (
                inputs.encode(word),
                inputs.encode(trace.inputs[len(word) :]),
                book.codes(trace.outputs),
                book.codes([reply[:MAX_RAW_CHARACTERS] for reply in trace.raw]),
                None if trace.end is UNKNOWN else book.code(trace.end),
                trace.unsure,
                *(() if after is None and not trace.crashes else (after, trace.crashes)),
            )
        )
        new = [self._encode({"symbol": symbol_to_json(s)}) for s in book.symbols[self._symbols :]]
        self._symbols = len(book.symbols)
        self._write(b"\n".join([*new, line, b""]))
        self.has_runs, self.ended = True, False

    def end(self) -> None:
        if not self.ended:
            self._write(ENDED + b"\n")

    def set_aside(self) -> Path:
        """Move the file to a name that is free, and close it."""
        names = (self.path.with_suffix(f".{n}{self.path.suffix}") for n in count(1))
        with _reporting(self.path), _letting_go(self._file):
            return self.path.rename(next(name for name in names if not name.exists()))

    def close(self) -> None:
        """A journal without a run is removed: there is nothing in it to continue."""
        if self._file.closed:
            return
        with _reporting(self.path):
            if self.has_runs:
                with self._file:
                    os.fsync(self._file.fileno())
            else:
                with _letting_go(self._file):
                    self.path.unlink(missing_ok=True)

    def _write(self, lines: bytes) -> None:
        try:
            self._file.write(lines)
            # Flushing outlives a kill. Only a power cut needs the disk, which is far slower.
            self._file.flush()
            if time.monotonic() >= self._next_sync:
                os.fsync(self._file.fileno())
                self._next_sync = time.monotonic() + _SECONDS_BETWEEN_SYNCS
        except OSError as error:
            raise _unusable(self.path, error) from None


def journal_path(model_path: PathLike) -> Path:
    """Where the command line keeps the journal of a model."""
    return Path(model_path).with_suffix(".journal")


def discard(path: PathLike) -> None:
    """Remove a journal, unless another run is writing it."""
    with _reporting(path), _locked(Path(path)) as file:
        records.require_journal(file.read(len(records.OPENING)), path)
        with _letting_go(file):
            Path(path).unlink()


def recorded_traces(path: PathLike) -> Iterator[Trace]:
    """The runs that began at the system's start, with their raw replies."""
    book = Codebook()
    with _reporting(path), Path(path).open("rb") as file:
        sections = records.read_sections(file, path, book)
    texts = sections[0].header.get("inputs", ())
    inputs = Alphabet([symbol_from_json(json.loads(text)) for text in texts])
    for section in sections:
        yield from (run.trace(inputs, book) for run in section.runs if run.after in (None, -1))


def _unusable(path: PathLike, error: OSError) -> FileError:
    return FileError(
        f"Cannot use the journal {path}: {error.strerror}. Check the path, its permissions and "
        "the free space."
    )


@contextmanager
def _reporting(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unusable(path, error) from None


@contextmanager
def _letting_go(file: BinaryIO) -> Iterator[None]:
    """Closes the file after it is moved or removed, or before on Windows, which insists."""
    with file:
        if sys.platform == "win32":
            file.close()
        yield


def _locked(path: Path) -> BinaryIO:
    while True:
        # Raw replies may hold what the model hides, such as tokens.
        file = open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        try:
            _lock(file)
        except (BlockingIOError, PermissionError):
            file.close()
            raise FileError(
                f"Another run is writing the journal {path}. Wait for it, or use another name."
            ) from None
        # The run before may have moved or removed the file before it let go of the lock.
        if path.exists() and os.path.samestat(path.stat(), os.fstat(file.fileno())):
            file.seek(0)
            return file
        file.close()


def _lock(file: BinaryIO) -> None:
    with suppress(ImportError):
        if sys.platform == "win32":
            import msvcrt

            # Nobody can read a locked byte, so it lies far past the end.
            file.seek(2**40)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
