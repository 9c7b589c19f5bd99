"""The project's own model file: versioned JSON with one transition a line."""

import json
import math
from collections.abc import Iterable
from functools import cache
from itertools import zip_longest
from typing import Any, Final, Generic, TypeVar

import msgspec

from blackbox_learn.core.symbol_json import parse_json, symbol_from_json, symbol_text
from blackbox_learn.core.symbols import Symbol
from blackbox_learn.errors import FileError
from blackbox_learn.formats.assembly import Edge, LoadOptions, keyed
from blackbox_learn.formats.tables import BUILT_IN, Kinds, arcs_of, build, kind_among, nodes_of
from blackbox_learn.models import NFA, ListedModel, ListedState, Model, Provenance
from blackbox_learn.models.listing import NO_FIGURES, Figures

FORMAT: Final = "blackbox-learn"
# Version 2 only adds to version 1, so one reader serves both.
VERSION: Final = 2
_ENDLESS: Final = ("effort", "reset_cost")

State = int | str
Row = TypeVar("Row")
StateRow = TypeVar("StateRow")


class _Learned(msgspec.Struct, forbid_unknown_fields=True):
    algorithm: str
    seed: int
    stop: str
    partial: bool
    # None stands for testing without end, because JSON has no infinity.
    effort: float | None = 1.0
    extra_states: int | None = None
    tests: int | None = None
    adapter: str = ""
    assumptions: tuple[str, ...] = ()
    outvoted: tuple[str, ...] = ()
    system_names: tuple[str, ...] = ()
    # None stands for a system with no reset.
    reset_cost: float | None = 1.0


class _File(msgspec.Struct, Generic[Row, StateRow], forbid_unknown_fields=True):
    format: str
    version: int
    kind: str
    inputs: list[Any]
    transitions: list[Row]
    initial: list[State] = msgspec.field(default_factory=lambda: [0])
    greeting: Any = None
    states: list[StateRow] = []
    names: dict[str, str] = {}
    learned: _Learned | None = None
    counterexamples: list[list[Any]] = []


def write(model: Model) -> str:
    fields = {"format": f'"{FORMAT}"', "version": str(VERSION), "kind": f'"{model.kind}"'}
    if model.provenance:
        fields["learned"] = learned_text(model.provenance)
    fields["inputs"] = _lines(map(symbol_text, model.inputs))
    if isinstance(model, NFA):
        fields["initial"] = symbol_text(model.initial_states)
    nodes = list(enumerate(nodes_of(model)))
    if model.state_outputs:
        fields["states"] = _lines(
            f"[{q}, {symbol_text(node.label)}{_figures_text(node.figures)}]" for q, node in nodes
        )
    elif model.greeting is not None:
        fields["greeting"] = symbol_text(model.greeting)
    if any(model.names):
        named = [f'"{q}": {json.dumps(node.name)}' for q, node in nodes if node.name]
        fields["names"] = "{" + _lines(named)[1:-1] + "}"
    # Only strings are cached: a cache cannot tell (1,) from (True,).
    cached = cache(symbol_text)

    def around_target(input: Symbol, output: Symbol, figures: Figures) -> tuple[str, str]:
        shown = [input] if model.state_outputs else [input, output]
        symbols = ", ".join([cached(s) if type(s) is str else symbol_text(s) for s in shown])
        return symbols, _figures_text(figures)

    rows = arcs_of(model, around_target)
    fields["transitions"] = _lines([f"[{q}, {text}, {t}{end}]" for q, (text, end), t in rows])
    if model.provenance:
        fields["counterexamples"] = _lines(map(symbol_text, model.provenance.counterexamples))
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in fields.items()) + "\n}\n"


def _figures_text(figures: Figures) -> str:
    return f", {json.dumps(dict(figures))}" if figures else ""


def learned_text(how: Provenance) -> str:
    fields = {name: getattr(how, name) for name in _Learned.__struct_fields__}
    fields |= {name: float(fields[name]) if fields[name] < math.inf else None for name in _ENDLESS}
    required = {field.name for field in msgspec.structs.fields(_Learned) if field.required}
    return json.dumps({k: v for k, v in fields.items() if k in required or v not in ("", ())})


def _lines(items: Iterable[str]) -> str:
    body = ",\n    ".join(items)
    return f"[\n    {body}\n  ]" if body else "[]"


