"""Learn the state machine of a running program from its inputs and outputs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from blackbox_learn import adapters as adapters
    from blackbox_learn import suites as suites
    from blackbox_learn.learning import learn as learn

__version__ = "0.1.0"

# Names are imported on first use, so that the pytest plugin and --help start at once.
_HOMES = {
    "checking": ["check", "diff", "Difference", "Verdict"],
    "config": ["load_adapter"],
    "errors": [
        "BlackboxError",
        "BrokenSystemError",
        "FileError",
        "Interrupted",
        "LimitError",
        "NondeterminismError",
        "UsageError",
    ],
    "events": ["Notice", "Progress", "Stop"],
    "formats": ["from_networkx", "load"],
    "learning": ["learn"],
    "models": ["DFA", "Machine", "Mealy", "Model", "Moore", "NFA"],
    "models.languages": ["canonical_rfsa", "inclusion_witness", "universal_automaton"],
    "models.regex": ["from_regex"],
    "passive": ["OIL", "accuracy", "infer", "maximal_automaton", "read_samples"],
    "result": ["Result"],
    "traces": ["CLOSED", "EXITED", "SILENT", "Trace", "UNKNOWN"],
    "verifying": ["load_rules", "verify"],
}
_SUBPACKAGES = ["adapters", "errors", "suites", "verifying"]
__all__ = [*_SUBPACKAGES, *(name for names in _HOMES.values() for name in names)]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    for home, names in _HOMES.items():
        if name in names:
            value = globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
