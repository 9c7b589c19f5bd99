"""What other tools leave to convention: where a label's input ends, and which state is initial."""

from collections.abc import Collection, Iterable, Sequence

from blackbox_learn.errors import FileError, suggest

Pairs = dict[str, tuple[str, str]]


def split_labels(
    edges: Iterable[tuple[str, str, str]], labels: Sequence[str], split: str | None
) -> Pairs:
    """The input and the output in each of the labels on a Mealy machine's edges."""
    for label in labels:
        if "/" not in label:
            raise FileError(
                f"the label {label!r} has no output. Write it as 'input / output', or name "
                "another --kind."
            )
    first = {label: _parts(label, last=False) for label in labels}
    last = first | {label: _parts(label, last=True) for label in labels if label.count("/") > 1}
    if split or first == last:
        return last if split == "last" else first
    certain = {first[label][0] for label in labels if first[label] == last[label]}
    distinct = {(source, label) for source, label, _ in edges if label in first}
    possible = [p for p in (first, last) if len(_slots(distinct, p)) == len(distinct)]
    likely = [pairs for pairs in possible if _is_borne_out(distinct, pairs, certain)]
    for readings in (possible, likely):
        if len(readings) == 1:
            return readings[0]
    label = next(label for label in labels if first[label] != last[label])
    raise FileError(
        f"the label {label!r} has several slashes, so its input may be {first[label][0]!r} or "
        f"{last[label][0]!r}. Settle it with --split first or --split last."
    )


def _parts(label: str, last: bool) -> tuple[str, str]:
    slash = " / " if " / " in label else "/"
    input, _, output = label.rpartition(slash) if last else label.partition(slash)
    return input.strip(), output.strip()


def _slots(uses: Iterable[tuple[str, str]], pairs: Pairs) -> set[tuple[str, str]]:
    return {(source, pairs[label][0]) for source, label in uses}


def _is_borne_out(uses: Collection[tuple[str, str]], pairs: Pairs, certain: set[str]) -> bool:
    """Each input is known from a label with one slash, or every state has every input."""
    inputs = {input for input, _ in pairs.values()}
    return inputs <= certain or len(uses) == len(inputs) * len({source for source, _ in uses})


def named_states(names: Iterable[str], states: Collection[str]) -> list[str]:
    for name in names:
        if name not in states:
            raise FileError(f"there is no state {name!r} to start in. {suggest(name, states)}")
    return list(dict.fromkeys(names))


def evident_starts(states: Iterable[str], arrows: Iterable[tuple[str, str]]) -> list[str]:
    """The initial states of a graph that marks none: those needed to reach every state.

    Where several states would do, only the one numbered 0 is taken for the start.
    """
    import networkx

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(states)
    graph.add_edges_from(set(arrows))
    parts = networkx.condensation(graph)
    starts = []
    for part in parts:
        if not parts.in_degree(part):
            members = sorted(parts.nodes[part]["members"])
            zeros = [name for name in members if name.lower() in ("0", "s0", "q0")]
            if len(zeros or members) > 1:
                raise FileError(
                    f"no state is marked as initial, and {members[0]!r} or {members[1]!r} could "
                    "be. Settle it with --initial STATE."
                )
            starts += zeros or members
    return sorted(starts)
