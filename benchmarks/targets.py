"""Machines to learn, and the counting system that every tool is measured on."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Target:
    """A complete, minimal Mealy machine as tables. State 0 is initial."""

    name: str
    inputs: list[str]
    outputs: list[str]
    next: list[list[int]]
    output: list[list[int]]

    @classmethod
    def read(cls, path: Path) -> "Target":
        return cls(path.stem, **json.loads(path.read_text(encoding="utf-8")))


def read_targets(folder: Path, names: list[str] | None = None) -> list[Target]:
    paths = sorted(folder.glob("*.json"))
    chosen = [path for path in paths if not names or any(name in path.stem for name in names)]
    if not chosen:
        raise SystemExit(f"No matching *.json model in {folder}.")
    return [Target.read(path) for path in chosen]


class CutOff(BaseException):
    """The run has used its allowance. Not an Exception, so that no tool under test handles it."""


class CountingSystem:
    """Plays a target and counts every reset and step, for learning and testing alike."""

    def __init__(
        self, target: Target, limit: float = float("inf"), greeting: object = None
    ) -> None:
        self.moves = [
            {
                symbol: (targets[letter], target.outputs[outputs[letter]])
                for letter, symbol in enumerate(target.inputs)
            }
            for targets, outputs in zip(target.next, target.output, strict=True)
        ]
        self.limit = limit
        self.greeting = greeting
        self.state = self.resets = self.steps = 0

    @property
    def symbols(self) -> int:
        return self.resets + self.steps

    def reset(self) -> object:
        if self.symbols >= self.limit:
            raise CutOff
        self.resets += 1
        self.state = 0
        return self.greeting

    def step(self, symbol: str) -> str:
        self.steps += 1
        self.state, output = self.moves[self.state][symbol]
        return output


@dataclass(frozen=True)
class Cost:
    """What one run asked of the system, and whether it ended with the target."""

    symbols: int
    resets: int
    exact: bool
    cpu: float
