"""Systems whose replies vary: our cost and error beside AALpy's, and how well `check` does.

python -m benchmarks.varying MODELS nondeterministic|stochastic|check [--seeds 5] [NAME...]
"""

import argparse
import contextlib
import io
import json
import math
import random
import time
from collections import Counter
from itertools import groupby
from pathlib import Path
from statistics import mean, median

import blackbox_learn as bl
from benchmarks.targets import CutOff
from blackbox_learn.models import Nondeterministic, Stochastic

CUT_OFF = 2_000_000
HORIZONS = (5, 10, 15, 20)


def read(path):
    data = json.loads(path.read_text(encoding="utf-8"))
    kind = Stochastic if data["kind"] == "mdp" else Nondeterministic
    transitions = [
        (state, symbol, data["outputs"][outcome[0]], *outcome[1:])
        for state, row in enumerate(data["transitions"])
        for symbol, cell in zip(data["inputs"], row, strict=True)
        for outcome in cell
    ]
    return minimal(kind.from_transitions(transitions, 0, inputs=data["inputs"]))


def minimal(model):
    blocks, count = [0] * len(model.states), 0
    while count < (count := len(set(blocks))):
        numbers = {}
        shapes = [
            tuple(tuple((c.output, c.probability, blocks[c.target]) for c in cell) for cell in row)
            for row in model.table
        ]
        blocks = [numbers.setdefault(shape, len(numbers)) for shape in shapes]
    arcs = {
        (blocks[arc.source], arc.input, arc.output, blocks[arc.target], *arc.figures.values())
        for arc in model.transitions()
    }
    return type(model).from_transitions(arcs, blocks[0], inputs=model.inputs)


def structure(model):
    return [[[(c.output, c.target) for c in cell] for cell in row] for row in model.table]


class Playing:
    """Plays a model, and counts every reset and step."""

    def __init__(self, model, seed, limit=CUT_OFF):
        self.rows = [dict(zip(model.inputs, row, strict=True)) for row in model.table]
        self.random, self.limit = random.Random(f"system {seed}"), limit
        self.state = self.symbols = 0

    def reset(self):
        if self.symbols >= self.limit:
            raise CutOff
        self.symbols += 1
        self.state = 0

    def step(self, symbol):
        self.symbols += 1
        cell = self.rows[self.state][symbol]
        if len(cell) > 1:
            cell = self.random.choices(cell, [choice.probability or 1 for choice in cell])
        self.state = cell[0].target
        return cell[0].output


def highest_chances(model, output):
    """The highest probability of the output within each horizon."""
    values = [0.0] * len(model.states)
    for steps in range(1, max(HORIZONS) + 1):
        values = [
            max(
                sum(c.probability * (1 if c.output == output else values[c.target]) for c in cell)
                for cell in row
            )
            for row in model.table
        ]
        if steps in HORIZONS:
            yield values[0]


def error(model, target):
    """The mean error over each output and horizon whose true probability is neither 0 nor 1."""
    return mean(
        abs(ours - true)
        for output in target.outputs[1:]
        for ours, true in zip(
            highest_chances(model, output), highest_chances(target, output), strict=True
        )
        if 1e-3 < true < 1 - 1e-3
    )


def ours(target, seed):
    system, first, started = Playing(target, seed), [], time.process_time()

    def watch(hypothesis):
        if not first and structure(hypothesis) == structure(target):
            first.append(system.symbols)

    system.limit, settings = math.inf, {"on_hypothesis": watch, "max_steps": CUT_OFF}
    model = bl.learn(system, target.inputs, target.kind, seed=seed, **settings).model
    return outcome(model, target, system, first, started)


def outcome(model, target, system, first, started):
    return {
        "cpu": round(time.process_time() - started, 1),
        "to_right": first[0] if first else None,
        "symbols": system.symbols,
        "states": model and len(model.states),
        "exact": bool(model) and structure(model) == structure(target),
        "error": round(error(model, target), 4) if model and target.has_probabilities else None,
    }


