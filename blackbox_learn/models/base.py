"""What every kind of model offers.

Each model has a deterministic view (`start`, `greeting`, `move`), so running, comparing and
determinising are written once. A view state is an int: a state, or for an NFA a set of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from blackbox_learn.errors import LimitError, UsageError
from blackbox_learn.files import PathLike
from blackbox_learn.models.graph import MAX_STATES, AccessWords, explore
from blackbox_learn.traces import Alphabet, Symbol, Trace, Word, same_symbol, show_word

if TYPE_CHECKING:
    import networkx
    import pydot

    from blackbox_learn.models.machines import Machine

# Past this many pairs of subsets, antichains compare NFAs faster than the plain product does.
_SUBSET_PAIRS = 20_000

PairStep = Callable[[tuple[int, int]], Iterable[tuple[int, int]]]


class Transition(NamedTuple):
    """`output` is a Mealy transition's own, and otherwise the label of the target."""

    source: int
    input: Symbol
    output: Symbol
    target: int


@dataclass(frozen=True)
class Provenance:
    """How a model was learned. Equal runs give equal values: no times, ports or live counts."""

    algorithm: str
    seed: int
    # How the run ended: a value of `events.Stop`.
    stop: str
    partial: bool
    effort: float = 1.0
    # The model is right unless the system has more than this many further states. None: no proof.
    extra_states: int | None = None
    counterexamples: tuple[Word, ...] = ()


def _formats() -> ModuleType:
    from blackbox_learn import formats

    return formats


@dataclass(frozen=True, repr=False)
class Model(ABC):
    """A frozen automaton, with its states numbered breadth-first in alphabet order."""

    kind: ClassVar[str]
    # Outputs belong to states, so the empty word can tell two states apart.
    state_outputs: ClassVar[bool] = True
    # The outputs are True and False, for a word that is accepted or not.
    acceptor: ClassVar[bool] = False

    inputs: Alphabet
    provenance: Provenance | None = field(default=None, compare=False, kw_only=True)

    @property
    @abstractmethod
    def states(self) -> range: ...

    @property
    @abstractmethod
    def initial_states(self) -> tuple[int, ...]: ...

    @property
    @abstractmethod
    def start(self) -> int:
        """The view state before any input."""

    @property
    @abstractmethod
    def greeting(self) -> Symbol:
        """The output before any input: the greeting, or the empty word's label."""

    @abstractmethod
    def move(self, state: int, letter: int) -> tuple[int, Symbol]:
        """The next view state, and the output."""

    @abstractmethod
    def label(self, state: int) -> Symbol:
        """A state's output, or whether it accepts."""

    @abstractmethod
    def transitions(self) -> Iterator[Transition]: ...

    @abstractmethod
    def determinise(self) -> "Machine": ...

    @abstractmethod
    def minimise(self) -> "Machine":
        """The smallest deterministic model with the same behaviour."""

    @property
    def partial(self) -> bool:
        """Learning was cut short, so the model may lack states and transitions."""
        return self.provenance is not None and self.provenance.partial

    def counterexamples(self, inputs: Alphabet) -> list[Word]:
        """Those met in learning the model that use only these inputs."""
        words = self.provenance.counterexamples if self.provenance else ()
        return [word for word in words if all(symbol in inputs for symbol in word)]

    def with_provenance(self, provenance: Provenance | None) -> Self:
        return replace(self, provenance=provenance)

    def predict(self, letters: Iterable[int]) -> list[Symbol]:
        """The n+1 outputs for n letters."""
        state, outputs = self.start, [self.greeting]
        for letter in letters:
            state, output = self.move(state, letter)
            outputs.append(output)
        return outputs

    def trace(self, word: Iterable[Symbol]) -> Trace:
        inputs = tuple(word)
        return Trace(inputs, tuple(self.predict(self.inputs.encode(inputs))))

    def run(self, word: Iterable[Symbol]) -> list[Symbol]:
        """One output for each input. They are UNKNOWN from where a partial machine ends."""
        return self.predict(self.inputs.encode(word))[1:]

    def accepts(self, word: Iterable[Symbol]) -> bool:
        if not self.acceptor:
            raise UsageError(
                f"A {type(self).__name__} machine has outputs and accepts nothing. Call run(), "
                "or learn with kind='dfa'."
            )
        return bool(self.predict(self.inputs.encode(word))[-1])

    def differing_word(self, other: "Model") -> Word | None:
        """A shortest word on whose last output the two differ, or None if they are equivalent."""
        if len(self.inputs) != len(other.inputs) or any(s not in other.inputs for s in self.inputs):
            raise UsageError(
                f"The models have different inputs ({show_word(self.inputs)} against "
                f"{show_word(other.inputs)}). Use diff() to compare them on those in common."
            )
        if not (self.acceptor and other.acceptor and "nfa" in (self.kind, other.kind)):
            return self._search_product(other, MAX_STATES)
        try:
            return self._search_product(other, _SUBSET_PAIRS)
        except LimitError:
            from blackbox_learn.models.inclusion import difference_witness

            return difference_witness(self, other)

    def _search_product(self, other: "Model", limit: int) -> Word | None:
        if not same_symbol(self.greeting, other.greeting):
            return ()
        differing: list[int] = []
        step, access = self._in_step(other, differing), AccessWords()
        for number, (_, row) in enumerate(explore([(self.start, other.start)], step, limit)):
            if differing:
                return self.inputs.decode((*access[number], differing[0]))
            access.add(row)
        return None

    def _in_step(self, other: "Model", differing: list[int]) -> PairStep:
        """Gives a pair's successors, and adds to `differing` the letters whose outputs differ."""
        letters = list(enumerate(other.inputs.encode(self.inputs)))

        def step(pair: tuple[int, int]) -> Iterator[tuple[int, int]]:
            for our_letter, their_letter in letters:
                ours, our_output = self.move(pair[0], our_letter)
                theirs, their_output = other.move(pair[1], their_letter)
                if not same_symbol(our_output, their_output):
                    differing.append(our_letter)
                yield ours, theirs

        return step

    def equivalent(self, other: "Model") -> bool:
        return self.differing_word(other) is None

    def save(self, path: PathLike, **options: Any) -> None:
        """Write the model atomically, in the format that the extension names."""
        _formats().save(self, path, **options)

    def to_dot(self) -> str:
        return _formats().to_dot(self)  # type: ignore[no-any-return]

    def to_pydot(self) -> "pydot.Dot":
        return _formats().to_pydot(self)  # type: ignore[no-any-return]

    def to_networkx(self) -> "networkx.MultiDiGraph[int]":
        return _formats().to_networkx(self)  # type: ignore[no-any-return]

    def _repr_svg_(self) -> str | None:
        return _formats().notebook_svg(self)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        size = f"{len(self.states)} states, {len(self.inputs)} inputs"
        return f"<{type(self).__name__}: {size}{', partial' if self.partial else ''}>"


def alphabet_of(given: Iterable[Symbol] | None, used: Iterable[Symbol]) -> Alphabet:
    """The given alphabet, or else the symbols used, in order of first use."""
    if given is not None:
        return given if isinstance(given, Alphabet) else Alphabet(given)
    return Alphabet.of(used)
