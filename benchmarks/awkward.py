"""Learns awkward systems through each adapter, and counts the confident wrong answers.

    python -m benchmarks.awkward --runs 504 --jobs 6

A seed gives a small random machine, an adapter, one quirk and sometimes a second one.
"""

import argparse
import marshal
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from random import Random

import blackbox_learn as bl
from benchmarks import awkward_system

ADAPTERS = ["process", "tcp", "attached", "udp", "http", "python", "command"]
# Those that start a process for every run are slow, and get half as many turns.
TURNS = ADAPTERS + ADAPTERS[1:-1]
# Each quirk, and what a correct diagnosis of it says.
QUIRKS = {
    "delay": "late",
    "parts": "late",
    "warm-up": "`ready`|has started",
    "crash": "EXITED|CLOSED|crash|RuntimeError|server is running",
    "rare": "rare",
    "glitch": "garbled",
    "leak": "survives the reset",
}
# No deterministic model is right for a run that has met one of these.
NO_MODEL = ("crash", "rare", "leak")
# A run that takes longer counts as another error.
SECONDS = 240
ENDINGS = ["right", "diagnosed", "never met", "other error", "WRONG"]


def generate(seed: int) -> tuple[str, dict, dict]:
    random = Random(seed)
    adapter, first = TURNS[seed % len(TURNS)], list(QUIRKS)[seed // len(TURNS) % len(QUIRKS)]
    states, inputs = (
        random.randint(2, 3),
        "abc"[: random.randint(2, 2 if adapter == "command" else 3)],
    )
    table = {
        (state, symbol): (f"{symbol}{random.choice(['yes', 'no'])}", random.randrange(states))
        for state, symbol in product(range(states), inputs)
    }
    for state in range(states - 1):
        table[state, inputs[-1]] = (table[state, inputs[-1]][0], state + 1)
    place = lambda: (random.randrange(states), random.choice(inputs))  # noqa: E731
    settings = {
        "delay": ((states - 1, "a"), random.choice([0.003, 0.02, 0.15])),
        "parts": (place(), random.choice([0.002, 0.02])),
        "warm-up": random.choice([0.02, 0.2, 1.0]),
        "crash": (place(), random.choice([0.005, 0.02, 0.1])),
        "rare": (place(), random.choice([0.01, 0.03, 0.1])),
        "glitch": int(2 ** random.uniform(0, 11)),
        "leak": tuple(random.sample(inputs, 2)),
    }
    names = [first, *random.sample(list(QUIRKS), random.random() < 0.25)]
    if "delay" in names and adapter in ("process", "tcp", "udp") and random.random() < 0.5:
        # The input is silent at first, and answers late in another state.
        table[0, "a"] = ("", table[0, "a"][1])
    return adapter, table, {name: settings[name] for name in names}


def make(adapter: str, folder: str, inputs: list[str], stack: ExitStack) -> object:
    program = [sys.executable, "-S", awkward_system.__file__, folder]
    if adapter == "process":
        return bl.adapters.Process([*program, "process"], inputs)
    if adapter == "command":
        return bl.adapters.Command([*program, "command", "{word}"], inputs, label="output")
    if adapter == "python":
        calls = {symbol: ("step", symbol) for symbol in inputs}
        return bl.adapters.Calls(lambda: awkward_system.Awkward(folder), calls)
    if adapter == "http":
        body = [{"match": r"(?s)\n\n(.*)", "name": r"\1"}]
        requests = {symbol: f"GET /{symbol}" for symbol in inputs}
        return bl.adapters.Http(None, requests, body, command=[*program, "http", "{port}"])
    if adapter != "attached":
        kind = bl.adapters.Tcp if adapter == "tcp" else bl.adapters.Udp
        return kind(None, inputs, command=[*program, adapter, "{port}"])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    server = stack.enter_context(subprocess.Popen([*program, "tcp", str(address[1])]))
    stack.callback(server.kill)
    for _ in range(600):
        with socket.socket() as client:
            if not client.connect_ex(address):
                break
        time.sleep(0.05)
    return bl.adapters.Tcp("{}:{}".format(*address), inputs)


def is_right(model: bl.Machine, table: dict) -> bool:
    """Adapters join the parts of a reply in their own ways, so only letters are compared."""
    pairs = [(model.start, 0)]
    for ours, theirs in pairs:
        for letter, symbol in enumerate(model.inputs):
            target, output = model.move(ours, letter)
            reply, state = table[theirs, symbol]
            if re.sub("SILENT|[^a-z]", "", output) != reply:
                return False
            if (target, state) not in pairs:
                pairs.append((target, state))
    return True


def trial(seed: int, effort: float) -> tuple[int, str, list[str], str, str]:
    adapter, table, quirks = generate(seed)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        Path(folder, "system").write_bytes(marshal.dumps((table, quirks)))
        inputs = sorted({symbol for _, symbol in table})
        try:
            result = bl.learn(
                make(adapter, folder, inputs, stack), seed=seed, effort=effort, time_limit=SECONDS
            )
            # These are the cases in which the command fails though the library returns.
            error = result.summary() if result.partial or result.wall else ""
        except bl.BlackboxError as raised:
            error = str(raised)
        met = [quirk for quirk in quirks if Path(folder, quirk).exists()]
    if error:
        ending = (
            "diagnosed"
            if any(re.search(QUIRKS[q], error.replace(" + ", "")) for q in met)
            else "other error"
        )
    elif set(met).intersection(NO_MODEL):
        ending = "WRONG"
    elif "leak" in quirks:
        # The system never once answered as it does when it is clean.
        ending = "never met"
    elif is_right(result.model, table):
        ending = "never met" if set(quirks).intersection(NO_MODEL) else "right"
    else:
        ending = "WRONG"
    return seed, adapter, list(quirks), ending, error or f"{quirks}\n{result.summary()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=504)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, nargs="+", help="only these")
    parser.add_argument("--jobs", type=int, default=6)
    parser.add_argument("--effort", type=float, default=0.1)
    given = parser.parse_args()
    seeds = given.seeds or range(given.first, given.first + given.runs)
    counts: Counter[tuple[str, str]] = Counter()
    with ProcessPoolExecutor(given.jobs) as pool:
        for done in as_completed([pool.submit(trial, seed, given.effort) for seed in seeds]):
            seed, adapter, quirks, ending, text = done.result()
            counts.update((row, ending) for row in (adapter, quirks[0], "all"))
            details = f"\n{text}\n" if ending in ENDINGS[3:] else ""
            print(seed, adapter, "+".join(quirks), ending, details, file=sys.stderr, flush=True)
    print("| | " + " | ".join(ENDINGS) + " |\n" + "|---" * (len(ENDINGS) + 1) + "|")
    for row in (*QUIRKS, *ADAPTERS, "all"):
        print(f"| {row} | " + " | ".join(str(counts[row, ending]) for ending in ENDINGS) + " |")


if __name__ == "__main__":
    main()