def aalpy(target, seed):
    from aalpy.base import SUL
    from aalpy.learning_algs import run_non_det_Lstar, run_stochastic_Lstar
    from aalpy.oracles import RandomWalkEqOracle, RandomWordEqOracle

    system, first, started = Playing(target, seed, CUT_OFF // 2), [], time.process_time()
    inputs, latest = list(target.inputs), [None]

    class Wrapped(SUL):
        def pre(self):
            system.reset()

        def post(self):
            pass

        def step(self, letter):
            return None if letter is None else system.step(letter)

    def converted(automaton):
        rows = [
            (
                state.state_id,
                symbol,
                *((c[1], c[0].state_id, c[2]) if len(c) > 2 else (c[0], c[1].state_id)),
            )
            for state in automaton.states
            for symbol, cell in state.transitions.items()
            for c in cell
        ]
        start = automaton.initial_state.state_id
        return type(target).from_transitions(rows, start, inputs=inputs)

    def watched(hypothesis):
        latest[0] = minimal(converted(hypothesis))
        if structure(latest[0]) == structure(target):
            first.append(system.symbols)
            return None
        return find(hypothesis)

    random.seed(seed)
    sul = Wrapped()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(CutOff):
        if target.has_probabilities:
            system.limit = CUT_OFF
            oracle = RandomWalkEqOracle(inputs, sul, num_steps=2000, reset_prob=0.25)
            settings = {"n_resample": 1000, "cex_processing": "longest_prefix", "print_level": 0}
            latest[0] = converted(
                run_stochastic_Lstar(inputs, sul, oracle, automaton_type="smm", **settings)
            )
        else:
            oracle = RandomWordEqOracle(
                inputs, sul, num_walks=5000, min_walk_len=5, max_walk_len=20
            )
            find, oracle.find_cex = oracle.find_cex, watched
            run_non_det_Lstar(inputs, sul, oracle, n_sampling=5, print_level=0)
    return outcome(latest[0], target, system, first, started)


def compare(targets, seeds, tools):
    for name, target in targets.items():
        for tool in tools:
            runs = [tool(target, seed) for seed in seeds]
            middles = {
                key: round(median(values), 4)
                for key in ("to_right", "symbols", "states", "error", "cpu")
                if (values := [run[key] for run in runs if run[key] is not None])
            }
            exact = f"exact {sum(run['exact'] for run in runs)}/{len(runs)}"
            print(name, tool.__name__, exact, middles, [run["states"] for run in runs], flush=True)


def mutant(target, chance, new_reply):
    """The target with one probability moved by 0.1, or with a new reply at 5%, in one place."""
    rows = [[*arc[:4], arc.figures["probability"]] for arc in target.transitions()]
    cells = [list(cell) for _, cell in groupby(rows, lambda row: row[:2])]
    if new_reply:
        cell = chance.choice(cells)
        for row in cell:
            row[4] *= 0.95
        rows.append([*cell[0][:2], "new", cell[0][3], 0.05])
    else:
        cell = chance.choice([cell for cell in cells if len(cell) > 1])
        giver = chance.choice([row for row in cell if row[4] > 0.1001])
        giver[4] -= 0.1
        chance.choice([row for row in cell if row is not giver])[4] += 0.1
    return Stochastic.from_transitions(rows, 0, inputs=target.inputs)


def checks(targets, seeds, runs):
    """`runs` of each sort for each model and seed, against the model that was learned with it."""
    for name, target in targets.items():
        failed, costs = Counter(), []
        for seed in seeds:
            model = bl.learn(Playing(target, seed), target.inputs, "stochastic", seed=seed).model
            chance = random.Random(seed)
            for run in range(runs):
                systems = {
                    "unchanged": target,
                    "moved": mutant(target, chance, False),
                    "new reply": mutant(target, chance, True),
                }
                for sort, system in systems.items():
                    verdict = bl.check(Playing(system, f"{seed} {run} {sort}"), model)
                    failed[sort] += not verdict
                    costs += [verdict.resets + verdict.steps] * (system is target)
        print(
            name,
            f"of {len(costs)} each, failed:",
            dict(failed),
            "symbols",
            median(costs),
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("what", choices=["nondeterministic", "stochastic", "check"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", choices=["ours", "aalpy"])
    parser.add_argument("--runs", type=int, default=10, help="checks of each sort for each seed")
    given = parser.parse_args()
    paths = sorted(given.models.glob("onfsm-*" if given.what == "nondeterministic" else "mdp-*"))
    targets = {
        p.stem: read(p) for p in paths if not given.names or any(n in p.stem for n in given.names)
    }
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    if given.what == "check":
        checks(targets, seeds, given.runs)
        return
    compare(targets, seeds, [tool for tool in (ours, aalpy) if given.only in (None, tool.__name__)])


if __name__ == "__main__":
    main()
