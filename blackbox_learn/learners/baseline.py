"""An earlier model, read in the letters of the present run."""

from collections.abc import Iterable, Iterator

from blackbox_learn.models import MISSING, Machine, Model
from blackbox_learn.suites.identifiers import identifiers
from blackbox_learn.traces import Alphabet, Letters


class Baseline:
    """Inputs that the present run lacks are dropped, with the states that only they reach."""

    def __init__(self, model: Model, inputs: Alphabet) -> None:
        words = model.provenance.counterexamples if model.provenance else ()
        self.counterexamples = [
            inputs.encode(word) for word in words if all(symbol in inputs for symbol in word)
        ]
        self.machine: Machine | None = None
        if isinstance(model, Machine):
            letters = [model.inputs.position(s) if s in model.inputs else None for s in inputs]

            def reordered(table: Iterable[tuple[int, ...]]) -> list[list[int]]:
                return [[MISSING if a is None else row[a] for a in letters] for row in table]

            next, output = reordered(model.next), reordered(model.output)
            self.machine = model.from_tables(
                inputs, model.outputs, next, output, greeting=model.greeting
            ).minimise()

    def states(self, whole_words: bool) -> Iterator[tuple[Letters, list[Letters]]]:
        """Each old state's access word, with the words that told it from the others."""
        if self.machine:
            yield from zip(self.machine.access, identifiers(self.machine, whole_words), strict=True)
