"""Random tests of a language, made from the words that it is known to accept.

A wrong model nearly always lacks words: a loop or an alternative lies on a branch that it takes for
a dead end. A test finds one only if all else in it is accepted. So most tests are an accepted word
with one change: something is put in, exchanged, repeated or left out, or two words are spliced.
The accepted words are the examples, and those that the model's paths spell.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Final

from blackbox_learn.core.symbols import Letters
from blackbox_learn.models import NFA
from blackbox_learn.models.classes import input_classes
from blackbox_learn.models.graph import members
from blackbox_learn.suites.languages.letters import RandomLetters, all_words, pick
from blackbox_learn.suites.languages.sides import Side
from blackbox_learn.suites.random import geometric

Shape = Callable[[], Letters]

FEW_CLASSES: Final = 3
_WORDS_REMEMBERED: Final = 1_000_000
# A repeat costs the system nothing, but counts a little, as repeats may be all that is left.
_COST_OF_REPEAT: Final = 0.1
_LONGEST_EXAMPLE: Final = 200


class Guesses:
    """`examples` are words of any verdict, with the latest counterexample last."""

    def __init__(self, nfa: NFA, examples: Sequence[Letters], random: Random) -> None:
        self.random = random
        self.classes = classes = input_classes(nfa)
        forward, backward = (
            [tables[letters[0]] for letters in classes]
            for tables in (nfa.successor_bits, nfa.predecessor_bits)
        )
        self.back = Side(backward, classes, nfa.accepting_bits, -1, backwards=True)
        self.front = Side(forward, classes, nfa.start, self.back.reached, backwards=False)
        live = list(members(self.front.reached))
        self.unused = [
            letter
            for letters, table in zip(classes, forward, strict=True)
            if not any(table[state] & self.back.reached for state in live)
            for letter in letters
        ]
        # No word is accepted, except perhaps the empty one.
        self.empty = len(self.unused) == len(nfa.inputs)
        # With no accepted word, the letters look alike only because nothing is known of them.
        apart = [[letter] for letter in range(len(nfa.inputs))]
        self.noise = RandomLetters(apart if self.empty else classes, random)
        self._short_words = all_words(range(len(nfa.inputs)))
        # A shortest accepted word through each state, cut at that state.
        cuts = ((end.word, self.back.shortest[q].word) for q, end in self.front.shortest.items())
        self.cuts = list(dict.fromkeys(cuts))
        self.examples = [
            word for word in examples if len(word) <= _LONGEST_EXAMPLE and nfa.predict(word)[-1]
        ]

    def words(self, tests: float) -> Iterator[Letters]:
        """So many different words, or fewer if there are hardly as many."""
        shapes = [shape for shape, share in self.shares().items() for _ in range(share)]
        seen: set[int] = set()
        while tests > 0:
            word = pick(self.random, shapes)()
            if (key := hash(word)) in seen:
                tests -= _COST_OF_REPEAT
                continue
            if len(seen) < _WORDS_REMEMBERED:
                seen.add(key)
            tests -= 1
            yield word

    def shares(self) -> dict[Shape, int]:
        noise = self.noise
        # Each shape's share where there are few classes, so that long guesses may hit, and many.
        shares: dict[Shape, tuple[int, int]] = {
            self._next_short_word: (4, 3),
            noise.medium: (5, 1),
            noise.long: (4, 1),
            noise.periodic: (1, 5),
            noise.few_letters: (0, 5),
        }
        if not self.empty:
            shares = {
                self._next_short_word: (3, 2),
                self._blind: (1, 2),
                self._walked: (6, 3),
                self._long_walk: (1, 1),
                self._barely_accepted: (12, 8),
                self._inserted_at_a_state: (20, 8),
                self._one_end_replaced: (7, 2),
                self._inserted_in_an_example: (7, 8),
                self._replaced: (3, 6),
                self._pumped: (4, 6),
                self._spliced: (1, 5),
                self._suffix_from_a_state: (2, 5),
                self._piece_moved: (1, 2),
            }
        many = len(noise.letters if self.empty else self.classes) > FEW_CLASSES
        return {shape: pair[many] for shape, pair in shares.items()}

    def _next_short_word(self) -> Letters:
        word = next(self._short_words)
        # Over a single input, these words would grow as fast as they are counted.
        return word[:_LONGEST_EXAMPLE]

    def _blind(self) -> Letters:
        noise = self.noise
        return pick(self.random, (noise.medium, noise.long, noise.periodic, noise.few_letters))()

    def _walked(self) -> Letters:
        """A prefix and a suffix that exercise different sets of states."""
        random = self.random
        prefix = self.front.walk(random, 1 + geometric(random, 1.5)).word
        return prefix + self.noise.short(0.5) + self.back.walk(random, geometric(random, 1.5)).word

    def _long_walk(self) -> Letters:
        return self.accepted(self.noise.length(6))

    def accepted(self, steps: int) -> Letters:
        """A word that the model accepts, with a walk of up to so many steps in it."""
        states, prefix = self.front.walk(self.random, steps)
        return prefix + self.back.shortest[states.bit_length() - 1].word

    @cached_property
    def _tight_cuts(self) -> list[tuple[Letters, Letters]]:
        suffixes = dict.fromkeys([*self.back.tight, *self.back.shortest.values()][:200])
        fitting = [
            (prefix.word, suffix.word)
            for prefix in self.front.tight
            for suffix in suffixes
            if prefix.states & suffix.states
        ]
        return fitting or self.cuts

    def _barely_accepted(self) -> Letters:
        """A few letters inside a word that few paths accept."""
        prefix, suffix = pick(self.random, self._tight_cuts)
        return prefix + self.noise.short(2.5) + suffix

    def _inserted_at_a_state(self) -> Letters:
        """A guess at a long loop."""
        prefix, suffix = pick(self.random, self.cuts)
        return prefix + self.noise.medium() + suffix

    def _one_end_replaced(self) -> Letters:
        """A guess at a long alternative."""
        prefix, suffix = pick(self.random, self.cuts)
        middle = self.noise.medium()
        return prefix + middle if self.random.random() < 0.5 else middle + suffix

    def _example(self) -> Letters:
        """Often a recent one, since an error tends to lie near the last."""
        random, examples = self.random, self.examples
        if (chance := random.random()) < 0.15 or not examples:
            return self.accepted(geometric(random, 2))
        if chance < 0.55:
            return pick(random, examples)
        return examples[-1 - geometric(random, 0.5) % len(examples)]

    def _place(self, word: Letters) -> int:
        return int(self.random.random() * (len(word) + 1))

    def _inserted_in_an_example(self) -> Letters:
        word = self._example()
        cut = self._place(word)
        return word[:cut] + self.noise.short(4) + word[cut:]

    def _replaced(self) -> Letters:
        """A guess at an alternative."""
        word = self._example()
        cut = self._place(word)
        return word[:cut] + self.noise.short(4) + word[cut + 1 + geometric(self.random, 2) :]

    def _pumped(self) -> Letters:
        """A piece is left out or repeated."""
        word = self._example()
        start = self._place(word)
        end = start + 1 + geometric(self.random, 4)
        turns = pick(self.random, (0, 2, 2, 3 + geometric(self.random, 3)))
        return word[:start] + word[start:end] * turns + word[end:]

    def _spliced(self) -> Letters:
        first, second = self._example(), self._example()
        return first[: self._place(first)] + self.noise.short(0.5) + second[self._place(second) :]

    def _suffix_from_a_state(self) -> Letters:
        word = self._example()
        prefix = pick(self.random, self.front.tight).word
        return prefix + self.noise.short(1) + word[self._place(word) :]

    def _piece_moved(self) -> Letters:
        """A piece of one word inside another, as where brackets nest."""
        word = self._example()
        start, end = sorted((self._place(word), self._place(word)))
        prefix, suffix = pick(self.random, self.cuts)
        return prefix + word[start:end] + suffix
