"""Tests with inputs in places where no accepted word has them, which random guesses seldom try.

Inputs that no accepted word has form one class, so the other tests pick each of them rarely.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Final

from blackbox_learn.core.symbols import Alphabet, Letters
from blackbox_learn.suites.languages.guesses import Guesses

_CUTS_TRIED: Final = 10
_WORDS_EXCHANGED: Final = 5


def exchanged(guesses: Guesses, inputs: Alphabet) -> Iterator[Letters]:
    """One input for another throughout a word, as with 1/2/3 for 1-2-3, and the other case."""
    words = sorted(guesses.examples, key=lambda word: -len(set(word)))[:_WORDS_EXCHANGED]
    other_case = [
        inputs.position(swapped) if (swapped := str(symbol).swapcase()) in inputs else letter
        for letter, symbol in enumerate(inputs)
    ]
    for word in words:
        yield tuple(other_case[letter] for letter in word)
        repeated = [letter for letter in dict.fromkeys(word) if word.count(letter) > 1]
        for old, new in product(repeated, guesses.unused):
            yield tuple(new if letter == old else letter for letter in word)


def unused_pairs(guesses: Guesses, inputs: Alphabet) -> Iterator[Letters]:
    """An unused input beside another, as in a fraction .5, a suffix -a, a unit px or brackets."""
    unused, cuts = guesses.unused, guesses.cuts
    used = sorted(set(range(len(inputs))).difference(unused))
    word = min((prefix + suffix for prefix, suffix in cuts), key=len)
    places = dict.fromkeys([(word, ()), *cuts[:_CUTS_TRIED], *cuts[-_CUTS_TRIED:]])
    for (prefix, suffix), first, second in product(places, unused, _typical(used, inputs)):
        yield (*prefix, first, second, *suffix)
    for (prefix, suffix), first, second in product(places, unused, _typical(unused, inputs)):
        yield (*prefix, first, second, *suffix)
        yield (*prefix, second, first, *suffix)
    for first, second in product(unused, repeat=2):
        yield from ((*word, first, second), (first, second, *word), (first, *word, second))


def _typical(letters: Sequence[int], inputs: Alphabet) -> list[int]:
    """If one letter or digit may follow a new separator, then nearly always any may."""
    kinds = str.islower, str.isupper, str.isdigit
    return [a for kind in kinds for a in [a for a in letters if kind(str(inputs[a]))][:1]]
