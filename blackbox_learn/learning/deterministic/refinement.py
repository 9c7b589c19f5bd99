"""Drives an algorithm until its hypothesis agrees with the whole tree, within limits on size."""

from collections.abc import Callable
from itertools import chain
from typing import Final

from blackbox_learn.core.events import Stop
from blackbox_learn.core.limits import LimitReached, RunContext
from blackbox_learn.core.symbols import UNKNOWN, Letters
from blackbox_learn.core.traces import Trace
from blackbox_learn.learning.deterministic.confirmation import Confirmation
from blackbox_learn.learning.deterministic.consistency import disagreements
from blackbox_learn.learning.deterministic.growth import GrowthDetector
from blackbox_learn.learning.deterministic.languages.length_limit import LengthLimit
from blackbox_learn.learning.deterministic.learners.base import Learner
from blackbox_learn.learning.deterministic.learners.baseline import Baseline
from blackbox_learn.learning.deterministic.membership import MembershipOracle
from blackbox_learn.learning.family import Task
from blackbox_learn.models import MISSING, NFA, DeterministicModel, Machine
from blackbox_learn.models.length_limits import LEAST_LIMIT
from blackbox_learn.models.tree import ROOT

MAX_LEARNED_STATES: Final = 100_000


class Refinement:
    def __init__(
        self,
        task: Task,
        run: RunContext,
        kind: type[DeterministicModel],
        make: Callable[[MembershipOracle, type[DeterministicModel]], Learner],
        baseline: Baseline | None,
    ) -> None:
        self.oracle = MembershipOracle(
            run.system,
            task.inputs,
            kind.acceptor,
            context=run,
            rules=task.rules,
            reset_cost=task.reset_cost,
            before_query=self._watch,
        )
        self._run = run
        self._make: Callable[[], Learner] = lambda: make(self.oracle, kind)
        self._baseline = baseline
        self._max_states = task.max_states or MAX_LEARNED_STATES
        # A user who sets a limit on states expects a large model.
        self._growth = None if task.max_states else GrowthDetector(self.oracle, kind.state_outputs)
        # The user's own equivalence function speaks for the answers too.
        sampled = self.oracle.final_output_only and not callable(task.equivalence)
        self._confirmation = Confirmation(self.oracle) if sampled else None
        self._acceptor = kind.acceptor and not callable(task.equivalence)
        self._latest: DeterministicModel | None = None
        self.start_again()

    def start_again(self) -> None:
        """A new algorithm finds most of its answers in the tree."""
        self.algorithm = self._make()
        self._limit = LengthLimit(self.oracle, self._max_states)
        self._started = False
        self._counterexample: Letters | None = None

    def refine(self, counterexample: Trace) -> bool:
        self._counterexample = self.oracle.inputs.encode(counterexample.inputs)
        return True

    def hypothesis(self) -> DeterministicModel:
        algorithm, oracle = self.algorithm, self.oracle
        if self._baseline and not self._started:
            algorithm.start_from(self._baseline)
        counterexample, self._counterexample, self._started = self._counterexample, None, True
        if counterexample is not None:
            self._refine(counterexample)
        while True:
            hypothesis = self._limit.applied(algorithm.hypothesis())
            oracle.check_limits()
            self._watch()
            if counterexample is not None and oracle.contradicts(hypothesis, counterexample):
                self._refine(counterexample)
                continue
            observed = disagreements(oracle.tree, hypothesis)
            if self._confirmation:
                observed = map(self._confirmation.earlier_answer, observed)
            if (counterexample := next(observed, None)) is None:
                self._latest = hypothesis
                return hypothesis
            if self._acceptor and len(counterexample) > LEAST_LIMIT:
                self._refine(counterexample)
            else:
                later = filter(self._limit.allows, observed)
                algorithm.refine_all(chain([counterexample], later))

    def _refine(self, counterexample: Letters) -> None:
        word = self._limit.explain(counterexample) if self._acceptor else counterexample
        if word is not None:
            if self._acceptor and self._growth and self._limit.unlimited:
                self._growth.examine(self._limit.unlimited, word, self._limit.counted)
            self.algorithm.refine(word)

    def _watch(self) -> None:
        access = self.algorithm.access
        self._run.states = len(access)
        if len(access) > self._max_states:
            raise LimitReached(Stop.STATE_LIMIT)
        if self._confirmation:
            self._confirmation.sample()
        if self._growth and len(access) >= self._growth.next_look:
            self._growth.look(access)

    def best_so_far(self) -> DeterministicModel:
        draft = self.algorithm.draft(self._max_states)
        if self._latest and not (draft and len(draft.states) > len(self._latest.states)):
            return self._latest
        if draft:
            return draft
        kind, tree = self.algorithm.kind, self.oracle.tree
        if not issubclass(kind, Machine):
            return NFA.from_tables(tree.inputs, [], [], [])
        greeting = tree.outputs.symbols[tree.output[ROOT]]
        if greeting is UNKNOWN:
            greeting = False if kind.acceptor else None
        nothing = [[MISSING] * len(tree.inputs)]
        return kind.from_tables(tree.inputs, [], nothing, nothing, greeting=greeting)
