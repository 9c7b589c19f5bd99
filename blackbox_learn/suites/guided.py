"""Tests guided by coverage and by the hypothesis."""

from collections.abc import Iterator

from blackbox_learn.suites.base import Round, Stage, Suite, require_at_least
from blackbox_learn.suites.coverage import Coverage
from blackbox_learn.suites.shapes import Shapes
from blackbox_learn.traces import Letters

# Most faults show within a step or two, so coverage has the first symbols, per transition, alone.
_HEAD_START = 3
# After that, so many random symbols go with each one chosen for coverage.
_RANDOM_SHARE = 1.0
_CYCLE_SHARE = 0.1


class GuidedTests(Suite):
    """About `symbols` resets and steps of guided tests. `effort` multiplies that."""

    def __init__(self, symbols: float = 100_000) -> None:
        require_at_least(1, symbols=symbols)
        self.symbols = symbols

    def stages(self, round: Round) -> Iterator[Stage]:
        if not round.machine.complete:
            return
        symbols = self.symbols * round.effort
        yield Stage("guided tests", _words(round, symbols, self.symbols), symbols)


def _words(round: Round, symbols: float, usual: float) -> Iterator[Letters]:
    coverage, shapes = Coverage(round), None
    head_start = _HEAD_START * len(coverage.faults.target)
    covering = random = 0
    cycles_at = min(symbols, usual) / 3
    while covering + random < symbols:
        if random >= _RANDOM_SHARE * (covering - head_start):
            word = coverage.walk()
            words = [word]
            if round.whole_words:
                words = [word[:end] for end in range(1, len(word) + 1)]
            covering += sum(map(len, words)) + len(words)
        else:
            shapes = shapes or Shapes(round)
            words = [shapes.word()]
            if covering + random >= cycles_at:
                words += shapes.cycles(_CYCLE_SHARE * min(symbols, 10 * usual))
                cycles_at = float("inf")
            elif not round.whole_words:
                coverage.note(words[0])
            random += sum(map(len, words)) + len(words)
        yield from words
