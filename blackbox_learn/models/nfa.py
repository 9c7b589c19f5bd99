"""Nondeterministic automata. The deterministic view holds a set of states as the bits of an int."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Final, Self

from blackbox_learn.core.symbols import Codebook, Letters, Symbol
from blackbox_learn.errors import LimitError, UsageError
from blackbox_learn.models.deterministic import DeterministicModel, Transition, alphabet_of
from blackbox_learn.models.graph import MISSING, explore
from blackbox_learn.models.machines import DFA

MAX_SUBSETS: Final = 200_000
# Sets as bits take memory that is quadratic in the number of states.
MAX_CONVERTED_STATES: Final = 20_000
_MOVES_REMEMBERED: Final = 20_000


def bits_of(states: Iterable[int]) -> int:
    """Distinct states as a set of bits."""
    return sum(1 << state for state in states)


def union(sets: Sequence[int], chosen: int) -> int:
    """The union of the sets whose positions are the bits of `chosen`."""
    united = 0
    while chosen:
        highest = chosen.bit_length() - 1
        united |= sets[highest]
        chosen ^= 1 << highest
    return united


@dataclass(frozen=True, repr=False)
class NFA(DeterministicModel):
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
        *,
        keep_unreachable: bool = False,
    ) -> Self:
        """The reachable part, numbered breadth-first. Ties keep the order of the given numbers."""
        walk = explore(sorted(initial), lambda state: chain.from_iterable(map(sorted, next[state])))
        numbers = {state: number for number, (state, _) in enumerate(walk)}
        for state in range(len(next) if keep_unreachable else 0):
            numbers.setdefault(state, len(numbers))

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

    @classmethod
    def of(cls, model: DeterministicModel) -> "NFA":
        """A DFA or an NFA, as an NFA."""
        if isinstance(model, NFA):
            return model
        if not isinstance(model, DFA):
            raise UsageError(
                f"{model!r} has no language. Pass a DFA or an NFA: learn one with kind='dfa' or "
                "kind='nfa', or build one with from_regex()."
            )
        if len(model.states) > MAX_CONVERTED_STATES:
            raise LimitError(
                f"The DFA has more than the limit of {MAX_CONVERTED_STATES:,} states for this "
                "construction. Minimise it, or work with a smaller model."
            )
        next = [[() if target == MISSING else (target,) for target in row] for row in model.next]
        return cls.from_tables(model.inputs, next, [0], model.accepting)

    def in_canonical_order(self) -> Self:
        """Numbered by shape alone, provided that no two states have the same language.

        States are coloured by their successors' colours until that tells no more of them apart.
        """
        colours, count = [int(state not in self.accepting) for state in self.states], 0
        while count < (count := len(set(colours))) < len(colours):
            shapes = [
                (colour, *(tuple(sorted([colours[t] for t in targets])) for targets in row))
                for colour, row in zip(colours, self.next, strict=True)
            ]
            ranks = {shape: rank for rank, shape in enumerate(sorted(set(shapes)))}
            colours = [ranks[shape] for shape in shapes]
        order = sorted(self.states, key=colours.__getitem__)
        places = {state: place for place, state in enumerate(order)}
        return self.from_tables(
            self.inputs,
            [[[places[t] for t in targets] for targets in self.next[state]] for state in order],
            [places[state] for state in self.initial],
            [places[state] for state in self.accepting],
        )

    @cached_property
    def successor_bits(self) -> tuple[tuple[int, ...], ...]:
        """For each letter, the successors of each state."""
        letters = range(len(self.inputs))
        return tuple(tuple(bits_of(row[letter]) for row in self.next) for letter in letters)

    @cached_property
    def predecessor_bits(self) -> tuple[tuple[int, ...], ...]:
        """For each letter, the predecessors of each state."""
        sources = [[0] * len(self.next) for _ in self.inputs]
        for state, row in enumerate(self.next):
            for into, targets in zip(sources, row, strict=True):
                for target in targets:
                    into[target] |= 1 << state
        return tuple(map(tuple, sources))

    @cached_property
    def accepting_bits(self) -> int:
        return bits_of(self.accepting)

    @property
    def states(self) -> range:
        return range(len(self.next))

    @property
    def initial_states(self) -> tuple[int, ...]:
        return self.initial

    @cached_property
    def start(self) -> int:
        return bits_of(self.initial)

    @property
    def greeting(self) -> bool:
        return bool(self.start & self.accepting_bits)

    @cached_property
    def _moves(self) -> list[dict[int, tuple[int, bool]]]:
        """For each letter, the part of the subset automaton that runs have lately been through."""
        return [{} for _ in self.inputs]

    def move(self, state: int, letter: int) -> tuple[int, bool]:
        known = self._moves[letter]
        move = known.get(state)
        if move is None:
            if len(known) > _MOVES_REMEMBERED:
                known.clear()
            reached = union(self.successor_bits[letter], state)
            move = known[state] = reached, bool(reached & self.accepting_bits)
        return move

    def predict(self, letters: Iterable[int]) -> list[Symbol]:
        state, outputs, moves = self.start, [self.greeting], self._moves
        for letter in letters:
            state, output = moves[letter].get(state) or self.move(state, letter)
            outputs.append(output)
        return outputs

    def sets_before(self, letters: Letters) -> list[int]:
        """For each cut of the word, from 0 to its length, the states that accept the rest."""
        sets = [self.accepting_bits]
        for letter in reversed(letters):
            sets.append(union(self.predecessor_bits[letter], sets[-1]))
        return sets[::-1]

    def label(self, state: int) -> bool:
        return state in self.accepting

    def transitions(self) -> Iterator[Transition]:
        for state, row in enumerate(self.next):
            for symbol, targets in zip(self.inputs, row, strict=True):
                for target in targets:
                    yield Transition(state, symbol, target in self.accepting, target)

    def determinise(self, limit: int = MAX_SUBSETS) -> DFA:
        """The subset automaton. Raises LimitError once it has more than `limit` states."""
        tables = self.successor_bits
        walk = explore([self.start], lambda bits: [union(table, bits) for table in tables], limit)
        try:
            subsets, rows = zip(*walk, strict=True)
        except LimitError:
            raise LimitError(
                f"This needs the NFA as a DFA, which has more than the limit of {limit:,} states. "
                "Keep it an NFA: the default tests, random walks and random words take one as it "
                "is, and so do the JSON and DOT formats."
            ) from None
        labels = [int(bool(subset & self.accepting_bits)) for subset in subsets]
        output = [[labels[target] for target in row] for row in rows]
        return DFA.from_tables(self.inputs, (False, True), rows, output, greeting=self.greeting)

    def minimise(self) -> DFA:
        return self.determinise().minimise()
