"""The usual learner and teacher, run on the anchored system and begun anew with each anchor."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from blackbox_learn.core.limits import RunContext
from blackbox_learn.core.traces import Trace
from blackbox_learn.learning.deterministic import assembly
from blackbox_learn.learning.deterministic.observations import Run
from blackbox_learn.learning.deterministic.resetless.anchor import Anchored
from blackbox_learn.learning.deterministic.resetless.beginning import Beginning
from blackbox_learn.learning.deterministic.resetless.history import History, Step
from blackbox_learn.learning.family import Evidence, Task
from blackbox_learn.models import Machine
from blackbox_learn.suites import Stage, Suite, SuiteContext

# About what a walk back to the anchor costs, in steps.
_WALK_BACK = 30.0


class ResetlessLearner:
    """It is its own teacher, since a new anchor replaces both."""

    def __init__(self, task: Task, run: RunContext) -> None:
        self._history = History(run, task.inputs)
        self._system = Anchored(self._history, task.seed, self._draft, self._observe)
        self._run = run.through(self._system)
        tests = [
            _Seen(self._system),
            *assembly.suites(replace(task, rules=(), hints=()), self._system.traits),
            _Seen(self._system),
        ]
        self._task = replace(
            task, reset_cost=_WALK_BACK, equivalence=tests, baseline=None, rules=(), hints=()
        )
        # The latest hypothesis, which starts in the anchor's state.
        self._anchored: Machine | None = None
        self._beginning = Beginning(0, {0}, {}, [])
        self._rules = task.rules
        self.start_again()

    @property
    def algorithm(self) -> object:
        return self._learner.algorithm

    @property
    def observations(self) -> int:
        return len(self._history.steps) + self._teacher.observations

    def start_again(self) -> None:
        self._learner, self._teacher = assembly.learning(self._task, self._run)
        self._is_learning = True
        for steps in self._system.runs():
            self._observe(steps)

    def _observe(self, steps: Sequence[Step]) -> None:
        """A walk back is evidence for the learner. During tests it waits for `_Seen`."""
        if self._is_learning:
            observations, trace = self._learner.oracle.observations, self._history.trace(steps)
            letters = tuple(letter for letter, _ in steps)
            observations.record(Run(letters, observations.encode(trace.outputs), trace))

    def _draft(self) -> Machine | None:
        draft = self._learner.best_so_far()
        return draft if isinstance(draft, Machine) else None

    def hypothesis(self) -> Machine:
        self._is_learning = True
        hypothesis = self._learner.hypothesis()
        self._is_learning = False
        assert isinstance(hypothesis, Machine)
        self._anchored = hypothesis
        return self._from_the_start(hypothesis)

    def refine(self, counterexample: Trace) -> bool:
        return self._learner.refine(counterexample)

    def best_so_far(self) -> Machine:
        draft = self._draft()
        assert draft
        return self._from_the_start(draft)

    def counterexample(self, hypothesis: Machine) -> Trace | None:
        assert self._anchored
        found = self._teacher.counterexample(self._anchored)
        if found is None:
            self._beginning.require_harmless(self._anchored, self._history, self._rules)
        return found

    @property
    def _anchored_at(self) -> int:
        return next(iter(self._system.starts), 0)

    def _from_the_start(self, machine: Machine) -> Machine:
        """The machine, starting in the earliest state of the run that it explains."""
        self._beginning = Beginning.of(machine, self._history, self._anchored_at)
        tables = machine.outputs, machine.next, machine.output
        return machine.from_tables(machine.inputs, *tables, initial=min(self._beginning.states))

    def evidence(self) -> Evidence:
        evidence, beginning, history = self._teacher.evidence(), self._beginning, self._history
        left_out = (history.up_to(self._anchored_at),) * bool(beginning.position)
        return replace(
            evidence,
            # A proof needs a reset that is certain, and the anchor is only well tested.
            passed=tuple(stage._replace(extra_states=None) for stage in evidence.passed),
            # `check` sends these inputs first, in case the system has been started anew.
            counterexamples=tuple(run.inputs for run in left_out),
            left_out=left_out,
            tests=None,
            notes=beginning.doubt(),
            outvoted=beginning.outvoted(history),
            assumptions=(
                "The system was never reset, so the model holds what it can return to.",
                *beginning.left_out(history),
            ),
        )


class _Seen(Suite):
    """The walks back to the anchor are observations too, and testing them costs nothing."""

    def __init__(self, system: Anchored) -> None:
        self._system = system

    def stages(self, round: SuiteContext) -> Iterator[Stage]:
        runs = sorted(self._system.runs(), key=len)
        yield Stage("the run so far", [tuple(letter for letter, _ in steps) for steps in runs])
