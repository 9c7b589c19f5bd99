"""Learn the state machine of a running program from its inputs and outputs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from blackbox_learn import adapters as adapters
    from blackbox_learn import errors as errors
    from blackbox_learn import suites as suites
    from blackbox_learn import verifying as verifying
    from blackbox_learn.checking import Difference as Difference
    from blackbox_learn.checking import Verdict as Verdict
    from blackbox_learn.checking import check as check
    from blackbox_learn.checking import diff as diff
    from blackbox_learn.config import load_adapter as load_adapter
    from blackbox_learn.errors import BlackboxError as BlackboxError
    from blackbox_learn.errors import BrokenSystemError as BrokenSystemError
    from blackbox_learn.errors import FileError as FileError
    from blackbox_learn.errors import Interrupted as Interrupted
    from blackbox_learn.errors import LimitError as LimitError
    from blackbox_learn.errors import NondeterminismError as NondeterminismError
    from blackbox_learn.errors import UsageError as UsageError
    from blackbox_learn.events import Notice as Notice
    from blackbox_learn.events import Progress as Progress
    from blackbox_learn.events import Stop as Stop
    from blackbox_learn.formats import from_networkx as from_networkx
    from blackbox_learn.formats import load as load
    from blackbox_learn.learning import learn as learn
    from blackbox_learn.models import DFA as DFA
    from blackbox_learn.models import NFA as NFA
    from blackbox_learn.models import Machine as Machine
    from blackbox_learn.models import Mealy as Mealy
    from blackbox_learn.models import Model as Model
    from blackbox_learn.models import Moore as Moore
    from blackbox_learn.models.languages import canonical_rfsa as canonical_rfsa
    from blackbox_learn.models.languages import inclusion_witness as inclusion_witness
    from blackbox_learn.models.languages import universal_automaton as universal_automaton
    from blackbox_learn.models.regex import from_regex as from_regex
    from blackbox_learn.passive import OIL as OIL
    from blackbox_learn.passive import accuracy as accuracy
    from blackbox_learn.passive import infer as infer
    from blackbox_learn.passive import maximal_automaton as maximal_automaton
    from blackbox_learn.passive import read_samples as read_samples
    from blackbox_learn.result import Result as Result
    from blackbox_learn.traces import CLOSED as CLOSED
    from blackbox_learn.traces import EXITED as EXITED
    from blackbox_learn.traces import SILENT as SILENT
    from blackbox_learn.traces import UNKNOWN as UNKNOWN
    from blackbox_learn.traces import Trace as Trace
    from blackbox_learn.verifying import load_rules as load_rules
    from blackbox_learn.verifying import verify as verify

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
