"""Runs Spin on a model and a never claim."""

import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

from blackbox_learn.errors import BlackboxError, LimitError, UsageError
from blackbox_learn.formats.promela import tabulated
from blackbox_learn.verifying.buchi import Buchi

MAX_SECONDS: Final = 600


class Spin:
    """Finds the programs at once, so that a missing one is reported before any work."""

    def __init__(self) -> None:
        if not shutil.which("spin"):
            raise UsageError(
                "An LTL formula needs the Spin model checker, and there is no spin on PATH. "
                "Install it with `apt install spin` or `brew install spin`, or from "
                "https://spinroot.com. Rules need no checker."
            )
        compilers = [name for name in ("cc", "gcc", "clang") if shutil.which(name)]
        if not compilers:
            raise UsageError(
                "Spin needs a C compiler, and there is no cc, gcc or clang on PATH. Install one "
                "with `apt install gcc` or `xcode-select --install`."
            )
        self.compiler = compilers[0]

    def accepts(
        self, rows: Sequence[Sequence[tuple[int, int]]], start: int, claim: Buchi, size: int
    ) -> bool:
        """Whether the claim accepts a run. `rows[state]` lists each step's kind and target.

        `start` is the kind of step 0, and `size` bounds the states that Spin can meet.
        """
        # Where a partial machine ends it takes steps of no kind, so that no run loops there.
        endless = [row or [(-1, state)] for state, row in enumerate(rows)]
        lines = [f"int state = 0, kind = {start};", *tabulated(endless, ("kind", "state"))]
        try:
            with TemporaryDirectory(prefix="blackbox-learn-") as folder:
                Path(folder, "model.pml").write_text("\n".join([*lines, *_never(claim), ""]))
                _run(folder, "spin", f"-P{self.compiler} -E -x c", "-a", "model.pml")
                _run(folder, self.compiler, "-w", "-DNOREDUCE", "-DNOFAIR", "-o", "pan", "pan.c")
                # Two nested searches, in which the claim and the model take turns.
                limits = f"-m{4 * size + 100}", f"-w{max(size.bit_length() + 1, 12)}"
                report = _run(folder, "./pan", "-a", "-n", *limits)
        except OSError as error:
            raise BlackboxError(
                f"Spin could not be run: {error}. It needs a temporary folder in which programs "
                "may be written and run; set TMPDIR to one."
            ) from None
        return found_a_run(report)


def found_a_run(report: str) -> bool:
    """Read pan's report. It exits with 0 whatever it found, and counts no error when cut short."""
    if re.search(r"^pan:\d+: acceptance cycle", report, re.MULTILINE):
        return True
    cut_short = re.search("too small|out of memory|not completed|MEMLIM", report)
    if cut_short or not re.search(r"errors: 0$", report, re.MULTILINE):
        raise LimitError(
            f"Spin did not finish its search, so there is no verdict. Free some memory, or try a "
            f"smaller formula. It said:\n{report[:600]}"
        )
    return False


def _never(claim: Buchi) -> Iterator[str]:
    def label(state: int) -> str:
        return f"{'accept_' if state in claim.accepting else ''}S{state}"

    yield "never {"
    for state, row in enumerate(claim.next):
        guards = defaultdict(list)
        for kind, targets in enumerate(row):
            for target in targets:
                guards[target].append("true" if state == claim.done else f"kind == {kind}")
        options = [f":: ({' || '.join(tests)}) -> goto {label(t)}" for t, tests in guards.items()]
        yield f"{label(state)}: if {' '.join(options) or ':: false'} fi;"
    yield "}"


def _run(folder: str, *command: str) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=MAX_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"{command[0]} ran past the limit of {MAX_SECONDS} s. Try a smaller formula."
        ) from None
    if done.returncode:
        raise BlackboxError(
            f"{command[0]} failed with status {done.returncode}. Check that Spin and the C "
            f"compiler work. It said:\n{done.stdout[-600:]}"
        )
    return done.stdout
