"""The tests that `learn` runs on an NFA when the user names none. They never need its DFA.

A test joins a prefix, a middle and a suffix. Prefixes lead to different sets of states, and
suffixes are accepted from different sets of states, so together they try the NFA in many ways with
few words. Lengths have a long tail: a language with no short word would otherwise pass for empty.
Where the subset automaton turns out to be small, the tests for deterministic machines follow.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, count
from random import Random
from typing import Final

from blackbox_learn.errors import LimitError
from blackbox_learn.models import NFA
from blackbox_learn.models.nfa import MAX_SUBSETS, union
from blackbox_learn.suites.base import Round, Stage, Suite, require_at_least
from blackbox_learn.suites.default import DefaultTests
from blackbox_learn.suites.random import geometric, random_letters
from blackbox_learn.traces import Letters

# The subset automaton is small up to this many states, or this many for each state of the NFA.
SMALL_SUBSETS: Final = 1_000
_SUBSETS_PER_STATE: Final = 20

# Testing ends after the most of: a floor, so much for each transition of a table of pairs of
# states, and a multiple of the longest search that did find a counterexample. All count symbols.
_LEAST_SYMBOLS: Final = 20_000
_SYMBOLS_PER_PAIR: Final = 40
_MOST_PARTNERS: Final = 50
_PATIENCE: Final = 4

_LONGEST_MIDDLE: Final = 1_000
_SUFFIXES_DRAWN: Final = 6


class NFAWalks(Suite):
    """Walks guided by the NFA, with long-tailed lengths. `effort` multiplies their number."""

    def stages(self, round: Round) -> Iterator[Stage]:
        nfa = NFA.of(round.hypothesis)
        states = len(nfa.states)
        pairs = states * min(states, _MOST_PARTNERS) * len(nfa.inputs)
        longest_search = max(round.search_costs, default=0)
        symbols = max(_LEAST_SYMBOLS, _SYMBOLS_PER_PAIR * pairs, _PATIENCE * longest_search)
        symbols *= round.effort
        yield Stage("walks guided by the NFA", _Walks(round, nfa).words(symbols), symbols)


class NFATests(Suite):
    """`NFAWalks`, then a complete suite if the subset automaton is small or a bound is asked."""

    def __init__(self, extra_states: int | None = None) -> None:
        require_at_least(0, extra_states=extra_states or 0)
        self.extra_states = extra_states

    def stages(self, round: Round) -> Iterator[Stage]:
        nfa = NFA.of(round.hypothesis)
        small = max(SMALL_SUBSETS, _SUBSETS_PER_STATE * len(nfa.states))
        limit = small if self.extra_states is None else MAX_SUBSETS
        # Endless testing takes both kinds in turn, so that neither keeps the other waiting.
        efforts = (2.0**n for n in count()) if math.isinf(round.effort) else [round.effort]
        note = ""
        for effort in efforts:
            yield from NFAWalks().stages(replace(round, effort=effort))
            if not note:
                try:
                    dfa = nfa.determinise(limit).minimise()
                    note = (
                        f"The NFA was also tested as its minimal DFA, of size {len(dfa.states):,}. "
                        "Extra states count from that."
                    )
                except LimitError:
                    dfa = None
                    note = (
                        f"The NFA was tested by walks alone: its subset automaton has over "
                        f"{limit:,} states, too many for a complete suite."
                    )
                round.notes.append(note)
            if dfa:
                deterministic = replace(round, hypothesis=dfa, effort=effort)
                yield from DefaultTests(self.extra_states).stages(deterministic)


class _Side:
    """Words that grow from one end of the NFA, each with the set of states at its open end."""

    def __init__(self, tables: Sequence[Sequence[int]], start: int, random: Random) -> None:
        self.tables = tables
        self.random = random
        self.letters = range(len(tables))
        most = _SUBSETS_PER_STATE * (len(tables[0]) + 1)
        self.moves = lru_cache(most)(self._moves)
        self.known: list[tuple[int, Letters]] = [(start, ())]
        seen, met = {start}, start
        for states, word in self.known:
            for letter, reached in enumerate(self.moves(states)[0]):
                # Past the limit, only a set with a new state is taken, so every state is in one.
                if reached not in seen and (len(seen) < most or reached & ~met):
                    seen.add(reached)
                    met |= reached
                    self.known.append((reached, (*word, letter)))

    def _moves(self, states: int) -> tuple[list[int], list[float]]:
        """The set after each letter, and running odds that favour a change short of dying out."""
        after = [union(table, states) for table in self.tables]
        dying = 0.1 / max(1, after.count(0))
        odds = (dying if not reached else 0.2 if reached == states else 1 for reached in after)
        return after, list(accumulate(odds))

    def draw(self, steps: int) -> tuple[int, Letters]:
        """A known word, and a walk of so many steps from there."""
        states, word = self.random.choice(self.known)
        walk = []
        for _ in range(steps):
            after, odds = self.moves(states)
            (letter,) = self.random.choices(self.letters, cum_weights=odds)
            states = after[letter]
            walk.append(letter)
        return states, (*word, *walk)


class _Walks:
    def __init__(self, round: Round, nfa: NFA) -> None:
        self.round = round
        self.random = round.random
        self.front = _Side(nfa.successor_bits, nfa.start, round.random)
        self.back = _Side(nfa.predecessor_bits, nfa.accepting_bits, round.random)

    def words(self, symbols: float) -> Iterator[Letters]:
        shapes = [self._joined] * 4 + [self._barely_accepted] * 3 + [self._long]
        shapes += [self._spliced] * 2 * bool(self.round.counterexamples)
        while symbols > 0:
            word = self.random.choice(shapes)()
            symbols -= len(word) + 1
            yield word

    def _prefix(self) -> tuple[int, Letters]:
        return self.front.draw(1 + geometric(self.random, 1.5))

    def _suffix(self) -> Letters:
        return self.back.draw(geometric(self.random, 1.5))[1][::-1]

    def _joined(self) -> Letters:
        return self._prefix()[1] + self._suffix()

    def _barely_accepted(self) -> Letters:
        """A word that few paths accept, so that no right path hides a wrong one."""
        states, prefix = self._prefix()
        suffixes = self.random.choices(self.back.known, k=_SUFFIXES_DRAWN)
        _, suffix = min(suffixes, key=lambda known: (known[0] & states).bit_count() or math.inf)
        return prefix + suffix[::-1]

    def _spliced(self) -> Letters:
        """A part of an earlier counterexample in a new place. Errors tend to lie near others."""
        word = self.random.choice(self.round.counterexamples)
        cut = self.random.randint(0, len(word))
        if self.random.random() < 0.5:
            return self._prefix()[1] + word[cut:]
        return word[:cut] + self._suffix()

    def _long(self) -> Letters:
        """A middle that is a walk, or random inputs, or a few inputs over and over."""
        random = self.random
        length = min(int(12 * random.paretovariate(1.1)) - 11, _LONGEST_MIDDLE)
        shape = random.randrange(3)
        if shape == 0:
            return self.front.draw(length)[1] + self._suffix()
        piece = random_letters(self.round, length if shape == 1 else 1 + geometric(random, 1))
        return (
            self.front.draw(0)[1] + (piece * (length // len(piece) + 1))[:length] + self._suffix()
        )
