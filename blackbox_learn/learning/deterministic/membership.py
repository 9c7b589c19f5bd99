"""Answers queries from the observation tree, and asks the system only for what that lacks.

Any call that reaches the system may raise ObservationRetracted, after which earlier nodes are void.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from blackbox_learn.core.limits import RunContext
from blackbox_learn.core.symbols import UNKNOWN, Alphabet, Letters, Word
from blackbox_learn.core.system import System
from blackbox_learn.core.traces import Decision, Query, Start
from blackbox_learn.errors import StallError
from blackbox_learn.learning.deterministic.noise import NoisePolicy
from blackbox_learn.learning.deterministic.observations import Observations
from blackbox_learn.learning.deterministic.readers import likely_readers
from blackbox_learn.learning.deterministic.runner import Runner
from blackbox_learn.models import DeterministicModel
from blackbox_learn.models.tree import ROOT

# A learner may go round this often with no query, and so often again for each node of the tree.
_IDLE_ROUNDS, _IDLE_ROUNDS_PER_NODE = 10_000, 20


class MembershipOracle:
    """`before_query` is called before each new query. It may raise, or ask queries of its own."""

    def __init__(
        self,
        system: System,
        inputs: Alphabet,
        acceptor: bool = False,
        *,
        context: RunContext | None = None,
        rules: Sequence[Any] = (),
        reset_cost: float = 1.0,
        before_query: Callable[[], None] = lambda: None,
    ) -> None:
        self.system = system
        self.context = context or RunContext(system)
        self.inputs = inputs
        self.reset_cost = reset_cost
        self.final_output_only = system.traits.final_output_only
        self.observations = Observations(inputs, acceptor)
        self.tree = self.observations.tree
        self.aftermath = self.observations.aftermath
        self.runner = Runner(self.context, self.observations)
        self.noise = NoisePolicy(self.runner, self.final_output_only, rules)
        # Runs of whole words never overlap. These are the nodes that only one such run has shown:
        # those that a learner has asked for, and those that only a test has needed so far.
        self.asked_once: list[int] = []
        self._tested_once: set[int] = set()
        # The latest word that was tested, and the hypothesis that it was held against.
        self.latest_test: Letters | None = None
        self._hypothesis: DeterministicModel | None = None
        self._before_query = before_query
        self._idle = 0, 0
        self._readers = [] if self.final_output_only else likely_readers(inputs)

    @property
    def spent(self) -> int:
        """Resets plus steps, as one worker with no journal would have spent them."""
        return self.runner.spent

    @property
    def position(self) -> Letters | None:
        """The word of the run that the system is still in. Extending it needs no reset."""
        return self.runner.position

    def check_limits(self) -> None:
        """A learner calls this in each round of a loop that may not ask anything."""
        self.context.check()
        size, rounds = self._idle
        self._idle = (size, rounds + 1) if size == len(self.tree) else (len(self.tree), 0)
        if self._idle[1] > _IDLE_ROUNDS + _IDLE_ROUNDS_PER_NODE * size:
            raise StallError

    def ask(self, word: Letters, start: int = ROOT) -> int:
        """The node that the word leads to from `start`, with its output known."""
        tree = self.tree
        node = tree.find(word, start)
        if node in self._tested_once:
            self._tested_once.remove(node)
            self.asked_once.append(node)
        return node if tree.output[node] else self._reach(tree.word(start) + word)[-1]

    def outputs(self, word: Letters, start: int) -> tuple[int, ...]:
        """The codes at `start` and along the word, from a system that shows every output."""
        tree, output = self.tree, self.tree.output
        path = tree.path(word, start)
        if len(path) <= len(word) or not output[path[-1]]:
            path = self._reach(tree.word(start) + word)[-len(word) - 1 :]
        return tuple([output[node] for node in path])

    def output(self, word: Letters, start: int = ROOT) -> int:
        """The code of the word's last output."""
        return self.tree.output[self.ask(word, start)]

    def accepts(self, word: Letters, start: int = ROOT) -> bool:
        return self.tree.outputs.symbols[self.output(word, start)] is True

    def ask_adaptively(self, word: Letters, then: Decision) -> int:
        """Run the word and then the decision tree, and return the last node."""
        return self._observe(word, then=then)[-1]

    def prefetch(
        self, words: Iterable[Letters], hypothesis: DeterministicModel | None = None
    ) -> None:
        """Let idle workers start on words that will probably be asked, or tested, next."""
        if self.system.lookahead:
            find, output = self.tree.find, self.tree.output
            queries = [
                Query(self.inputs.decode(word), self._sent(self._expect(word, hypothesis)))
                for word in words
                if not output[find(word)]
            ]
            self.system.prefetch(queries)

    def test(self, word: Letters, hypothesis: DeterministicModel) -> Letters | None:
        """The prefix of the word on which a hypothesis that agrees with the tree goes wrong."""
        tree = self.tree
        self.latest_test, self._hypothesis = word, hypothesis
        while not tree.output[tree.find(word)]:
            expected = self._expect(word, hypothesis)
            if expected[-1] is UNKNOWN:
                word = word[: expected.index(UNKNOWN) - 1]
                continue
            path = self._observe(word, expected)
            if self.final_output_only:
                self._tested_once.add(path[-1])
                last = tree.outputs.symbols[tree.output[path[-1]]]
                if len(path) == len(expected) and last is expected[-1]:
                    break
            seen = [tree.output[node] for node in path]
            predicted = tree.outputs.codes(expected)
            if seen == predicted:
                break
            for length, (code, guess) in enumerate(zip(seen, predicted, strict=False)):
                if code and code != guess:
                    return word[:length]
        return None

    def recheck(
        self, node: int, times: int = 1, patient: Collection[int] = (), start: Start = Start.RESET
    ) -> None:
        """Run the node's word again, and put any difference from the tree to the vote."""
        word, tree = self.tree.word(node), self.tree
        self._tested_once.discard(node)
        # The reader of replies waits for what is expected, and for nothing else.
        expected = tree.trace(node).outputs if self.observations.unsure else ()
        # The run stops where the system's first one did.
        if ends := self.observations.ends:
            word = word[: next((n for n, step in enumerate(tree.path(word)) if step in ends), None)]
            expected = expected[: len(word) + 1]
        runs = [self.runner.run_again(word, expected, patient, start) for _ in range(times)]
        if (
            times > 1
            or runs[0].letters != word
            or not self.noise.accept(runs[0], runs[0].trace.outputs)
        ):
            self.noise.settle(word, runs, patient=patient)
            self.noise.look(self._hypothesis)

    def doubt(self, node: int) -> None:
        """Have a second run pass the node, if only one has. It goes an input further if it can."""
        tree = self.tree
        if tree.runs_through(node, self.aftermath) < 2 and not self.final_output_only:
            while tree.first_child[node]:
                node = tree.first_child[node]
            if self.aftermath[tree.output[node]]:
                self.recheck(node)
            else:
                self.runner.position = None
                self._observe((*tree.word(node), 0))

    def contradicts(self, hypothesis: DeterministicModel, word: Letters) -> bool:
        """Whether the system's last output for the word differs from the hypothesis's."""
        return self.output(word) != self.tree.outputs.code(hypothesis.predict(word)[-1])

    def _reach(self, word: Letters) -> list[int]:
        # A run that the system ends early is short, but then the rest of the word follows from it.
        while len(path := self._observe(word)) <= len(word):
            pass
        if self.final_output_only and not self.noise.dissents:
            self.asked_once.append(path[-1])
        return path

    def _expect(self, word: Letters, hypothesis: DeterministicModel | None) -> Word:
        return tuple(hypothesis.predict(word)) if hypothesis else ()

    def _sent(self, expected: Word) -> Word:
        """A noisy system is told no prediction, or each glitch would cut a run short."""
        return () if self.noise.dissents and not self.observations.unsure else expected

    def _read_first(self) -> None:
        readers, self._readers = self._readers, []
        for letter in readers:
            self.ask((letter,))
        self.runner.position = None

    def _observe(
        self, word: Letters, expected: Word = (), then: Decision | None = None
    ) -> list[int]:
        """Get the query's answer into the tree, and return the nodes along it."""
        if self._readers:
            self._read_first()
        self._before_query()
        if self.observations.ends and (path := self.observations.after_the_end(word, then)):
            return path
        run = self.runner.run(word, self._sent(expected), then)
        if path := self.noise.accept(run, expected):
            self.runner.position = None if self.final_output_only else run.letters
            return path
        word = max(word, run.letters, key=len)
        path = self.noise.settle(word, [run], self.tree.outputs.codes(expected))
        self.noise.look(self._hypothesis)
        return path
