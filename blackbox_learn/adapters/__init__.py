"""Ways to drive a system."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blackbox_learn.adapters.base import Adapter, SteppedAdapter
from blackbox_learn.adapters.objects import Simulator, Stepper, WordFunction, as_adapter

if TYPE_CHECKING:
    from blackbox_learn.adapters.calls import Calls
    from blackbox_learn.adapters.command import Command
    from blackbox_learn.adapters.outputs import CAPPED
    from blackbox_learn.adapters.process import Process
    from blackbox_learn.adapters.sockets import Tcp, Udp
    from blackbox_learn.adapters.web import Http

# Imported on first use, so that learning a Python object loads no sockets or terminals.
_HOMES = {
    "CAPPED": "outputs",
    "Calls": "calls",
    "Command": "command",
    "Process": "process",
    "Tcp": "sockets",
    "Udp": "sockets",
    "Http": "web",
}
__all__ = [
    "CAPPED",
    "Adapter",
    "Calls",
    "Command",
    "Http",
    "Process",
    "Simulator",
    "SteppedAdapter",
    "Stepper",
    "Tcp",
    "Udp",
    "WordFunction",
    "as_adapter",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
