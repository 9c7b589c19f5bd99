"""The tests that `learn` runs when the user names none, and so the rule for when it stops."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from blackbox_learn.events import Notice
from blackbox_learn.suites.base import Round, Stage, Suite, require_at_least
from blackbox_learn.suites.complete import HSIMethod
from blackbox_learn.suites.guided import GuidedTests

# The largest suite for one extra state that is run unasked, in resets and steps.
MAX_DEFAULT_PROOF: Final = 3_000_000

_PER_ROOT_PAIR, _PER_PAIR = 1000, 2
_TIMES_HARDEST = 6


class DefaultTests(Suite):
    """Guided tests for as long as `patience` says, then a suite that is complete."""

    def __init__(self, extra_states: int | None = None) -> None:
        if extra_states is not None:
            require_at_least(0, extra_states=extra_states)
        self.extra_states = extra_states

    def stages(self, round: Round) -> Iterator[Stage]:
        guided = GuidedTests(patience(round))
        endless = math.isinf(round.effort)
        yield from guided.stages(replace(round, effort=1.0) if endless else round)
        yield from self._proof(round)
        if endless:
            yield from guided.stages(round)

    def _proof(self, round: Round) -> Iterator[Stage]:
        proof = HSIMethod(self.extra_states)
        cost = proof.cost(round)
        if self.extra_states is None and cost > MAX_DEFAULT_PROOF:
            round.notes.append(
                f"The suite for one extra state was left out: its {cost:,.0f} resets and steps are "
                f"past the limit of {MAX_DEFAULT_PROOF:,}. Ask for 1 extra state to run it."
            )
            proof = HSIMethod(0)
        for stage in proof.stages(round):
            if self.extra_states is not None:
                size = len(round.machine.states)
                round.listener(
                    Notice(
                        f"The {stage.name} on {size:,} states takes up to {cost:,.0f} resets "
                        "and steps."
                    )
                )
            yield stage


def patience(round: Round) -> float:
    """How many symbols of guided tests must pass, at an effort of 1.

    It grows with the pairs of transitions, and with the longest search for a counterexample so far:
    a system that hid one state well tends to hide another.
    """
    pairs = len(round.machine.states) * len(round.machine.inputs) ** 2
    by_size = max(_PER_ROOT_PAIR * math.sqrt(pairs), _PER_PAIR * pairs)
    return by_size + _TIMES_HARDEST * max(round.search_costs, default=0)
