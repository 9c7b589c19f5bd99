"""Learning from recorded examples, where the system cannot be run."""

from blackbox_learn.passive.inference import infer
from blackbox_learn.passive.oil import OIL, Case, maximal_automaton
from blackbox_learn.passive.readers import read_samples
from blackbox_learn.passive.samples import accuracy

__all__ = ["OIL", "Case", "accuracy", "infer", "maximal_automaton", "read_samples"]