def read(text: str, options: LoadOptions, kinds: Kinds = BUILT_IN) -> Model:
    data = parse_json(text)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise FileError(
            f'this is JSON, but no model file: it lacks "format": "{FORMAT}". '
            "Name a file that learn or save() wrote."
        )
    kind = kind_declared(data.get("kind"), data.get("version"), options, kinds)
    listed = issubclass(kind, ListedModel)
    figures = _take_figures(data.get("transitions")) if listed else []
    state_figures = _take_figures(data.get("states")) if listed else []
    shape = tuple[State, Any, State] if kind.state_outputs else tuple[State, Any, Any, State]
    file = _checked(data, _File[shape, tuple[State, bool if kind.acceptor else Any]])  # type: ignore[valid-type, misc]
    rows = file.transitions
    if all(type(row[1]) is str and type(row[-2]) is str for row in rows):
        edges: list[Edge] = [(row[0], row[1:-1], row[-1]) for row in rows]
        meanings: dict[Any, Any] = {key: key for _, key, _ in edges}
    else:
        edges, meanings = keyed((r[0], *map(symbol_from_json, r[1:-1]), r[-1]) for r in rows)
    names = _names(file)
    nodes = {} if kind.state_outputs else {q: ListedState(name=name) for q, name in names.items()}
    for (state, label), given in zip_longest(file.states, state_figures, fillvalue=NO_FIGURES):
        nodes[state] = ListedState(symbol_from_json(label), names.get(state, ""), given)
    _check_states(file, nodes if kind.state_outputs else None)
    inputs = map(symbol_from_json, file.inputs)
    greeting = symbol_from_json(file.greeting)
    model = build(kind, edges, meanings, figures, nodes, file.initial, inputs, greeting)
    if file.learned is None:
        return model
    return model.with_provenance(_provenance(file.learned, file.counterexamples))


def _names(file: _File[Any, Any]) -> dict[State, str]:
    if not file.names:
        return {}
    ends = (end for row in file.transitions for end in (row[0], row[-1]))
    states = {str(q): q for q in (*file.initial, *ends, *(row[0] for row in file.states))}
    if unknown := [state for state in file.names if state not in states]:
        raise FileError(f'"names" has a state {unknown[0]!r} that the model lacks. Remove it.')
    return {states[state]: name for state, name in file.names.items()}


def _take_figures(rows: Any) -> list[Figures]:
    """Remove the object that may end each row, and give those objects."""
    return [
        row.pop() if isinstance(row, list) and row[2:] and isinstance(row[-1], dict) else NO_FIGURES
        for row in (rows if isinstance(rows, list) else ())
    ]


def read_learned(text: str, counterexamples: str) -> Provenance:
    words = _checked(parse_json(counterexamples), list[list[Any]])
    return _provenance(_checked(parse_json(text), _Learned), words)


def _provenance(learned: _Learned, counterexamples: list[list[Any]]) -> Provenance:
    fields = msgspec.structs.asdict(learned)
    fields |= {name: math.inf for name in _ENDLESS if fields[name] is None}
    return Provenance(**fields, counterexamples=tuple(map(symbol_from_json, counterexamples)))


def kind_declared(name: Any, version: Any, options: LoadOptions, kinds: Kinds) -> type[Model]:
    if isinstance(version, int) and version > VERSION:
        raise FileError(
            f"it has format version {version}, which is newer than the version {VERSION} that "
            "this release reads. Upgrade blackbox-learn."
        )
    kind = kind_among(kinds, name)
    if options.kind not in (None, kind):
        raise FileError(f"it holds a model of kind {kind.kind}. Leave out --kind.")
    return kind


def _checked(data: Any, shape: Any) -> Any:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise FileError(f"{error}. Mend it, or restore the file.") from None


def _check_states(file: _File[Any, Any], labels: dict[State, Any] | None) -> None:
    """A slip in a state's name would otherwise give another model without a word."""
    if labels is None:
        if file.transitions and not {t[0] for t in file.transitions} >= set(file.initial):
            raise FileError(f'no transition leaves {file.initial}. Name the start in "initial".')
        return
    if len(labels) != len(file.states):
        raise FileError('"states" lists a state twice. List each once.')
