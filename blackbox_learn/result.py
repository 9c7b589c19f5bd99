"""What a learning run established, and what it did not."""

from dataclasses import dataclass, field

from blackbox_learn.events import Stop
from blackbox_learn.learners.base import Learner
from blackbox_learn.models import Model
from blackbox_learn.oracles.equivalence import Passed

_ENDINGS = {
    Stop.TESTS_PASSED: "No test found a difference between the model and the system.",
    Stop.NO_COUNTEREXAMPLE: "The equivalence function gave no further counterexample.",
    Stop.ACCEPTED: "on_hypothesis accepted the model before it was tested.",
    Stop.TIME_LIMIT: "The time limit ended the run.",
    Stop.STEP_LIMIT: "The limit on steps ended the run.",
    Stop.STATE_LIMIT: "The system has more states than the limit allows.",
    Stop.ENDLESS_GROWTH: "The model kept growing, so the run was ended.",
    Stop.INTERRUPTED: "The run was interrupted.",
}
_KIND_NAMES = {"mealy": "Mealy machine", "moore": "Moore machine", "dfa": "DFA", "nfa": "NFA"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class Result:
    model: Model
    # What the system itself saw.
    resets: int
    steps: int
    seconds: float
    algorithm: str
    stop: Stop
    # The hypotheses that were tested, and the stages of testing that the last one passed.
    rounds: int
    passed: tuple[Passed, ...]
    # The model is right unless the system has more than this many further states. None: no proof.
    extra_states: int | None
    notes: tuple[str, ...]
    learner: Learner = field(repr=False, compare=False)

    @property
    def partial(self) -> bool:
        return self.stop.cut_short

    def summary(self) -> str:
        size = len(self.model.states)
        lines = [
            f"{'Partial' if self.partial else 'Learned'} {_KIND_NAMES[self.model.kind]}: "
            f"{counted(size, 'state')}, {counted(len(self.model.inputs), 'input')} "
            f"({counted(self.resets, 'reset')}, {counted(self.steps, 'step')}, "
            f"{self.seconds:.1f} s).",
            _ENDINGS[self.stop],
            *(f"  passed: {stage.name} ({counted(stage.tests, 'test')})" for stage in self.passed),
        ]
        if self.extra_states is not None:
            lines += [
                "Established: the model is right if the system is deterministic and has at most "
                f"{counted(self.extra_states, 'state')} more than the model.",
                "Not established: that the system has no more states than that.",
            ]
        elif self.partial:
            lines.append("Not established: the model may lack states and have wrong transitions.")
        else:
            lines.append("Not established: no complete suite was run, so no bound is proved.")
        return "\n".join([*lines, *self.notes])

    def __str__(self) -> str:
        return self.summary()
