"""Random machines, a counting system, and what tests need from outside."""

from pathlib import Path
from random import Random

import pytest

from blackbox_learn.models import DFA, Mealy, Moore

ROOT = Path(__file__).parents[2]
KINDS = [Mealy, Moore, DFA]


def needs(program):
    """The test is skipped where the program is not installed."""
    return pytest.mark.needs.with_args(program)


def random_machine(kind, seed, states=6, inputs="ab", outputs=2):
    """The minimal form of a random machine, which may have fewer states."""
    random = Random(seed)
    symbols = [False, True] if kind.acceptor else [f"o{code}" for code in range(outputs)]
    next = [[random.randrange(states) for _ in inputs] for _ in range(states)]
    labels = [random.randrange(len(symbols)) for _ in next]
    output = [
        [labels[target] if kind.state_outputs else random.randrange(outputs) for target in row]
        for row in next
    ]
    greeting = symbols[labels[0]] if kind.state_outputs else None
    return kind.from_tables(inputs, symbols, next, output, greeting=greeting).minimise()


class Playing:
    """A model as a plain reset/step object that keeps every run."""

    def __init__(self, model):
        self.model = model
        self.runs = []

    @property
    def steps(self):
        return sum(map(len, self.runs))

    def reset(self):
        self.runs.append([])
        self.state = self.model.start
        return self.model.greeting

    def step(self, symbol):
        self.runs[-1].append(symbol)
        self.state, output = self.model.move(self.state, self.model.inputs.position(symbol))
        return output


def as_function(model):
    return lambda word: model.trace(word).outputs[-1]


class Simple:
    """A system from a function of the run so far."""

    def __init__(self, reply):
        self.reply = reply

    def reset(self):
        self.word = ""

    def step(self, symbol):
        self.word += symbol
        return self.reply(self.word)
