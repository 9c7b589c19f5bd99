"""From what a reader found to a model, and from a model to the rows that a writer needs."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from blackbox_learn.errors import UsageError
from blackbox_learn.models import DFA, MISSING, NFA, Machine, Mealy, Model, Moore
from blackbox_learn.models.base import alphabet_of
from blackbox_learn.traces import Symbol

Text = TypeVar("Text")


class Hints(NamedTuple):
    """What the user says about a file that leaves something open."""

    kind: type[Model] | None = None
    initial: tuple[str, ...] = ()
    split: str | None = None


def assemble(
    kind: type[Model],
    transitions: Sequence[Sequence[Any]],
    initial: Sequence[Hashable],
    labels: Mapping[Any, Symbol],
    inputs: Iterable[Symbol] | None = None,
    greeting: Symbol = None,
) -> Model:
    """Transitions are (source, input, target), with the output third in a Mealy machine."""
    edges: Any = transitions
    if kind is NFA:
        return _nfa(edges, initial, labels, inputs)
    if len(initial) != 1:
        raise UsageError(
            f"There are {len(initial)} initial states, and a {kind.__name__} machine has one."
        )
    if kind is DFA:
        accepting = [state for state, label in labels.items() if label]
        return DFA.from_transitions(edges, initial[0], accepting, inputs=inputs)
    if kind is Moore:
        return Moore.from_transitions(edges, initial[0], labels, inputs=inputs)
    return Mealy.from_transitions(edges, initial[0], greeting=greeting, inputs=inputs)


def _nfa(
    edges: Sequence[tuple[Hashable, Symbol, Hashable]],
    initial: Sequence[Hashable],
    labels: Mapping[Hashable, Symbol],
    inputs: Iterable[Symbol] | None,
) -> NFA:
    """Every labelled state is kept, reachable or not, and ties are numbered in their order."""
    alphabet = alphabet_of(inputs, (edge[1] for edge in edges))
    numbers = {state: number for number, state in enumerate(labels)}
    next: list[list[list[int]]] = [[[] for _ in alphabet] for _ in labels]
    for source, symbol, target in edges:
        next[numbers[source]][alphabet.position(symbol)].append(numbers[target])
    starts = [numbers[state] for state in initial]
    accepting = [numbers[state] for state, label in labels.items() if label]
    return NFA.from_tables(alphabet, next, starts, accepting, keep_unreachable=True)


def acceptor_kind(transitions: Sequence[Sequence[Any]], initial: Sequence[Hashable]) -> type[Model]:
    """DFA, unless the transitions or the initial states leave a choice."""
    targets: dict[tuple[Hashable, Symbol], Hashable] = {}
    deterministic = all(targets.setdefault((s, a), t) == t for s, a, t in transitions)
    return DFA if deterministic and len(initial) == 1 else NFA


def written_transitions(
    model: Model, write: Callable[[Symbol, Symbol], Text]
) -> Iterator[tuple[int, Text, int]]:
    """(source, `write(input, output)`, target). Each distinct pair is written only once.

    The output is None unless the model is a Mealy machine.
    """
    inputs = model.inputs.symbols
    if isinstance(model, NFA):
        texts = [write(symbol, None) for symbol in inputs]
        for source, row in enumerate(model.next):
            for text, targets in zip(texts, row, strict=True):
                for target in targets:
                    yield source, text, target
        return
    assert isinstance(model, Machine)
    outputs = [None] * len(model.outputs) if model.state_outputs else model.outputs.symbols
    columns: list[tuple[Symbol, dict[int, Text]]] = [(symbol, {}) for symbol in inputs]
    for source, (targets, codes) in enumerate(zip(model.next, model.output, strict=True)):
        for (symbol, written), target, code in zip(columns, targets, codes, strict=True):
            if target != MISSING:
                if code not in written:
                    written[code] = write(symbol, outputs[code])
                yield source, written[code], target
