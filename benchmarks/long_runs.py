"""Workers, kills and the journal's cost, on a published model.

python -m benchmarks.long_runs speed-up MODEL.json
python -m benchmarks.long_runs kills MODEL.json
python -m benchmarks.long_runs journal MODEL.json
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from random import Random
from typing import Any

import blackbox_learn as bl
from benchmarks.targets import CountingSystem, Target


class Sleeping(CountingSystem):
    def __init__(self, target: Target, seconds: float) -> None:
        super().__init__(target)
        self.seconds = seconds

    def reset(self) -> None:
        time.sleep(self.seconds)
        super().reset()


def saved(model: bl.Model) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.json"))
        return path.read_bytes()


def local_cluster(size: int) -> Any:
    """Separate processes on the loopback interface, with no dashboard."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=size,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


def speed_up(options: argparse.Namespace) -> None:
    target = Target.read(options.model)
    rows: list[tuple[float, bytes]] = []

    def measure(name: str, **where: object) -> None:
        started = time.monotonic()
        result = bl.learn(Sleeping(target, 0.02), target.inputs, effort=options.effort, **where)
        rows.append((time.monotonic() - started, saved(result.model)))
        print(
            f"{name:24} {rows[-1][0]:6.1f} s  {rows[0][0] / rows[-1][0]:4.1f} times  "
            f"{result.resets:6} resets  {len(result.model.states)} states  "
            f"same file: {rows[-1][1] == rows[0][1]}  load: {os.getloadavg()[0]:.1f}",
            flush=True,
        )

    measure("1 worker")
    measure("8 workers", workers=8)
    with local_cluster(8) as cluster:
        measure("Dask, 8 processes", scheduler=cluster.scheduler_address)
        victim = cluster.workers[0].pid
        threading.Timer(rows[-1][0] / 2, os.kill, [victim, signal.SIGKILL]).start()
        measure("Dask, one killed halfway", scheduler=cluster.scheduler_address)


def journal_cost(options: argparse.Namespace) -> None:
    target = Target.read(options.model)

    def cpu(**journal: object) -> tuple[float, bl.Result]:
        started = time.process_time()
        result = bl.learn(CountingSystem(target), target.inputs, effort=options.effort, **journal)
        return time.process_time() - started, result

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.journal")
        rounds = [(cpu(), cpu(journal=path), cpu(journal=path, resume=True)) for _ in range(3)]
        bare, kept, replayed = (min(seconds for seconds, _ in runs) for runs in zip(*rounds))  # noqa: B905
        result = rounds[0][0][1]
        print(
            f"{result.resets} resets, {result.steps} steps. CPU: {bare:.2f} s without a journal, "
            f"{kept:.2f} s with one, {replayed:.2f} s to replay it. The journal adds "
            f"{(kept - bare) / result.resets * 1e6:.0f} microseconds and "
            f"{path.stat().st_size / result.resets:.0f} bytes a reset."
        )


class Tallying(Sleeping):
    """Adds a byte to a file at each reset, so that the count outlives a kill."""

    def __init__(self, target: Target, tally: Path) -> None:
        super().__init__(target, 0.001)
        self.tally = tally.open("ab", buffering=0)

    def reset(self) -> None:
        self.tally.write(b".")
        super().reset()


def one_life(options: argparse.Namespace) -> None:
    target, folder = Target.read(options.model), options.folder
    system = Tallying(target, folder / "tally")
    journal = folder / "model.journal"
    result = bl.learn(system, target.inputs, effort=options.effort, journal=journal, resume=True)
    result.model.save(folder / "model.json")


def kills(options: argparse.Namespace, count: int = 50) -> None:
    def life(folder: Path) -> subprocess.Popen[bytes]:
        arguments = [options.model, "--effort", str(options.effort), "--folder", folder]
        return subprocess.Popen([sys.executable, "-m", __spec__.name, "one-life", *arguments])

    def resets(folder: Path) -> int:
        tally = folder / "tally"
        return tally.stat().st_size if tally.exists() else 0

    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        whole, broken = Path(first), Path(second)
        life(whole).wait()
        killed = 0
        random = Random(0)
        for _ in range(count):
            moment = resets(broken) + random.randrange(1, 3 * resets(whole) // (2 * count))
            with life(broken) as process:
                while resets(broken) < moment and process.poll() is None:
                    time.sleep(random.random() / 200)
                process.kill()
            killed += process.returncode == -signal.SIGKILL
        life(broken).wait()
        same = (whole / "model.json").read_bytes() == (broken / "model.json").read_bytes()
        print(
            f"{killed} kills. Same file: {same}. Resets: {resets(whole)} unbroken, "
            f"{resets(broken)} in all, {(resets(broken) - resets(whole)) / killed:.1f} more a kill."
        )


def main() -> None:
    parts = {"speed-up": speed_up, "kills": kills, "journal": journal_cost, "one-life": one_life}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("model", type=Path, help="a Mealy machine as JSON tables")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()
