"""What the default check catches and costs.

    python -m benchmarks.check FOLDER [--mutants 300] [--live 13] [--only NAME ...] [--part PART]

A check sends the same words until it meets a difference. So `caught` records the runs of one
passing check and plays them on every mutant, and `live` runs `check` itself on the first few.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import geometric_mean, median

import blackbox_learn as bl
from benchmarks.mutants import FAULTS, as_model, mutants
from benchmarks.targets import CountingSystem, Target, read_targets

NOISE = 0.002
PROMISED = list(FAULTS)[:3]


class Recording(CountingSystem):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.runs: list[list[str]] = []

    def reset(self) -> None:
        self.runs.append([])
        super().reset()

    def step(self, symbol: str) -> str:
        self.runs[-1].append(symbol)
        return super().step(symbol)


class Noisy(CountingSystem):
    """Now and then a reply is another of the machine's, which may hide a fault or feign one."""

    def __init__(self, target: Target, seed: int) -> None:
        super().__init__(target)
        self.outputs = target.outputs
        self.random = Random(f"{target.name}/{seed}")

    def step(self, symbol: str) -> str:
        output = super().step(symbol)
        if self.random.random() < NOISE:
            return self.random.choice([other for other in self.outputs if other != output])
        return output


def cost(targets: list[Target], options: argparse.Namespace) -> None:
    print(
        f"{'model':42} {'learn':>9} {'check':>8} {'share':>6} {'output fault: median, worst':>28}"
    )
    rows = []
    for target in targets:
        results = [bl.learn(CountingSystem(target), target.inputs, seed=s) for s in range(3)]
        result = sorted(results, key=lambda result: result.resets + result.steps)[1]
        learning, system = result.resets + result.steps, CountingSystem(target)
        assert bl.check(system, result.model)
        model, found = as_model(target), []
        for mutant in mutants(target, "output", options.live):
            faulty = CountingSystem(mutant)
            assert bl.check(faulty, model).status == "changed"
            found.append(faulty.symbols / learning)
        rows.append(
            (learning, system.symbols, system.symbols / learning, median(found), max(found))
        )
        print("{:42.42} {:9,} {:8,} {:6.0%} {:21.1%} {:6.1%}".format(target.name, *rows[-1]))
    means = map(geometric_mean, zip(*rows, strict=True))
    print("{:42} {:9,.0f} {:8,.0f} {:6.0%} {:21.1%} {:6.1%}".format("geometric mean", *means))


def caught(targets: list[Target], options: argparse.Namespace) -> None:
    counts: dict[str, int] = defaultdict(int)
    for target in targets:
        system = Recording(target)
        assert bl.check(system, as_model(target))
        taking = defaultdict(list)
        for run in system.runs:
            state = 0
            for symbol in run:
                taking[state, symbol].append(run)
                state = system.moves[state][symbol][0]
        for kind in FAULTS:
            for mutant in mutants(target, kind, options.mutants):
                moves = CountingSystem(mutant).moves
                rows = enumerate(zip(system.moves, moves, strict=False))
                changed = [(q, a) for q, (old, new) in rows for a in old if old[a] != new[a]]
                runs = (run for transition in changed for run in taking[transition])
                counts[kind] += any(_differ(system.moves, moves, run) for run in runs)
    total = options.mutants * len(targets)
    for kind, count in counts.items():
        print(f"{kind:15} {count:6,} of {total:,} caught ({count / total:.1%})")


def _differ(old: list[dict], new: list[dict], run: list[str]) -> bool:
    ours = theirs = 0
    for symbol in run:
        (ours, said), (theirs, says) = old[ours][symbol], new[theirs][symbol]
        if said != says:
            return True
    return False


def live(targets: list[Target], options: argparse.Namespace) -> None:
    for noisy in (False, True):
        tallies: dict[str, list[bool]] = defaultdict(list)
        for target in targets:
            model = as_model(target)
            for seed in range(options.passing if noisy else 1):
                system = Noisy(target, seed) if noisy else CountingSystem(target)
                tallies["unchanged, passed"].append(bl.check(system, model).ok)
            for kind in PROMISED:
                for seed, mutant in enumerate(mutants(target, kind, options.live)):
                    verdict = bl.check(
                        Noisy(mutant, seed) if noisy else CountingSystem(mutant), model
                    )
                    shortest = model.differing_word(as_model(mutant))
                    tallies[f"{kind}, caught"].append(verdict.status == "changed")
                    tallies[f"{kind}, by a shortest word"].append(
                        len(verdict.witness or ()) == len(shortest)
                    )
        print(f"With {NOISE:.1%} noise:" if noisy else "Without noise:")
        for name, tally in tallies.items():
            print(f"  {name:35} {sum(tally):5,} of {len(tally):,}", flush=True)


def differences(targets: list[Target], options: argparse.Namespace) -> None:
    for kind in FAULTS:
        counts, slowest = [], 0.0
        for target in targets:
            for mutant in mutants(target, kind, options.live):
                old, new = as_model(target), as_model(mutant)
                started = time.process_time()
                counts.append(len(bl.diff(old, new)))
                slowest = max(slowest, time.process_time() - started)
        print(
            f"{kind:15} one difference for {counts.count(1):,} of {len(counts):,}, "
            f"at most {max(counts)}; slowest {slowest:.2f} s"
        )


PARTS = {"cost": cost, "caught": caught, "live": live, "diff": differences}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", help="the models whose names hold one of these")
    parser.add_argument("--part", choices=PARTS, action="append")
    parser.add_argument("--mutants", type=int, default=300, help="of each kind, for each model")
    parser.add_argument("--live", type=int, default=13, help="how many go through check and diff")
    parser.add_argument("--passing", type=int, default=5, help="noisy checks of each target")
    options = parser.parse_args()
    targets = read_targets(options.folder, options.only)
    for part in options.part or PARTS:
        PARTS[part](targets, options)


if __name__ == "__main__":
    main()
