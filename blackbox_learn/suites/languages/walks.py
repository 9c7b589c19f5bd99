"""How long a DFA or an NFA is tested with random guesses."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Final

from blackbox_learn.core.symbols import Letters
from blackbox_learn.models import NFA
from blackbox_learn.suites.base import Stage, Suite, SuiteContext
from blackbox_learn.suites.languages.guesses import FEW_CLASSES, Guesses
from blackbox_learn.suites.languages.strangers import exchanged, unused_pairs

# Numbers of tests: the least, so many for each state up to a most, and where nothing is accepted.
_LEAST, _PER_STATE, _MOST, _SEARCH = 4_000, 3_000, 75_000, 300_000
# A language that hid one word well tends to hide another.
_TIMES_HARDEST: Final = 3
# Where it has hidden none so far, later tests than these hardly ever find one.
_MOST_IF_EASY: Final = 55_000
_MOST_UNUSED: Final = 40_000
_SYMBOLS_PER_TEST: Final = 20
_LEAST_IN_BUDGET: Final = 100
# The more inputs there are, the more seldom a random guess is right, so the fewer are made.
# Over two inputs, fewer are needed.
_MANY_INPUTS, _SHARE_FOR_TWO = 12, 0.25


class NFAWalks(Suite):
    """Guesses made from accepted words and from the model's paths, for an NFA or a DFA.

    `examples` are words to work from, beside the counterexamples. `effort` multiplies the number
    of tests.
    """

    def __init__(self, examples: Sequence[Letters] = ()) -> None:
        self._examples = examples

    def stages(self, context: SuiteContext) -> Iterator[Stage]:
        nfa = NFA.of(context.hypothesis)
        guesses = Guesses(nfa, [*self._examples, *context.counterexamples], context.random)
        if guesses.empty:
            name, tests = "search for an accepted word", float(_SEARCH)
        else:
            hardest = max(context.search_costs, default=0) / _SYMBOLS_PER_TEST
            inputs = max(len(guesses.classes), min(len(nfa.inputs), _MANY_INPUTS))
            share = FEW_CLASSES / inputs if inputs > 2 else _SHARE_FOR_TWO
            usual = min(share * min(_PER_STATE * len(nfa.states), _MOST), _MOST_IF_EASY)
            tests = max(_LEAST, usual + share * min(_TIMES_HARDEST * hardest, _MOST))
            name = "variations of accepted words"
        tests *= context.effort
        if context.symbols_left is not None:
            tests = min(tests, _LEAST_IN_BUDGET + context.symbols_left / 2 / _SYMBOLS_PER_TEST)
        yield Stage(name, guesses.words(tests), tests * _SYMBOLS_PER_TEST)
        if len(guesses.unused) > 1 and not guesses.empty:
            words = chain(exchanged(guesses, nfa.inputs), unused_pairs(guesses, nfa.inputs))
            most = int(_MOST_UNUSED * min(context.effort, 1e6))
            yield Stage("unused inputs", islice(words, most))
