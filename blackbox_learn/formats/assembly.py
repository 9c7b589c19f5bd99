"""From what a reader found to a model, and from a model to the rows that a writer needs."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from blackbox_learn.errors import UsageError
from blackbox_learn.models import DFA, MISSING, NFA, Machine, Mealy, Model, Moore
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
    accepting = [state for state, label in labels.items() if label]
    if kind is NFA:
        return NFA.from_transitions(edges, initial, accepting, inputs=inputs)
    if len(initial) != 1:
        raise UsageError(
            f"There are {len(initial)} initial states, and a {kind.__name__} machine has one."
        )
    if kind is DFA:
        return DFA.from_transitions(edges, initial[0], accepting, inputs=inputs)
    if kind is Moore:
        return Moore.from_transitions(edges, initial[0], labels, inputs=inputs)
    return Mealy.from_transitions(edges, initial[0], greeting=greeting, inputs=inputs)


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
