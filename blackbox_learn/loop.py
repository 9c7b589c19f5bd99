"""The one learning loop: form a hypothesis, look for a counterexample, refine."""

import time
from collections.abc import Callable, Iterable
from typing import Final

from blackbox_learn.errors import UsageError
from blackbox_learn.events import Stop
from blackbox_learn.learners.base import Learner
from blackbox_learn.models import MISSING, NFA, Machine, Model, Provenance
from blackbox_learn.oracles.budget import LimitReached
from blackbox_learn.oracles.equivalence import EquivalenceOracle
from blackbox_learn.result import Result
from blackbox_learn.traces import UNKNOWN, Letters, Symbol, show, show_word
from blackbox_learn.tree import ROOT

Teacher = Callable[[Model], Iterable[Symbol] | None]

MAX_LEARNED_STATES: Final = 100_000


class Loop:
    def __init__(
        self,
        tester: EquivalenceOracle,
        algorithm: str,
        make_learner: Callable[[], Learner],
        teacher: Teacher | None,
        on_hypothesis: Callable[[Model], bool | None] | None,
        max_states: int | None,
    ) -> None:
        self.tester = tester
        self.oracle = tester.oracle
        self.budget = tester.budget
        self.algorithm = algorithm
        self.make_learner = make_learner
        self.teacher = teacher
        self.on_hypothesis = on_hypothesis
        self.max_states = max_states or MAX_LEARNED_STATES
        self.learner = make_learner()
        self.latest: Model | None = None
        self.rounds = 0
        self.oracle.before_run = self._check_limits
        self.budget.states = lambda: len(self.learner.access)

    def run(self) -> Result:
        try:
            return self._result(self._learn())
        except LimitReached as limit:
            return self._result(limit.stop, limit.detail)
        except KeyboardInterrupt:
            return self._result(Stop.INTERRUPTED)

    def _learn(self) -> Stop:
        counterexample = None
        while True:
            self.latest = hypothesis = self._consistent_hypothesis(counterexample)
            self.rounds += 1
            if self.on_hypothesis and self.on_hypothesis(hypothesis) is True:
                return Stop.ACCEPTED
            counterexample = self.tester.counterexample(hypothesis)
            if counterexample is None and self.teacher:
                counterexample = self._ask_teacher(self.teacher, hypothesis)
            if counterexample is None:
                return Stop.NO_COUNTEREXAMPLE if self.teacher else Stop.TESTS_PASSED
            self.tester.passed.clear()

    def _consistent_hypothesis(self, counterexample: Letters | None) -> Model:
        """Refine until the hypothesis agrees with everything that was observed."""
        self.budget.activity, self.budget.done = "learning", None
        while True:
            if counterexample is not None:
                self.learner.refine(counterexample)
            hypothesis = self.learner.hypothesis()
            self._check_limits()
            if counterexample is None or not self.oracle.contradicts(hypothesis, counterexample):
                counterexample = self.oracle.disagreement(hypothesis)
                if counterexample is None:
                    return hypothesis

    def _ask_teacher(self, teacher: Teacher, hypothesis: Model) -> Letters | None:
        answer = teacher(hypothesis)
        if answer is None:
            return None
        word = self.oracle.inputs.encode(answer)
        found = self.oracle.test(word, hypothesis)
        # A system that labels whole words shows a difference in the middle only when asked there.
        for length in range(len(word) if self.oracle.whole_words else 0):
            if found is None:
                found = self.oracle.test(word[:length], hypothesis)
        if found is None:
            raise UsageError(
                f"The equivalence function gave {show_word(self.oracle.inputs.decode(word))} as a "
                "counterexample, but the system answers it as the hypothesis does. Check that the "
                "function compares with this system, and that reset() restores all of its state."
            )
        self.tester.counterexamples.append(found)
        return found

    def _check_limits(self) -> None:
        self.budget.check()
        if len(self.learner.access) > self.max_states:
            raise LimitReached(Stop.STATE_LIMIT)

    def _best_so_far(self) -> Model:
        draft = self.learner.draft(self.max_states)
        if self.latest and not (draft and len(draft.states) > len(self.latest.states)):
            return self.latest
        if draft:
            return draft
        kind, tree = self.learner.kind, self.oracle.tree
        if not issubclass(kind, Machine):
            return NFA.from_tables(tree.inputs, [], [], [])
        greeting = tree.outputs.symbols[tree.output[ROOT]]
        if greeting is UNKNOWN:
            greeting = False if kind.acceptor else None
        nothing = [[MISSING] * len(tree.inputs)]
        return kind.from_tables(tree.inputs, [], nothing, nothing, greeting=greeting)

    def _result(self, stop: Stop, detail: str = "") -> Result:
        model = self._best_so_far() if stop.cut_short or not self.latest else self.latest
        passed = tuple(self.tester.passed)
        proofs = [stage.extra_states for stage in passed if stage.extra_states is not None]
        extra_states = max(proofs, default=None)
        provenance = Provenance(
            algorithm=self.algorithm,
            seed=self.tester.seed,
            stop=stop.value,
            partial=stop.cut_short,
            effort=self.tester.effort,
            extra_states=extra_states,
            counterexamples=tuple(map(model.inputs.decode, self.tester.counterexamples)),
        )
        notes = [detail, *self.tester.notes, _one_reply_note(model)]
        return Result(
            model=model.with_provenance(provenance),
            resets=self.budget.resets,
            steps=self.budget.steps,
            seconds=time.monotonic() - self.budget.started,
            algorithm=self.algorithm,
            stop=stop,
            rounds=self.rounds,
            passed=passed,
            extra_states=extra_states,
            notes=tuple(filter(None, notes)),
            learner=self.learner,
        )


def _one_reply_note(model: Model) -> str:
    if len(model.states) > 2:
        return ""
    replies = {show(transition.output) for transition in model.transitions()}
    if len(replies) != 1:
        return ""
    return (
        f"Every input got the same reply, {replies.pop()}, so the set-up is probably wrong. "
        "Check that the system understands the inputs."
    )
