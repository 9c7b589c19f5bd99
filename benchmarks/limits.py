"""How soon, and in how much memory, an input just past each stated limit is refused. Linux only.

Then words of 100,000 inputs and chains of 20,000 states go through each feature.

python -m benchmarks.limits [WORD ...]
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import blackbox_learn as bl
from benchmarks.breadth import Row, acceptor, cell, chain, changed, doubled, word
from benchmarks.learners import random_model
from blackbox_learn.core.files import MODEL_EXTENSIONS
from blackbox_learn.models import Provenance
from blackbox_learn.storage import FORMATS

CAP_SECONDS = 10
Work = Callable[[], Any]


def reading(name: str, text: str, read: Callable[[str], Any] = bl.load) -> Work:
    Path(name).write_text(text)
    return partial(read, name)


def huge_file() -> Work:
    work = reading("m.json", "")
    os.truncate("m.json", 256 * 2**20 + 1)
    return work


def replying(script: str, rules: str = "") -> Work:
    text = f"[process]\ncommand = ['sh', '-c', '{script}']\n[inputs]\na = 'a'\n{rules}"
    return reading("a.toml", text, lambda path: bl.learn(bl.load_adapter(path)))


def aut(edges: list[tuple[int, int, int]]) -> Work:
    rows = [f'({source}, "i{letter}/x", {target})' for source, letter, target in edges]
    text = "\n".join([f"des (0, {len(rows)}, {len(rows) + 1})", *rows])
    return reading("m.aut", text, partial(bl.load, kind="mealy"))


def wide(inputs: int) -> bl.Machine:
    return bl.Mealy.from_tables(range(inputs), ["x"], [[0] * inputs], [[0] * inputs])


def nth_last(place: int) -> bl.NFA:
    return bl.from_regex(f"[ab]*a[ab]{{{place - 1}}}")


NODES = "{" + " ".join(f"s{n}" for n in range(3163)) + "}"
FAIR = " & ".join(f"G F (i{n} & X i{m})" for n in range(10) for m in range(10))
PAST: dict[str, Row] = {
    "reply size": lambda _: replying("read a; head -c 8400000 /dev/zero; read a"),
    "pattern time": lambda _: replying(
        f"while read a; do echo {'a' * 60}b; done", "[[outputs]]\nmatch = '^(a|aa)+$'\nname = 'x'"
    ),
    "file size": lambda _: huge_file(),
    "TOML size": lambda _: reading("a.toml", "#" * 2**22 + "\n", bl.load_adapter),
    "TOML nesting": lambda _: reading("a.toml", "a = " + "[" * 10**5, bl.load_rules),
    "JSON nesting": lambda _: reading("m.json", "[" * 10**6),
    "sample nesting": lambda _: reading("s.jsonl", '{"word": ' + "[" * 10**5, bl.read_samples),
    "subgraph nesting": lambda _: reading("m.dot", "digraph " + "{" * 52),
    "subgraph edges": lambda _: reading("m.dot", f"digraph {{ {NODES} -> {NODES} }}"),
    "states": lambda _: aut([(q, 0, q + 1) for q in range(10**6)]),
    "states times inputs": lambda _: aut([(q, q, q + 1) for q in range(4472)]),
    "suite size": lambda m: partial(next, bl.suites.WMethod(7).words(m)),
    "workers": lambda m: partial(bl.learn, m, workers=257),
    "picture": lambda _: partial(random_model(bl.Mealy, 1001).save, "m.svg"),
    "test file": lambda _: partial(chain(20_000).save, "m.py"),
    "export": lambda _: partial(wide(10**6 + 1).save, "m.pml"),
    "HOA symbols": lambda _: partial(wide(2001).save, "m.hoa"),
    "formula length": lambda m: partial(bl.verify, m, "x | " * 2500 + "x"),
    "formula nesting": lambda m: partial(bl.verify, m, "(" * 51 + "x" + ")" * 51),
    "formula automaton": lambda m: partial(bl.verify, m, f"!({FAIR})"),
    "formula and model": lambda _: partial(
        bl.verify, random_model(bl.Mealy, 20_000), "G (i0 -> X X X X X X X X X X F x)"
    ),
    "regex size": lambda _: partial(bl.from_regex, "a{10001}"),
    "regex transitions": lambda _: partial(bl.from_regex, "(a?){1500}"),
    "subsets": lambda _: nth_last(18).determinise,
    "RFSA": lambda _: partial(bl.canonical_rfsa, bl.from_regex("a{5001}")),
    "universal automaton": lambda _: partial(bl.universal_automaton, nth_last(12)),
    "prefixes": lambda m: partial(bl.infer, [(word(m, 1000, n), bool(n % 2)) for n in range(5020)]),
    "one long trace, RPNI": lambda m: partial(bl.infer, [m.trace(word(m, 200_000))], "rpni"),
    "one long trace, EDSM": lambda m: partial(bl.infer, [m.trace(word(m, 200_000))], "edsm"),
    "OIL word": lambda _: partial(bl.infer, [("a" * 1001, True), ("b", False)], "oil"),
}


def long_witness(model: bl.Machine) -> Callable[[bl.Model], Any]:
    """A teacher whose first counterexample has 100,000 inputs."""
    words = [word(model, 100_000, seed) for seed in range(9)]

    def teacher(hypothesis: bl.Model) -> Any:
        while words:
            if hypothesis.run(long := words.pop())[-1] != model.run(long)[-1]:
                words.clear()
                return long
        return hypothesis.differing_word(model)

    return teacher


def taught(model: bl.Machine, **settings: Any) -> Work:
    return partial(bl.learn, model, kind=model.kind, equivalence=long_witness(model), **settings)


def resumed(model: bl.Machine) -> Work:
    taught(model, journal="journal")()
    return taught(model, journal="journal", resume=True)


def with_long_witness(model: bl.Machine) -> bl.Machine:
    return model.with_provenance(Provenance("ttt", 0, "", False, 1, 0, (word(model, 100_000),)))


def saving_all(model: bl.Model, *refused: str) -> Work:
    def work() -> None:
        for extension in sorted({*FORMATS} - {".regex", *refused}):
            model.save(f"m{extension}")
        for extension in MODEL_EXTENSIONS:
            assert bl.load(f"m{extension}") == model

    return work


# These are within the limits. Nothing may recurse on them, or grow with their square.
DEEP: dict[str, Row] = {
    **{f"long word, {a}": partial(taught, algorithm=a) for a in ("lsharp", "ttt", "lstar")},
    "long word, nlstar": lambda m: partial(
        bl.learn, acceptor(m), kind="nfa", equivalence=long_witness(acceptor(m))
    ),
    "long word, resume": resumed,
    "long word, workers": lambda m: taught(m, workers=2, algorithm="ttt"),
    "long word, hints": lambda m: partial(bl.learn, m, hints=[m.trace(word(m, 100_000))]),
    "long word, baseline": lambda m: partial(bl.learn, changed(m), baseline=with_long_witness(m)),
    "long word, check": lambda m: partial(bl.check, changed(m), with_long_witness(m)),
    "long word, files": lambda m: saving_all(with_long_witness(m)),
    "long word, infer": lambda _: partial(bl.infer, [chain(5).trace(["i0"] * 100_000)]),
    "chain, minimise": lambda _: doubled(chain(20_000)).minimise,
    "chain, files": lambda _: saving_all(chain(20_000), ".py"),
    "chain, diff": lambda _: partial(lambda m: str(bl.diff(m, changed(m))), chain(20_000)),
    "chain, check": lambda _: partial(bl.check, changed(m := chain(20_000)), m, time_limit=3),
    "chain, learn": lambda _: partial(
        bl.learn, m := chain(20_000), equivalence=m.differing_word, time_limit=3
    ),
    "chain, verify": lambda _: partial(
        bl.verify, m := chain(20_000), "G !y", bl.verifying.Never("y"), on=m
    ),
    "chain, compare as NFAs": lambda _: partial(
        bl.NFA.of(dfa := acceptor(chain(20_000))).equivalent, dfa
    ),
}


def main() -> None:
    model = random_model(bl.Mealy, 50)
    print("| case | ms (MiB), and any refusal |\n|---|---|", flush=True)
    for name, row in (PAST | DEEP).items():
        if not sys.argv[1:] or any(part in name for part in sys.argv[1:]):
            print(f"| {name} | {cell(row, model, CAP_SECONDS)} |", flush=True)


if __name__ == "__main__":
    main()
