"""The `system` fixture of a generated test file: Python code, driven without this package."""

import inspect
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from blackbox_learn.core import values
from blackbox_learn.core.toml_files import read_toml
from blackbox_learn.errors import UsageError
from blackbox_learn.models import Machine

_FIXTURE = """

@pytest.fixture
def system({arguments}):
{finding}    target = attrgetter({name!r})(import_module({module!r}))
    return {made}
"""
_FINDING = """    file = Path({file!r})
    folder = next((p for p in Path(__file__).parents if (p / file).exists()), Path.cwd())
    monkeypatch.syspath_prepend((folder / file).parent)
"""
_INSTANCE = "target() if isinstance(target, type) else target"
_CALLS = '''

# For each input: the method or attribute, its arguments, and how often one run may use it.
CALLS = {{
{rows}}}


class Calls:
    def __init__(self, factory):
        self.factory = factory

    def reset(self):
        self.instance, self.sent = self.factory(), []

    def step(self, given):
        """What the call returns, or the name of what it raises."""
        name, arguments, keywords, most = deepcopy(CALLS[given])
        self.sent.append(given)
        if most and self.sent.count(given) > most:
            return "CAPPED"
        try:
            member = attrgetter(name)(self.instance)
            result = drained(member(*arguments, **keywords)) if callable(member) else member
        except (Exception, SystemExit) as error:
            result = error
        return plain(result, {hide!r})
'''


class Fixture(NamedTuple):
    imports: list[str]
    text: str
    # What goes below the tests.
    appendix: str = ""


def fixture_for(system: str, machine: Machine) -> Fixture:
    if not system.lower().endswith(".toml"):
        return _fixture(system, Path(), _INSTANCE)
    path = Path(system)
    file = read_toml(path)
    table, inputs = file.get("python"), file.get("inputs", {})
    inputs = inputs if isinstance(inputs, dict) else {given: given for given in inputs}
    if not isinstance(table, dict):
        raise _refusal(path, "it has no [python] table")
    keys = table.keys() - {"timeout", "install", "shares_state", "hide", "state_name", "reset_cost"}
    if file.get("outputs") or keys not in ({"factory"}, {"object"}, {"function"}):
        raise _refusal(path, "it has output rules or settings that change outputs")
    if re.search(r"\$\{|\{(here|python|unique)\}", repr(inputs)):
        raise _refusal(path, "its inputs have placeholders")
    if missing := [symbol for symbol in machine.inputs if symbol not in inputs]:
        raise UsageError(f"{path} has no input {missing[0]!r}. Name the model's own adapter file.")
    reference = str(table[key := keys.pop()]).removeprefix("{here}/")
    if key != "factory":
        if any(given != name for name, given in inputs.items()):
            raise _refusal(path, "its inputs send values other than their names")
        return _fixture(reference, path.parent, _INSTANCE)
    rows = "".join(f"    {name!r}: {_call(given)!r},\n" for name, given in inputs.items())
    imports, text, _ = _fixture(reference, path.parent, "Calls(target)")
    hide = table.get("hide", [])
    calls = _CALLS.format(rows=rows, hide=[hide] if isinstance(hide, str) else hide)
    own_imports, _, code = inspect.getsource(values).split('"""\n\n', 1)[1].partition("\n\n")
    imports += ["from copy import deepcopy", *own_imports.splitlines()]
    imports.sort(key=lambda line: (line.startswith("from"), line))
    return Fixture(imports, calls[1:] + text, f"\n\n# How a result becomes an output.\n\n{code}")


def _call(given: Any) -> tuple[Any, ...]:
    if isinstance(given, dict):
        return given.get("call"), given.get("args", []), given.get("kwargs", {}), given.get("max")
    name, *arguments = given if isinstance(given, list) else [given]
    return name, arguments, {}, None


def _fixture(reference: str, folder: Path, made: str) -> Fixture:
    source, _, name = reference.rpartition(":")
    if not (source and name):
        raise UsageError(f'{reference!r} names nothing. Write "module:name" or "file.py:name".')
    imports, finding = (
        ["from importlib import import_module", "from operator import attrgetter"],
        "",
    )
    if source.endswith(".py"):
        if not (folder / source).is_file():
            raise UsageError(f"There is no file {folder / source}. Check the path.")
        finding = _FINDING.format(file=Path(os.path.relpath(folder / source)).as_posix())
        imports.append("from pathlib import Path")
        source = Path(source).stem
    arguments = "monkeypatch" if finding else ""
    text = _FIXTURE.format(
        arguments=arguments, finding=finding, name=name, module=source, made=made
    )
    return Fixture(imports, text)


def _refusal(path: Path, reason: str) -> UsageError:
    return UsageError(
        f"A test file cannot drive {path} by itself, since {reason}. Leave the system out, and "
        "define the fixture `system` yourself. It may yield what load_adapter gives."
    )
