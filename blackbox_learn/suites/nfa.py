"""The tests that `learn` runs on an NFA when the user names none. They never need its DFA."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Final

from blackbox_learn.errors import LimitError
from blackbox_learn.models import DFA, NFA
from blackbox_learn.models.nfa import MAX_SUBSETS
from blackbox_learn.suites.base import Round, Stage, Suite, require_at_least
from blackbox_learn.suites.default import DefaultTests
from blackbox_learn.suites.nfa_walks import NFAWalks

# The subset automaton is small up to this many states, or this many for each state of the NFA.
SMALL_SUBSETS: Final = 1_000
SMALL_SUBSETS_PER_STATE: Final = 20


class NFATests(Suite):
    """`NFAWalks`, then the tests for a DFA if the subset automaton is small or a bound is asked."""

    def __init__(self, extra_states: int | None = None) -> None:
        require_at_least(0, extra_states=extra_states or 0)
        self.extra_states = extra_states

    def stages(self, round: Round) -> Iterator[Stage]:
        # Endless testing takes both kinds in turn, so that neither keeps the other waiting.
        efforts = (2.0**n for n in count()) if math.isinf(round.effort) else [round.effort]
        for turn, effort in enumerate(efforts):
            yield from NFAWalks().stages(replace(round, effort=effort))
            if not turn:
                dfa = self._as_dfa(round)
            if dfa:
                deterministic = replace(round, hypothesis=dfa, effort=effort)
                yield from DefaultTests(self.extra_states).stages(deterministic)

    def _as_dfa(self, round: Round) -> DFA | None:
        nfa = NFA.of(round.hypothesis)
        small = max(SMALL_SUBSETS, SMALL_SUBSETS_PER_STATE * len(nfa.states))
        limit = small if self.extra_states is None else MAX_SUBSETS
        try:
            dfa = nfa.determinise(limit).minimise()
        except LimitError:
            round.notes.append(
                f"The NFA was tested by walks alone: its subset automaton has over {limit:,} "
                "states, too many for a complete suite."
            )
            return None
        round.notes.append(
            f"The NFA was tested by walks, and as its minimal DFA, of size {len(dfa.states):,}. "
            "Extra states count from that size."
        )
        return dfa
