"""Steps to the right model with no reset, beside AALpy's hW.

python -m benchmarks.resetless FOLDER
"""

import argparse
import math
import random
from contextlib import suppress
from pathlib import Path
from statistics import median

import networkx

import blackbox_learn as bl
from benchmarks.mutants import as_model
from benchmarks.targets import CountingSystem, CutOff, Target, read_targets

LIMIT = 100_000
# hW gets slow on long runs, so it is cut off at this many times our median.
PEER_TIMES = 5


class Device(CountingSystem):
    def reset(self) -> None:
        raise AssertionError("there is no reset")

    def step(self, symbol: str) -> str:
        if self.steps >= self.limit:
            raise CutOff
        return super().step(symbol)


def is_connected(target: Target) -> bool:
    edges = [(state, to) for state, row in enumerate(target.next) for to in row]
    return networkx.is_strongly_connected(networkx.DiGraph(edges))


def random_target(states: int, inputs: int, outputs: int, seed: int) -> Target:
    generator = random.Random(seed)
    while True:
        next, output = (
            [generator.choices(range(most), k=inputs) for _ in range(states)]
            for most in (states, outputs)
        )
        names = [f"i{n}" for n in range(inputs)], [f"o{n}" for n in range(outputs)]
        target = Target("", *names, next, output)
        for state in range(states):
            next[state][generator.randrange(inputs)] = (state + 1) % states
        if is_connected(target) and len(as_model(target).minimise().states) == states:
            return target


def is_right(target: Target, model: bl.Mealy) -> bool:
    """Either tool may start its model in any state."""
    tables = target.inputs, target.outputs, target.next, target.output
    starts = range(len(target.next)) if len(model.states) >= len(target.next) else ()
    return any(bl.Mealy.from_tables(*tables, initial=q).equivalent(model) for q in starts)


def ours(target: Target, seed: int) -> int:
    device = Device(target, LIMIT)
    with suppress(CutOff):
        right = lambda model: is_right(target, model)  # noqa: E731
        bl.learn(
            device, target.inputs, seed=seed, reset_cost=math.inf, effort=1e6, on_hypothesis=right
        )
    return device.steps


def theirs(target: Target, seed: int, limit: int) -> int:
    from aalpy import SUL, RandomhWOracle, run_hW

    device = Device(target, limit)

    class System(SUL):
        pre = post = lambda _: None

        def step(self, symbol: str) -> str:
            return device.step(symbol)

    class Oracle(RandomhWOracle):
        def find_cex(self, hypothesis: object) -> object:
            rows = [
                (state.state_id, symbol, state.output_fun[symbol], to.state_id)
                for state in hypothesis.states
                for symbol, to in state.transitions.items()
            ]
            start = hypothesis.current_state.state_id
            if is_right(target, bl.Mealy.from_transitions(rows, start, inputs=target.inputs)):
                raise CutOff
            return super().find_cex(hypothesis)

    random.seed(seed)
    with suppress(CutOff):
        run_hW(target.inputs, System(), Oracle(LIMIT), "mealy", False, print_level=0)
    return device.steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    seeds = range(given.seeds)
    rows = {
        "{} states, {} inputs, {} outputs".format(*size): [random_target(*size, s) for s in seeds]
        for size in [(20, 4, 2), (20, 4, 4), (50, 5, 2), (50, 5, 5)]
    }
    rows |= {t.name: [t] * len(seeds) for t in read_targets(given.folder) if is_connected(t)}
    print("| Machine | Ours | hW | Ratio |\n|---|---|---|---|")
    for name, targets in rows.items():
        mine = median(map(ours, targets, seeds))
        limit = int(min(LIMIT, PEER_TIMES * mine))
        costs = [theirs(target, seed, limit) for target, seed in zip(targets, seeds, strict=True)]
        peer, cut = median(costs), f" ({costs.count(limit)} cut off)" * (limit in costs)
        print(f"| {name} | {mine:,.0f} | {peer:,.0f}{cut} | {peer / mine:.1f} |", flush=True)


if __name__ == "__main__":
    main()
