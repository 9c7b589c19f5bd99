"""Ways to drive a system."""

from blackbox_learn.adapters.base import Adapter, SteppedAdapter
from blackbox_learn.adapters.objects import Simulator, Stepper, WordFunction, as_adapter

__all__ = ["Adapter", "Simulator", "SteppedAdapter", "Stepper", "WordFunction", "as_adapter"]
