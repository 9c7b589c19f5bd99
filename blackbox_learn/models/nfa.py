"""Nondeterministic automata. The deterministic view holds a set of states as the bits of an int."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Final, Self

from blackbox_learn.models.base import Model, Transition, alphabet_of
from blackbox_learn.models.graph import explore, members
from blackbox_learn.models.machines import DFA
from blackbox_learn.traces import Codebook, Symbol

MAX_SUBSETS: Final = 200_000


def _bits(states: Iterable[int]) -> int:
    return sum(1 << state for state in states)


@dataclass(frozen=True, repr=False)
class NFA(Model):
    """Letter `a` in state `q` leads to every state in `next[q][a]`."""

    kind = "nfa"
    acceptor = True

    initial: tuple[int, ...]
    accepting: frozenset[int]
    next: tuple[tuple[tuple[int, ...], ...], ...]

    @classmethod
    def from_tables(
        cls,
        inputs: Iterable[Symbol],
        next: Sequence[Sequence[Collection[int]]],
        initial: Collection[int],
        accepting: Iterable[int],
    ) -> Self:
        """The reachable part, numbered breadth-first. Ties keep the order of the given numbers."""
        walk = explore(sorted(initial), lambda state: chain.from_iterable(map(sorted, next[state])))
        numbers = {state: number for number, (state, _) in enumerate(walk)}

        def renumbered(states: Iterable[int]) -> tuple[int, ...]:
            return tuple(sorted({numbers[state] for state in states if state in numbers}))

        rows = tuple(tuple(map(renumbered, next[state])) for state in numbers)
        alphabet = alphabet_of(inputs, ())
        return cls(alphabet, renumbered(initial), frozenset(renumbered(accepting)), rows)

    @classmethod
    def from_transitions(
        cls,
        transitions: Iterable[tuple[Hashable, Symbol, Hashable]],
        initial: Iterable[Hashable],
        accepting: Collection[Hashable],
        *,
        inputs: Iterable[Symbol] | None = None,
    ) -> Self:
        """From (source, input, target). States that cannot be reached are dropped."""
        edges = list(transitions)
        alphabet = alphabet_of(inputs, (edge[1] for edge in edges))
        names = Codebook()
        ordered = sorted(initial, key=repr) if isinstance(initial, set | frozenset) else initial
        starts = [names.code(state) for state in ordered]
        coded = [
            (names.code(source), alphabet.position(symbol), names.code(target))
            for source, symbol, target in edges
        ]
        final = [names.code(state) for state in accepting]
        next: list[list[set[int]]] = [[set() for _ in alphabet] for _ in names.symbols]
        for state, letter, target in coded:
            next[state][letter].add(target)
        return cls.from_tables(alphabet, next, starts, final)

    @cached_property
    def successor_bits(self) -> tuple[tuple[int, ...], ...]:
        """For each letter, the successors of each state."""
        letters = range(len(self.inputs))
        return tuple(tuple(_bits(row[letter]) for row in self.next) for letter in letters)

    @cached_property
    def accepting_bits(self) -> int:
        return _bits(self.accepting)

    @property
    def states(self) -> range:
        return range(len(self.next))

    @property
    def initial_states(self) -> tuple[int, ...]:
        return self.initial

    @property
    def start(self) -> int:
        return _bits(self.initial)

    @property
    def greeting(self) -> bool:
        return bool(self.start & self.accepting_bits)

    def move(self, state: int, letter: int) -> tuple[int, bool]:
        successors, reached = self.successor_bits[letter], 0
        for member in members(state):
            reached |= successors[member]
        return reached, bool(reached & self.accepting_bits)

    def label(self, state: int) -> bool:
        return state in self.accepting

    def transitions(self) -> Iterator[Transition]:
        for state, row in enumerate(self.next):
            for symbol, targets in zip(self.inputs, row, strict=True):
                for target in targets:
                    yield Transition(state, symbol, target in self.accepting, target)

    def determinise(self, limit: int = MAX_SUBSETS) -> DFA:
        """The subset automaton. Raises LimitError once it has more than `limit` states."""
        letters = range(len(self.inputs))
        walk = explore([self.start], lambda bits: [self.move(bits, a)[0] for a in letters], limit)
        subsets, rows = zip(*walk, strict=True)
        labels = [int(bool(subset & self.accepting_bits)) for subset in subsets]
        output = [[labels[target] for target in row] for row in rows]
        return DFA.from_tables(self.inputs, (False, True), rows, output, greeting=self.greeting)

    def minimise(self) -> DFA:
        return self.determinise().minimise()
