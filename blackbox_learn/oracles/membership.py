"""Answers queries from the observation tree, and asks the system only for what that lacks."""

from collections.abc import Callable, Iterable, Sequence

from blackbox_learn.adapters.base import Adapter
from blackbox_learn.errors import UsageError
from blackbox_learn.models import Machine, Model
from blackbox_learn.traces import (
    UNKNOWN,
    Alphabet,
    Decision,
    Letters,
    Query,
    Trace,
    Word,
    show,
)
from blackbox_learn.tree import ROOT, UNSEEN, ObservationTree


class MembershipOracle:
    def __init__(self, adapter: Adapter, inputs: Alphabet, acceptor: bool = False) -> None:
        self.adapter = adapter
        self.inputs = inputs
        self.whole_words = adapter.whole_words
        self.tree = ObservationTree(inputs)
        # Resets plus steps, as one worker with no journal would have spent them. Decisions may
        # depend on this, and never on the adapter's own counts.
        self.spent = 0
        # The word of the run that the system is still in. A query that extends it needs no reset.
        self.position: Letters | None = None
        # Called before each run. It may raise to end the work.
        self.before_run: Callable[[], None] = lambda: None
        # For each output's code, the code of all later outputs if it ends the run, else UNSEEN.
        self.aftermath = [UNSEEN]
        self._acceptor = acceptor

    def ask(self, word: Letters, start: int = ROOT) -> int:
        """The node that the word leads to from `start`, with its output known."""
        tree = self.tree
        node = tree.find(word, start)
        if tree.output[node]:
            return node
        word = tree.word(start) + word
        while not tree.output[node]:
            self._observe(word)
            node = tree.find(word)
        return node

    def output(self, word: Letters, start: int = ROOT) -> int:
        """The code of the word's last output."""
        return self.tree.output[self.ask(word, start)]

    def accepts(self, word: Letters, start: int = ROOT) -> bool:
        return self.tree.outputs.symbols[self.output(word, start)] is True

    def ask_adaptively(self, word: Letters, then: Decision) -> int:
        """Run the word and then the decision tree, and return the last node."""
        return self._observe(word, then=then)[-1]

    def prefetch(self, words: Iterable[Letters], hypothesis: Model | None = None) -> None:
        """Let idle workers start on words that will probably be asked, or tested, next."""
        if self.adapter.lookahead:
            find, output = self.tree.find, self.tree.output
            queries = [
                Query(self.inputs.decode(word), self._expect(word, hypothesis))
                for word in words
                if not output[find(word)]
            ]
            self.adapter.prefetch(queries)

    def test(self, word: Letters, hypothesis: Model) -> Letters | None:
        """The prefix of the word on which a hypothesis that agrees with the tree goes wrong."""
        tree = self.tree
        while not tree.output[tree.find(word)]:
            expected = self._expect(word, hypothesis)
            if expected[-1] is UNKNOWN:
                word = word[: expected.index(UNKNOWN) - 1]
                continue
            path = self._observe(word, expected)
            seen = [tree.output[node] for node in path]
            predicted = tree.outputs.codes(expected)
            if seen != predicted:
                for length, (code, guess) in enumerate(zip(seen, predicted, strict=False)):
                    if code and code != guess:
                        return word[:length]
        return None

    def contradicts(self, hypothesis: Model, word: Letters) -> bool:
        """Whether the system's last output for the word differs from the hypothesis's."""
        return self.output(word) != self.tree.outputs.code(hypothesis.predict(word)[-1])

    def disagreement(self, hypothesis: Model) -> Letters | None:
        """An observed word on whose last output the hypothesis is wrong. Asks nothing."""
        tree = self.tree
        code = tree.outputs.code
        if tree.output[ROOT] not in (UNSEEN, code(hypothesis.greeting)):
            return ()
        states = [hypothesis.start] * 2
        # A node comes after its parent, so one pass in order visits the whole tree.
        edges = zip(tree.parent, tree.letter, tree.output, strict=False)
        next(edges), next(edges)
        if isinstance(hypothesis, Machine) and hypothesis.complete:
            codes = tree.outputs.codes(hypothesis.outputs.symbols)
            targets, outputs = hypothesis.next, hypothesis.output
            for parent, letter, seen in edges:
                state = states[parent]
                if seen != codes[outputs[state][letter]] and seen:
                    return tree.word(len(states))
                states.append(targets[state][letter])
            return None
        moves: dict[tuple[int, int], tuple[int, int]] = {}
        for parent, letter, seen in edges:
            edge = states[parent], letter
            if edge not in moves:
                target, output = hypothesis.move(*edge)
                moves[edge] = target, code(output)
            target, predicted = moves[edge]
            if seen != predicted and seen and predicted:
                return tree.word(len(states))
            states.append(target)
        return None

    def _expect(self, word: Letters, hypothesis: Model | None) -> Word:
        return tuple(hypothesis.predict(word)) if hypothesis else ()

    def _observe(
        self, word: Letters, expected: Word = (), then: Decision | None = None
    ) -> list[int]:
        """Get the query's answer into the tree, and return the nodes along it."""
        if any(self.aftermath) and (path := self._after_the_end(word)):
            return path
        here = self.position
        continues = here is not None and word[: len(here)] == here
        trace, letters = self._run(Query(self.inputs.decode(word), expected, then, continues), word)
        return self._record(letters, self._encode(trace.outputs), trace)

    def _run(self, query: Query, word: Letters) -> tuple[Trace, Letters]:
        self.before_run()
        reused = len(self.position or ()) + 1 if query.continues else 0
        self.position = None
        trace = self.adapter.run(query)
        letters = word[: len(trace.inputs)] + self.inputs.encode(trace.inputs[len(word) :])
        self.spent += len(letters) + 1 - reused
        if not self.whole_words:
            self.position = letters
        return trace, letters

    def _encode(self, outputs: Sequence[object]) -> list[int]:
        book = self.tree.outputs
        codes = book.codes(outputs)
        while len(self.aftermath) < len(book.symbols):
            output = book.symbols[len(self.aftermath)]
            self.aftermath.append(book.code(self.adapter.aftermath(output)))
        if self._acceptor and len(book.symbols) > 1:
            for output in book.symbols[1:]:
                if type(output) is not bool:
                    raise UsageError(
                        f"The system answered {show(output)}, but a DFA or an NFA needs True or "
                        "False for every word, and from reset() for the empty one. Return that, "
                        "or learn a Mealy or Moore machine."
                    )
        return codes

    def _record(self, letters: Letters, codes: list[int], trace: Trace) -> list[int]:
        from blackbox_learn.errors import NondeterminismError

        output = self.tree.output
        path = self.tree.grow(letters)
        for node, code in zip(path, codes, strict=True):
            if output[node] != code and code:
                if output[node]:
                    earlier = self.tree.trace(node)
                    raise NondeterminismError(
                        f"The system gave two answers.\n{earlier}\n\n{trace}", (earlier, trace)
                    )
                output[node] = code
        return path

    def _after_the_end(self, word: Letters) -> list[int]:
        """The word's nodes, filled in unasked, if it runs past an exit or a closed connection."""
        tree, node = self.tree, ROOT
        for length, letter in enumerate(word):
            if later := self.aftermath[tree.output[node]]:
                path = tree.grow(word)
                for node in path[length + 1 :]:
                    tree.output[node] = later
                return path
            if not (node := tree.child(node, letter)):
                break
        return []
