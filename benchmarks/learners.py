"""The learners' own CPU time beside AALpy's, with the same exact teacher and its time left out.

python -m benchmarks.learners random [--states 100 1000 5000]
python -m benchmarks.learners model FILE [--algorithm ttt]
python -m benchmarks.learners long FILE
"""

import argparse
import math
import resource
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any

import blackbox_learn as bl
from benchmarks import ours
from benchmarks.targets import CountingSystem, CutOff, Target


def random_model(
    kind: type[bl.Machine], states: int, inputs: int = 10, seed: int = 0
) -> bl.Machine:
    """A minimal machine of just that size. A Mealy machine has 3 outputs."""
    random, symbols = Random(seed), [False, True] if kind.acceptor else ["x", "y", "z"]
    while True:
        next = [[random.randrange(states) for _ in range(inputs)] for _ in range(states)]
        labels = [random.randrange(len(symbols)) for _ in next]
        output = [
            [labels[t] if kind.acceptor else random.randrange(3) for t in row] for row in next
        ]
        greeting = symbols[labels[0]] if kind.acceptor else None
        names = [f"i{letter}" for letter in range(inputs)]
        model = kind.from_tables(names, symbols, next, output, greeting=greeting).minimise()
        if len(model.states) == states:
            return model


def playing(model: bl.Machine) -> CountingSystem:
    tables = list(model.inputs), list(model.outputs), model.next, model.output
    return CountingSystem(Target("random", *tables), greeting=model.greeting)


class Teacher:
    """Gives a shortest counterexample to a hypothesis of any tool, and keeps its own time."""

    def __init__(self, target: bl.Machine) -> None:
        self.target, self.cpu = target, 0.0

    def search(self, start: Any, greeting: Any, move: Callable[[Any, int], Any]) -> tuple | None:
        started, target = time.process_time(), self.target
        try:
            if greeting != target.greeting:
                return ()
            words = {(0, start): ()}
            pairs = list(words)
            for pair in pairs:
                for letter, symbol in enumerate(target.inputs):
                    (right, output), (state, answer) = (
                        target.move(pair[0], letter),
                        move(pair[1], letter),
                    )
                    if output != answer:
                        return (*words[pair], symbol)
                    if (right, state) not in words:
                        words[right, state] = (*words[pair], symbol)
                        pairs.append((right, state))
            return None
        finally:
            self.cpu += time.process_time() - started

    def __call__(self, hypothesis: bl.Machine) -> tuple | None:
        return self.search(0, hypothesis.greeting, hypothesis.move)


def run_ours(algorithm: str, target: bl.Machine, teacher: Teacher) -> int:
    result = bl.learn(playing(target), target.inputs, target.kind, algorithm, equivalence=teacher)
    return len(result.model.states)


def run_peer(algorithm: str, target: bl.Machine, teacher: Teacher) -> int:
    from benchmarks import peer

    inputs, system = list(target.inputs), peer.PeerSystem(playing(target), lambda _: False)

    def move(state: Any, letter: int) -> tuple[Any, Any]:
        successor = state.transitions[inputs[letter]]
        return successor, successor.is_accepting if target.acceptor else state.output_fun[
            inputs[letter]
        ]

    class Exact(peer.RandomWpMethodEqOracle):
        def find_cex(self, hypothesis: Any) -> tuple | None:
            start = hypothesis.initial_state
            return teacher.search(start, start.is_accepting if target.acceptor else None, move)

    learner = peer.LEARNERS[algorithm]
    return len(learner(inputs, system, Exact(inputs, system), target.kind, print_level=0).states)


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    def cut_off(*_: object) -> None:
        raise CutOff

    signal.signal(signal.SIGPROF, cut_off)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def learner_cpu(run: Callable[..., int], algorithm: str, target: bl.Machine, limit: float) -> str:
    times = []
    try:
        while sum(times) < 1 and len(times) < 5:
            teacher, started = Teacher(target), time.process_time()
            with cpu_limit(limit):
                assert run(algorithm, target, teacher) == len(target.states)
            times.append(time.process_time() - started - teacher.cpu)
    except CutOff:
        return f">{time.process_time() - started - teacher.cpu:.0f}"
    return f"{min(times):.3f}"


def random_machines(options: argparse.Namespace) -> None:
    from benchmarks import peer  # noqa: F401 - so that importing it is not timed

    runs = [(run_ours, name) for name in options.ours] + [(run_peer, n) for n in options.peer]
    titles = [*options.ours, *(f"AALpy {name}" for name in options.peer)]
    print(f"{'CPU seconds':12}" + "".join(f"{title:>14}" for title in titles))
    for kind in (bl.Mealy, bl.DFA):
        for states in options.states:
            target = random_model(kind, states)
            cells = (learner_cpu(run, name, target, options.limit) for run, name in runs)
            print(f"{kind.kind:6}{states:6}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def one_model(options: argparse.Namespace) -> None:
    target = Target.read(options.file)
    model, clock = ours.as_model(target), time.process_time

    def timed(title: str, work: Callable[[], Any]) -> Any:
        started, value = clock(), work()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        print(f"{title}: {clock() - started:.2f} s of CPU, peak {peak:,.0f} MiB", flush=True)
        return value

    settings = {"algorithm": options.algorithm, "equivalence": model.differing_word}
    result = timed(
        "learn, with the teacher",
        lambda: bl.learn(CountingSystem(target), target.inputs, **settings),
    )
    print(result.summary().splitlines()[0], result.rounds, "hypotheses")
    with tempfile.TemporaryDirectory() as folder:
        timed("save", lambda: result.model.save(Path(folder, "model.json")))
        loaded = timed("load", lambda: bl.load(Path(folder, "model.json")))
    print(timed("diff", lambda: len(bl.diff(model, loaded))), "differences from the target")


def long_run(options: argparse.Namespace) -> None:
    """The default learner and tests, until ten million steps are spent."""
    target = Target.read(options.file)
    system = CountingSystem(target)
    started = time.process_time()
    result = bl.learn(system, target.inputs, effort=math.inf, max_steps=10_000_000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(f"{result.steps:,} steps: {time.process_time() - started:.0f} s of CPU, {peak:,.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    random = commands.add_parser("random")
    random.add_argument("--states", type=int, nargs="+", default=[100, 1000, 5000])
    random.add_argument("--ours", nargs="*", default=["ttt", "lstar", "lsharp"])
    random.add_argument("--peer", nargs="*", default=["lstar", "kv", "lsharp"])
    random.add_argument("--limit", type=float, default=30, help="CPU seconds before a cut-off")
    random.set_defaults(measure=random_machines)
    model = commands.add_parser("model")
    model.add_argument("file", type=Path)
    model.add_argument("--algorithm", default="ttt")
    model.set_defaults(measure=one_model)
    long = commands.add_parser("long")
    long.add_argument("file", type=Path)
    long.set_defaults(measure=long_run)
    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    main()
