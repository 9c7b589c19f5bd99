"""CPU time of every reader and writer, beside AALpy's for DOT, which is its one model file.

python -m benchmarks.files [TABLE.json ...]
"""

import contextlib
import io
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

from aalpy.utils import load_automaton_from_file, save_automaton_to_file

import blackbox_learn as bl
from benchmarks.targets import Target
from blackbox_learn.formats import READABLE

WRITTEN = (".json", ".dot", ".aut", ".graphml", ".mmd", ".svg", ".png", ".html")


def random_target(states: int, inputs: int = 10) -> Target:
    random = Random(states)
    next = [[random.randrange(states) for _ in range(inputs)] for _ in range(states)]
    output = [[random.randrange(10) for _ in range(inputs)] for _ in range(states)]
    names = [f"i{letter}" for letter in range(inputs)], [f"o{code}" for code in range(10)]
    return Target(f"random {states}", *names, next, output)


def cpu() -> float:
    """With that of children, since Graphviz runs in one."""
    return sum(sum(getrusage(who)[:2]) for who in (RUSAGE_SELF, RUSAGE_CHILDREN))


def milliseconds(work: Callable[[], object]) -> str:
    """The best of up to five runs. No further run starts after two seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        start = cpu()
        with contextlib.redirect_stdout(io.StringIO()):
            work()
        times.append(cpu() - start)
    return f"{min(times) * 1000:,.1f}"


def measure(target: Target) -> dict[str, str]:
    model = bl.Mealy.from_tables(target.inputs, target.outputs, target.next, target.output)
    times = {"transitions": f"{len(model.states) * len(model.inputs):,}"}
    for extension in WRITTEN:
        times[f"write {extension}"] = milliseconds(partial(model.save, f"m{extension}"))
    for extension in READABLE:
        model.save(f"m{extension}")
        times[f"read {extension}"] = milliseconds(partial(bl.load, f"m{extension}"))
        assert bl.load(f"m{extension}") == model
    del times["read .gv"]

    # Both tools read the same file, as AALpy wrote it.
    edges = (f's{q} -> s{to} [label="{a}/{o}"];' for q, a, o, to in model.transitions())
    nodes = (f's{state} [label="s{state}"];' for state in model.states)
    Path("seed.dot").write_text("\n".join(["digraph g {", *nodes, *edges, "__start0 -> s0;", "}"]))
    theirs = load_automaton_from_file("seed.dot", "mealy")
    times["AALpy: write DOT"] = milliseconds(partial(save_automaton_to_file, theirs, "theirs"))
    times["read AALpy's DOT"] = milliseconds(partial(bl.load, "theirs.dot"))
    times["AALpy: read its DOT"] = milliseconds(
        partial(load_automaton_from_file, "theirs.dot", "mealy")
    )
    assert bl.load("theirs.dot").equivalent(model)
    return times


def main() -> None:
    targets = [random_target(states) for states in (30, 300, 3000)]
    targets += [Target.read(Path(name)) for name in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        columns = [measure(target) for target in targets]
    print("| ms |", " | ".join(target.name for target in targets), "|")
    print("|---|" + "---:|" * len(targets))
    for row in columns[0]:
        print(f"| {row} |", " | ".join(column[row] for column in columns), "|")


if __name__ == "__main__":
    main()
