"""What the system has answered: the observation tree, and what the tree alone does not hold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from blackbox_learn.core.symbols import UNKNOWN, Alphabet, Letters, show, symbol_key
from blackbox_learn.core.traces import Decision, Trace
from blackbox_learn.errors import UsageError
from blackbox_learn.models.tree import ROOT, UNSEEN, ObservationTree


class Run(NamedTuple):
    """A trace in the tree's letters and codes."""

    letters: Letters
    codes: list[int]
    trace: Trace
    # It went on from the run before it, with no reset.
    continued: bool = False

    def ends_at(self, position: int) -> bool:
        return position == len(self.letters) and self.trace.end is not UNKNOWN


class Observations:
    def __init__(self, inputs: Alphabet, acceptor: bool) -> None:
        self.tree = ObservationTree(inputs)
        # The nodes at which a run ended, each with the code that every further input gets.
        self.ends: dict[int, int] = {}
        # The same for each output's code, or UNSEEN. Suites use this to guess where runs end.
        self.aftermath = [UNSEEN]
        # The nodes whose reply has only ever been taken to be over, without proof or a full wait.
        self.unsure: set[int] = set()
        # The nodes whose output stands for a crash that the run outlived.
        self.crashes: set[int] = set()
        # The last node of each run, as far as the run agreed with the tree.
        self.runs: list[int] = []
        self._acceptor = acceptor

    def encode(self, outputs: Sequence[object]) -> list[int]:
        book = self.tree.outputs
        codes = book.codes(outputs)
        if len(self.aftermath) < len(book.symbols):
            for output in book.symbols[len(self.aftermath) :]:
                if self._acceptor and type(output) is not bool:
                    raise UsageError(
                        f"The system answered {show(output)}, but a DFA or an NFA needs True or "
                        "False for every word, and from reset() for the empty one. Return that, "
                        "or learn a Mealy or Moore machine."
                    )
                self.aftermath.append(UNSEEN)
        return codes

    def record(self, run: Run) -> list[int]:
        """Add the run to the tree and return its nodes, or nothing if it contradicts the tree."""
        letters, codes, trace, _ = run
        tree, output = self.tree, self.tree.output
        path = tree.path(letters)
        known = len(path) if output[ROOT] else 0
        if [output[node] for node in path] != codes[: len(path)]:
            pairs = [(node, code) for node, code in zip(path, codes, strict=False) if code]
            if any(output[node] not in (code, UNSEEN) for node, code in pairs):
                return []
            for node, code in pairs:
                output[node] = code
        if len(path) < len(codes):
            path += tree.branch(path[-1], letters[len(path) - 1 :], codes[len(path) :])
        if trace.end is not UNKNOWN:
            [end] = self.encode([trace.end])
            self.ends[path[-1]] = self.aftermath[codes[-1]] = self.aftermath[end] = end
        if trace.crashes:
            self.crashes.update(map(path.__getitem__, trace.crashes))
        if trace.unsure or self.unsure:
            guessed = {path[position] for position in trace.unsure}
            self.unsure.difference_update(node for node in path if node not in guessed)
            self.unsure.update(path[position] for position in trace.unsure if position >= known)
        return path

    def after_the_end(self, word: Letters, then: Decision | None) -> list[int]:
        """The query's nodes, filled in unasked, if it runs past an exit or a closed connection."""
        tree = self.tree
        path = tree.path(word)
        for length, node in enumerate(path if then else path[: len(word)]):
            if later := self.ends.get(node):
                while then:
                    word += (tree.inputs.position(then.input),)
                    then = then.branches.get(symbol_key(tree.outputs.symbols[later]))
                path = tree.grow(word)
                for implied in path[length + 1 :]:
                    tree.output[implied] = later
                return path
        return []

    def forget(self, node: int) -> None:
        """Drop the node's answer, and all that was observed after it."""
        for lost in self.tree.forget(node):
            self.ends.pop(lost, None)
            self.unsure.discard(lost)
            self.crashes.discard(lost)

    def trace(self, node: int) -> Trace:
        """The run that leads to the node, and how its last step went."""
        trace, end = self.tree.trace(node), self.tree.outputs.symbols[self.ends.get(node, UNSEEN)]
        return replace(trace, end=end, crashes=(len(trace.inputs),) * (node in self.crashes))

    def visits(self) -> list[int]:
        """For each node, how many runs passed it."""
        parent = self.tree.parent
        visits = [0] * len(parent)
        for node in self.runs:
            visits[node] += 1
        for node in range(len(parent) - 1, ROOT, -1):
            visits[parent[node]] += visits[node]
        return visits
