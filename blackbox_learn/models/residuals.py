"""Residual languages as rows: the suffixes that each accepts, held as the bits of an int.

One row covers another when it has all of its bits. A row is composed when it is the union of the
other rows that it covers, and otherwise prime. The empty row is the union of none.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_


def covered(rows: Sequence[int], row: int) -> list[int]:
    """The positions of the rows that `row` covers."""
    return [position for position, other in enumerate(rows) if other | row == row]


def spanned(rows: Iterable[int], row: int) -> bool:
    """Whether `row` is a union of some of the rows."""
    return reduce(or_, [other for other in rows if other | row == row], 0) == row


def primes_among(rows: Iterable[int]) -> set[int]:
    primes: set[int] = set()
    for row in sorted(set(rows), key=int.bit_count):
        if not spanned(primes, row):
            primes.add(row)
    return primes
