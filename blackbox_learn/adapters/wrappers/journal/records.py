"""The journal's format: JSON lines that are only ever appended.

The first line is a header, and a later header gives the settings of the runs after it.
`{"symbol": ...}` gives the next number to an output or a raw reply, an array is a `Run`, and
`{"ended": true}` as the last line says that nothing is left to resume. A line counts once its line
end is written, so a write that was cut off is dropped.
"""

import json
import os
from collections.abc import Iterator
from typing import Any, BinaryIO, Final, NamedTuple

import msgspec

from blackbox_learn.core.files import PathLike
from blackbox_learn.core.symbol_json import symbol_from_json
from blackbox_learn.core.symbols import UNKNOWN, Alphabet, Codebook, Letters
from blackbox_learn.core.traces import Trace
from blackbox_learn.errors import BlackboxError, FileError

VERSION: Final = 2
AFRESH: Final = "start afresh with --fresh (or delete the file)"
OPENING: Final = b'{"format": "blackbox-learn journal"'
ENDED: Final = b'{"ended": true}'

Header = dict[str, Any]


class Run(NamedTuple):
    """A query's word, what its decision tree sent after that, and the numbers of the answers."""

    word: Letters
    decided: Letters
    # The greeting comes first.
    outputs: tuple[int, ...]
    raw: tuple[int, ...]
    # Version 1 has none of the rest. `end`, `unsure` and `crashes` are as in a `Trace`.
    end: int | None = None
    unsure: tuple[int, ...] = ()
    # If it had no reset: the number of the run that it goes on from, or -1 if it is the first.
    after: int | None = None
    crashes: tuple[int, ...] = ()

    @property
    def sent(self) -> Letters:
        """A run may end before its word does."""
        return (self.word + self.decided)[: len(self.outputs) - 1]

    def trace(self, inputs: Alphabet, book: Codebook) -> Trace:
        symbol = book.symbols.__getitem__
        outputs, raw = tuple(map(symbol, self.outputs)), tuple(map(symbol, self.raw))
        end = UNKNOWN if self.end is None else symbol(self.end)
        return Trace(inputs.decode(self.sent), outputs, raw, end, self.unsure, self.crashes)


class Section(NamedTuple):
    """A header, and the runs that were recorded under it."""

    header: Header
    runs: list[Run]


def header_line(header: Header) -> bytes:
    return OPENING + f", {json.dumps({'version': VERSION, **header})[1:]}\n".encode()


def whole_lines(file: BinaryIO) -> Iterator[bytes]:
    """Leaves the file's position after the last of them."""
    for line in file:
        if not line.endswith(b"\n"):
            file.seek(-len(line), os.SEEK_CUR)
            return
        yield line


def require_journal(start: bytes, path: PathLike) -> None:
    if not OPENING.startswith(start[: len(OPENING)]):
        raise FileError(f"{path} is not a journal, so it was left alone. Use another name.")


def read_header(file: BinaryIO, path: PathLike) -> Header:
    """The first header, which is empty where the run was killed before it was written."""
    start = file.read(len(OPENING))
    require_journal(start, path)
    line = start + file.readline()
    try:
        return _header(line, path) if line.endswith(b"\n") else {}
    except (ValueError, RecursionError):
        raise _damaged(path, 1) from None


def _header(line: bytes, path: PathLike) -> Header:
    header: Header = json.loads(line)
    if header.get("version") not in (1, VERSION):
        raise FileError(
            f"The journal {path} has version {header.get('version')!r}, and this program reads "
            f"versions up to {VERSION}. Use the release that wrote it, or {AFRESH}."
        )
    return header


def read_sections(file: BinaryIO, path: PathLike, book: Codebook) -> list[Section]:
    """All that the file holds. `book` gets the symbols."""
    sections = [Section(read_header(file, path), [])]
    letters = set(range(len(sections[0].header.get("inputs", ()))))
    codes: set[int] = set()
    runs = 0
    decode = msgspec.json.Decoder(Run | Header).decode
    for number, line in enumerate(whole_lines(file), 2):
        try:
            if line.startswith(OPENING):
                sections.append(Section(_header(line, path), []))
                continue
            if line.isspace() or line.strip() == ENDED:
                continue
            if isinstance(entry := decode(line), Run):
                sound = (
                    0 < len(entry.outputs) <= len(entry.word) + len(entry.decided) + 1
                    and letters.issuperset(entry.word + entry.decided)
                    and codes.issuperset(entry.outputs + entry.raw)
                    and (entry.end is None or entry.end in codes)
                    and -1 <= (-1 if entry.after is None else entry.after) < runs
                )
                sections[-1].runs.append(entry)
                runs += 1
            else:
                sound = book.code(symbol_from_json(entry["symbol"])) == len(codes)
                codes.add(len(codes))
        except (msgspec.DecodeError, BlackboxError, KeyError, ValueError, RecursionError):
            sound = False
        if not sound:
            raise _damaged(path, number)
    return sections


def _damaged(path: PathLike, number: int) -> FileError:
    return FileError(
        f"Line {number} of the journal {path} is damaged. Delete that line and all after it to "
        f"continue from there, or {AFRESH}."
    )
