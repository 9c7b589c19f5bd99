"""A pytest file that takes every transition of a model, and does not import this package."""

import math
import re
from collections.abc import Iterator

from blackbox_learn.core.symbols import UNKNOWN, Symbol, greets, pluralise, show
from blackbox_learn.errors import LimitError, UsageError
from blackbox_learn.formats.pytest_systems import fixture_for
from blackbox_learn.models import DeterministicModel, Machine

MAX_TESTS = 100_000
MAX_INPUTS_WRITTEN = 5_000_000
_LONGEST_NAME = 60

# How a file of ours begins, by which it is told from code that must not be replaced.
OPENING = '"""Takes every transition of a state machine'

_HEAD = '''{opening} of {size}, and compares the outputs.

There is a test for each state: it sends the inputs that lead there, and then one more.
{whence}"""

{imports}import pytest
'''
_NO_FIXTURE = """
Define a fixture called `system` in conftest.py. It gives an object with reset() and step(input),
or a function from a tuple of inputs to the last output.
"""
_HELPERS = '''

def last_output(system, inputs):
    if not hasattr(system, "step"):
{function}
    output = system.reset()
    for given in inputs:
        output = system.step(given)
    return output


def frozen(value):
    """Lists, sets and dictionaries as tuples, which is how the model holds them."""
    if isinstance(value, dict | set | frozenset):
        parts = value.items() if isinstance(value, dict) else value
        return tuple(sorted(map(frozen, parts), key=repr))
    if isinstance(value, list | tuple):
        return tuple(map(frozen, value))
    return bytes(value) if isinstance(value, bytearray) else value


def check(system, inputs, expected):
    __tracebackhide__ = True
    output = {convert}(last_output(system, inputs))
    # Compared as text, because Python holds 1, 1.0 and True equal.
    assert repr(output) == repr(expected), f"after {{inputs}}"
'''
_LABEL = "        return system(tuple(inputs))"
_LAST_OF_EACH = """        output = system(tuple(inputs))
        return output[-1] if isinstance(output, list | tuple) else output"""


def write(model: DeterministicModel, system: str | None = None) -> str:
    """`system` is "module:name", "file.py:name", or the path of a [python] adapter file."""
    machine = model if isinstance(model, Machine) else model.minimise()
    if len(machine.states) * len(machine.inputs) > MAX_TESTS:
        raise LimitError(f"The model has more transitions than the limit of {MAX_TESTS:,} tests.")
    if len(machine.states) * len(machine.access[-1]) > MAX_INPUTS_WRITTEN:
        raise LimitError(
            "Each test spells out the way to its state. States times the longest way are past "
            f"the limit of {MAX_INPUTS_WRITTEN:,}, so use check instead."
        )
    fixture = fixture_for(system, machine) if system else None
    one_each = not machine.state_outputs and not any(type(o) is tuple for o in machine.outputs)
    parts = [
        _HEAD.format(
            opening=OPENING,
            size=pluralise(len(machine.states), "state"),
            whence="" if fixture else _NO_FIXTURE,
            imports="".join(f"{line}\n" for line in [*fixture.imports, ""]) if fixture else "",
        ),
        fixture.text if fixture else "",
        _HELPERS.format(
            function=_LAST_OF_EACH if one_each else _LABEL,
            convert="bool" if machine.acceptor else "frozen",
        ),
        *_tests(machine),
        fixture.appendix if fixture else "",
    ]
    return "".join(parts)


def _tests(machine: Machine) -> Iterator[str]:
    if machine.greeting is not UNKNOWN and (machine.state_outputs or greets(machine.greeting)):
        greeting = _literal(machine.greeting)
        yield f"\n\ndef test_before_any_input(system):\n    check(system, [], {greeting})\n"
    taken: set[str] = set()
    for state, letters in enumerate(machine.access):
        word = machine.inputs.decode(letters)
        outputs = [machine.move(state, letter)[1] for letter in range(len(machine.inputs))]
        rows = [
            f"        ({_literal(symbol)}, {_literal(output)}),\n"
            for symbol, output in zip(machine.inputs, outputs, strict=True)
            if output is not UNKNOWN
        ]
        given = machine.names[state] if machine.names else ""
        title = (
            f"in {given}"
            if given
            else " ".join(["after", *map(show, word)])
            if word
            else "at the start"
        )
        name = re.sub(r"[^A-Za-z0-9]+", "_", title).strip("_")[:_LONGEST_NAME]
        while name in taken:
            name += f"_{state}"
        taken.add(name)
        if rows:
            yield (
                '\n\n@pytest.mark.parametrize(\n    ("given", "expected"),\n'
                f"    [\n{''.join(rows)}    ],\n)\ndef test_{name}(system, given, expected):\n"
                f"    check(system, [{', '.join([*map(_literal, word), 'given'])}], expected)\n"
            )


def _literal(symbol: Symbol) -> str:
    if type(symbol) is tuple:
        return f"({', '.join(map(_literal, symbol))}{',' * (len(symbol) == 1)})"
    if type(symbol) is float and not math.isfinite(symbol):
        return f"float('{symbol}')"
    if symbol is None or type(symbol) in (str, bytes, int, float, bool):
        return repr(symbol)
    raise UsageError(
        f"The symbol {show(symbol)} is a {type(symbol).__name__}, which a test file cannot spell. "
        "Use strings, numbers, booleans, None, bytes, or tuples of these."
    )
