"""Seeded faults in a target machine. Every mutant behaves differently from its target."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, islice
from random import Random

from benchmarks.targets import Target
from blackbox_learn.models import Mealy


def as_model(target: Target) -> Mealy:
    return Mealy.from_tables(target.inputs, target.outputs, target.next, target.output)


def _change(row: list[int], choices: int, random: Random) -> None:
    letter = random.randrange(len(row))
    row[letter] = (row[letter] + random.randrange(1, choices)) % choices


def _output_fault(mutant: Target, random: Random) -> None:
    _change(random.choice(mutant.output), len(mutant.outputs), random)


def _transfer_fault(mutant: Target, random: Random) -> None:
    _change(random.choice(mutant.next), len(mutant.next), random)


def _extra_states(number: int, mutant: Target, random: Random) -> None:
    """A path of transitions leads through copies of its states, and only the last copy is wrong."""
    size = len(mutant.next)
    original = [list(row) for row in mutant.next]
    state = copy = random.randrange(size)
    for _ in range(number):
        letter = random.randrange(len(mutant.inputs))
        state = original[state][letter]
        mutant.next[copy][letter] = copy = len(mutant.next)
        mutant.next.append(list(original[state]))
        mutant.output.append(list(mutant.output[state]))
    if random.random() < 0.5:
        _change(mutant.output[-1], len(mutant.outputs), random)
    else:
        _change(mutant.next[-1], size, random)


# Each kind of fault, with the number of states that it must add.
FAULTS: dict[str, tuple[Callable[[Target, Random], None], int]] = {
    "output": (_output_fault, 0),
    "transfer": (_transfer_fault, 0),
    "1 extra state": (partial(_extra_states, 1), 1),
    "2 extra states": (partial(_extra_states, 2), 2),
    "3 extra states": (partial(_extra_states, 3), 3),
}


def mutants(target: Target, kind: str, number: int) -> Iterator[Target]:
    """In a minimal machine, any changed output or target is a change of behaviour."""
    fault, extra = FAULTS[kind]

    def made(seed: int) -> Target:
        tables = {name: list(map(list, getattr(target, name))) for name in ("next", "output")}
        mutant = replace(target, **tables)
        fault(mutant, Random(f"{target.name}/{kind}/{seed}"))
        return mutant

    def adds_its_states(mutant: Target) -> bool:
        return not extra or len(as_model(mutant).minimise().states) == len(target.next) + extra

    return islice(filter(adds_its_states, map(made, count())), number)
