"""Checks a hypothesis against all that was observed, before the system is asked anything."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from blackbox_learn.models import Machine, Model
from blackbox_learn.traces import Letters
from blackbox_learn.tree import ROOT, UNSEEN, ObservationTree

# For each letter, the predicted output's code and the next row.
Row = Any


def disagreements(tree: ObservationTree, hypothesis: Model) -> Iterator[Letters]:
    """The observed words on which the hypothesis first goes wrong."""
    if tree.output[ROOT] not in (UNSEEN, tree.outputs.code(hypothesis.greeting)):
        yield ()
    lost: Row = []
    lost += [(UNSEEN, lost)] * tree.width
    reached = [_first_row(tree, hypothesis)] * (ROOT + 1)
    # A node comes after its parent, so one pass in order visits the whole tree.
    edges = zip(tree.parent, tree.letter, tree.output, strict=False)
    for parent, letter, seen in islice(edges, ROOT + 1, len(tree.parent)):
        predicted, row = reached[parent][letter]
        if seen != predicted and seen and predicted:
            yield tree.word(len(reached))
            row = lost
        reached.append(row)


def _first_row(tree: ObservationTree, hypothesis: Model) -> Row:
    if isinstance(hypothesis, Machine) and hypothesis.complete:
        codes = tree.outputs.codes(hypothesis.outputs.symbols)
        rows: list[Row] = [[] for _ in hypothesis.states]
        for row, outputs, targets in zip(rows, hypothesis.output, hypothesis.next, strict=True):
            row += zip(map(codes.__getitem__, outputs), map(rows.__getitem__, targets), strict=True)
        return rows[0]
    met: dict[int, Row] = {}

    class LazyRow(dict[int, tuple[int, Row]]):
        """An NFA's subsets are too many to list, so only those that the tree meets are made."""

        def __init__(self, state: int) -> None:
            self.state, met[state] = state, self

        def __missing__(self, letter: int) -> tuple[int, Row]:
            target, output = hypothesis.move(self.state, letter)
            self[letter] = (
                tree.outputs.code(output),
                met[target] if target in met else LazyRow(target),
            )
            return self[letter]

    return LazyRow(hypothesis.start)
