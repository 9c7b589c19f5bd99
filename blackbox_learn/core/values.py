"""Turns what Python code returns into an output that a model file can hold.

A container becomes a tuple, and a record becomes text such as `Point(x=1, y=2)`. An object that
has methods and no `__eq__` becomes the name of its class.

Generated test files hold a copy of this module, so it uses only the standard library.
"""

import dataclasses
import re
from collections import OrderedDict, UserString
from collections.abc import Collection, Iterator, Mapping, Sequence, Set, ValuesView
from enum import Enum
from itertools import islice
from typing import Any

_SCALARS = (str, bytes, int, float, bool, type(None))
_DEEPEST = 20
MOST_ITEMS = 1000
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class _Text(str):
    """Text that stands without quotes inside a record."""

    def __repr__(self) -> str:
        return str(self)


def plain(value: Any, hide: Collection[str] = ()) -> Any:
    """The value as an output, without the fields and keys that `hide` names."""
    return value if type(value) in _SCALARS else _exact(_plain(value, hide, ()))


def drained(value: Any) -> Any:
    """The items of a generator, which has done nothing until they are asked for."""
    if not (isinstance(value, Iterator) and type(value).__module__ in ("builtins", "itertools")):
        return value
    return tuple(islice(value, MOST_ITEMS))


def _exact(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_exact, value))
    return str.__str__(value) if type(value) is _Text else value


def _plain(value: Any, hide: Collection[str], inside: tuple[int, ...]) -> Any:
    kind: Any = type(value)
    if kind in _SCALARS:
        return value
    if isinstance(value, Enum):
        return _Text(f"{kind.__name__}.{value.name or value.value}")
    if isinstance(value, type):
        return _Text(value.__name__)
    if isinstance(value, BaseException) or id(value) in inside or len(inside) == _DEEPEST:
        return _Text(kind.__name__)

    def part(item: Any) -> Any:
        return _plain(item, hide, (*inside, id(value)))

    def record(names: Collection[str]) -> str:
        shown = (f"{n}={part(getattr(value, n, None))!r}" for n in names if n not in hide)
        return _Text(f"{kind.__name__}({', '.join(shown)})")

    if names := _fields(value):
        return record(names)
    if (scalar := _scalar(value)) is not None:
        return scalar
    if isinstance(value, Mapping):
        pairs = [(part(k), part(v)) for k, v in value.items() if not _hidden(k, hide)]
        return tuple(pairs if isinstance(value, OrderedDict) else sorted(pairs, key=_order))
    if isinstance(value, Set):
        return tuple(sorted(map(part, value), key=_order))
    if isinstance(value, Sequence | ValuesView) and kind is not range:
        return tuple(map(part, value))
    if hasattr(kind, "tolist"):
        return part(value.tolist())
    held = [*getattr(value, "__dict__", ()), *_slots(kind)]
    public = [name for name in held if not name.startswith("_")]
    if kind.__eq__ is object.__eq__ or dataclasses.is_dataclass(value):
        is_data = public and not dataclasses.is_dataclass(value) and not _has_methods(value)
        return record(sorted(public)) if is_data else _Text(kind.__name__)
    if _ADDRESS.search(text := repr(value)):
        return record(public or [name for name in held if not name.startswith("__")])
    # A class that writes its own form, as Decimal does, says there what its value is.
    return record(public) if any(name in hide for name in public) else _Text(text)


def _has_methods(value: Any) -> bool:
    """An object with methods is a handle, such as a cursor, whose attributes are its own affair."""
    members = (item for base in type(value).__mro__ for item in vars(base).items())
    return callable(value) or any(name[0] != "_" and callable(member) for name, member in members)


def _order(value: Any) -> str:
    return repr(_exact(value))


def _hidden(key: Any, hide: Collection[str]) -> bool:
    return isinstance(key, str) and key in hide


def _scalar(value: Any) -> Any:
    """What an instance of a subclass of a built-in scalar holds."""
    if isinstance(value, str):
        return "".join(value)
    if isinstance(value, UserString):
        return str(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, int):
        return int(value)
    return float(value) if isinstance(value, float) else None


def _fields(value: Any) -> Collection[str]:
    """The fields of a dataclass, a namedtuple, or a record of attrs, msgspec or pydantic."""
    kind = type(value)
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value) if field.compare]
    if attributes := getattr(kind, "__attrs_attrs__", ()):
        return [attribute.name for attribute in attributes if attribute.eq]
    if isinstance(value, tuple):
        return getattr(kind, "_fields", ())
    if kind.__name__ == "SimpleNamespace":
        return sorted(vars(value))
    return getattr(kind, "__struct_fields__", ()) or getattr(kind, "model_fields", ())


def _slots(kind: type) -> list[str]:
    declared = (vars(base).get("__slots__", ()) for base in reversed(kind.__mro__))
    return [name for slots in declared for name in ([slots] if isinstance(slots, str) else slots)]
