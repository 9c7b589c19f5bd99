"""Reads an adapter file, and makes the adapter that it describes."""

import os
import re
import tomllib
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from msgspec import field

from blackbox_learn.adapters.base import Adapter
from blackbox_learn.adapters.settings import Table, checked
from blackbox_learn.errors import FileError, LimitError, UsageError, suggest
from blackbox_learn.files import PathLike, read_text

MAX_ADAPTER_CHARACTERS = 4 * 2**20

# Each table with its module, its class, and the key that is the class's first argument.
_SYSTEMS = {
    "process": ("process", "Process", "command"),
    "command": ("command", "Command", "command"),
    "tcp": ("sockets", "Tcp", "address"),
    "udp": ("sockets", "Udp", "address"),
    "http": ("web", "Http", "address"),
}
_PYTHON = {"factory": "Calls", "object": "Steps", "function": "Function"}


class AdapterFile(Table, frozen=True, kw_only=True):
    description: str = ""
    kind: Literal["mealy", "moore", "dfa", "nfa", None] = None
    process: dict[str, Any] | None = None
    command: dict[str, Any] | None = None
    python: dict[str, Any] | None = None
    tcp: dict[str, Any] | None = None
    udp: dict[str, Any] | None = None
    http: dict[str, Any] | None = None
    inputs: dict[str, Any] | list[Any] = field(default_factory=dict)
    outputs: list[dict[str, Any]] = field(default_factory=list)
    rules: list[dict[str, Any]] = field(default_factory=list)


def ready_made() -> dict[str, Path]:
    """The adapter files that come with the package, by name."""
    package = Path(__file__).parent
    # An editable install runs from the checkout, where the folder is beside the package.
    folder = package / "ready_made"
    folder = folder if folder.is_dir() else package.parent / "adapters"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def adapter_path(source: PathLike) -> Path:
    """The file that a path, or the name of a ready-made adapter, stands for."""
    path, name = Path(source), os.fspath(source)
    if path.suffix or os.sep in name:
        return path
    known = ready_made()
    # A program called `ed` in the working folder is not an adapter file.
    if name.lower() in known and (not path.is_file() or os.access(path, os.X_OK)):
        return known[name.lower()]
    if path.exists():
        return path
    nearby = [file.name for file in Path().glob("*.toml") if file.name != "pyproject.toml"]
    hint = suggest(name, [*known, *nearby])
    raise FileError(f"{name!r} is neither a file nor a ready-made adapter. {hint}")


def read_adapter_file(path: Path) -> AdapterFile:
    text = read_text(path)
    if len(text) > MAX_ADAPTER_CHARACTERS:
        raise LimitError(f"{path} is larger than the limit of 4 MiB for an adapter file.")
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise FileError(f"{path} is not valid TOML: {error}. {_advice(error, text)}") from None
    except RecursionError:
        raise LimitError(f"{path} is nested too deeply to be an adapter file.") from None
    if isinstance(document.get("kind"), str):
        document["kind"] = document["kind"].lower()
    if isinstance(document.get("command"), str | list):
        raise FileError(f"{path}: command must be inside a table. Put [process] above it.")
    for name in ("outputs", "rules"):
        if isinstance(document.get(name), dict):
            raise FileError(f"{path}: write [[{name}]], with two brackets, above each rule.")
    try:
        return checked(document, AdapterFile, str(path))
    except UsageError as error:
        raise FileError(str(error)) from None


def _advice(error: tomllib.TOMLDecodeError, text: str) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    if "overwrite" in str(error) or "twice" in str(error):
        return f"{line.partition('=')[0].strip()} is there twice. Give each name once."
    if line.startswith("```"):
        return "Remove the lines of backticks, which belong to the page that it was copied from."
    if "\xa0" in line:
        return "The line has a non-breaking space. Type an ordinary one in its place."
    if "\\" in line:
        return "Put a pattern in 'single quotes', where a backslash stands for itself."
    return 'Write name = "text", with straight quotes; a name with spaces or signs needs them too.'


def load_adapter(source: PathLike, *, address: str | None = None) -> Adapter:
    """The adapter for a file or a ready-made name. It starts nothing until it is first used.

    `address` points a network adapter at a running server, in place of the one that it starts.
    """
    path = adapter_path(source)
    file = read_adapter_file(path)
    try:
        adapter = _build(file, path.parent, address)
    except UsageError as error:
        raise FileError(f"{path}: {error}") from None
    adapter.default_kind = file.kind or adapter.default_kind
    adapter.rule_tables = tuple(file.rules)
    return adapter


def _build(file: AdapterFile, here: Path, address: str | None) -> Adapter:
    names = [*_SYSTEMS, "python"]
    name = _only([name for name in names if getattr(file, name) is not None], names, "[{}]")
    settings = dict(getattr(file, name))
    for misplaced in ("inputs", "outputs", "kind", "description"):
        if misplaced in settings:
            raise UsageError(f"{misplaced} is inside [{name}]. Move it above that line.")
    settings["here"] = here
    if name == "python":
        first = _python_key(settings)
        module, class_name = "calls", _PYTHON[first]
    else:
        module, class_name, first = _SYSTEMS[name]
    if first == "address":
        attached = settings.pop("attached", {})
        if not isinstance(attached, dict):
            raise UsageError(f"attached must be a table: [{name}.attached].")
        if address is not None:
            settings |= {"command": None, "address": address}
        if not settings.get("command"):
            settings |= attached
    elif address is not None:
        raise UsageError(f"[{name}] has no address. Only [tcp], [udp] and [http] take one.")
    make = getattr(import_module(f"blackbox_learn.adapters.{module}"), class_name)
    adapter: Adapter = make(settings.pop(first, None), file.inputs, file.outputs, **settings)
    return adapter


def _python_key(settings: dict[str, Any]) -> str:
    from blackbox_learn.adapters.calls import PythonSettings

    checked(settings, PythonSettings, "[python]")
    return _only([key for key in _PYTHON if key in settings], list(_PYTHON), "{}")


def _only(given: list[str], choices: list[str], form: str) -> str:
    if len(given) != 1:
        found = " and ".join(map(form.format, given)) or "none"
        listed = ", ".join(map(form.format, choices))
        raise UsageError(f"Give exactly one of {listed}; the file has {found}.")
    return given[0]
