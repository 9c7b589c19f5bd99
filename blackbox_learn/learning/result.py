"""What a learning run established, and what it did not."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from blackbox_learn.core.events import Stop
from blackbox_learn.core.symbols import pluralise
from blackbox_learn.learning.family import Passed
from blackbox_learn.models import Provenance

if TYPE_CHECKING:
    from blackbox_learn.rules.results import Verification

_ENDINGS: dict[str, str] = {
    Stop.TESTS_PASSED: "No test found a difference between the model and the system.",
    Stop.NO_COUNTEREXAMPLE: "The equivalence function gave no further counterexample.",
    Stop.ACCEPTED: "on_hypothesis accepted the model before it was tested.",
    Stop.BUDGET: "The budget ended the tests, and none had found a difference.",
    Stop.NO_ACCEPTED_WORD: "No accepted word was found.",
    Stop.TIME_LIMIT: "The time limit ended the run.",
    Stop.STEP_LIMIT: "The limit on steps ended the run.",
    Stop.STATE_LIMIT: "The system has more states than the limit allows.",
    Stop.ENDLESS_GROWTH: "The model kept growing, so the run was ended.",
    Stop.TRAPPED: "The system went where it cannot return from.",
    Stop.INTERRUPTED: "The run was interrupted.",
}
KIND_NAMES = {"mealy": "Mealy machine", "moore": "Moore machine", "dfa": "DFA", "nfa": "NFA"}


def bound_on_states(extra_states: int) -> str:
    more = f"at most {pluralise(extra_states, 'state')} more" if extra_states else "no more states"
    return f"{more} than the model"


def established(how: Provenance) -> list[str]:
    """How the run ended, and what that does and does not show."""
    ending = _ENDINGS.get(how.stop, f"The run ended with {how.stop!r}.")
    assumed = [f"Assumed: {sentence}" for sentence in how.assumptions]
    if how.partial:
        claims = ["Not established: the model may lack states and have wrong transitions."]
    elif how.extra_states is not None:
        claims = [
            "Established: the model is right if the system is deterministic and has "
            f"{bound_on_states(how.extra_states)}.",
            "Not established: that the system has no more states than that.",
        ]
    elif how.stop == Stop.BUDGET:
        claims = [
            "Established: every transition of the model was taken, and gave its output.",
            "Not established: where the transitions lead, since no proof fitted into the budget.",
        ]
    else:
        claims = ["Not established: no complete suite was run, so no bound is proved."]
    return [ending, *claims, *assumed]


@dataclass(frozen=True)
class Result:
    # Its class is the kind's, such as Mealy.
    model: Any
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
    learner: Any = field(repr=False, compare=False)
    # The verdicts of the rules on a finished model, if there are rules.
    rules: "Verification | None" = None
    # Why the model shows only a wall, if it does. The command and pytest then fail.
    wall: str = ""

    @property
    def partial(self) -> bool:
        return self.stop.cut_short

    def summary(self) -> str:
        size = len(self.model.states)
        name = KIND_NAMES.get(self.model.kind, f"{self.model.kind} Mealy machine")
        assert self.model.provenance
        ending, *claims = established(self.model.provenance)
        lines = [
            f"{'Partial' if self.partial else 'Learned'} {name}: "
            f"{pluralise(size, 'state')}, {pluralise(len(self.model.inputs), 'input')} "
            f"({pluralise(self.resets, 'reset')}, {pluralise(self.steps, 'step')}, "
            f"{self.seconds:.1f} s).",
            ending,
            *(
                f"  passed: {stage.name} ({pluralise(stage.tests, 'test')})"
                for stage in self.passed
            ),
        ]
        rules = [] if self.rules is None else [str(self.rules)]
        return "\n".join([*lines, *claims, *self.notes, *rules])

    def __str__(self) -> str:
        return self.summary()
