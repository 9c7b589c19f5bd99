"""Random regular expressions, after Appendix A of the NL* paper (Bollig et al. 2008).

The paper gives the odds of each operator but not the sizes. Here an expression grows from one leaf
by expanding a uniformly chosen leaf, a number of times that is uniform up to `most_operators`.
"""

from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from blackbox_learn.errors import LimitError
from blackbox_learn.models import DFA
from blackbox_learn.models.regex import from_regex

ODDS = {"concatenation": 0.556, "choice": 0.278, "star": 0.166}
MOST_SUBSETS = 2500


class Language(NamedTuple):
    """Ask `dfa` about words: Python's `re` backtracks for too long on some of the expressions."""

    regex: str
    dfa: DFA


def random_expression(random: Random, letters: str = "ab", most_operators: int = 250) -> str:
    root: list[Any] = []
    leaves = [root]
    for _ in range(random.randint(1, most_operators)):
        leaf = leaves.pop(random.randrange(len(leaves)))
        (operator,) = random.choices(list(ODDS), list(ODDS.values()))
        children: list[Any] = [[]] if operator == "star" else [[], []]
        leaf += [operator, *children]
        leaves += children

    def written(node: list[Any]) -> str:
        if not node:
            return random.choice(letters)
        operator, *children = node
        parts = [written(child) for child in children]
        if operator == "star":
            return f"({parts[0]})*" if children[0] else f"{parts[0]}*"
        return f"({'|'.join(parts)})" if operator == "choice" else "".join(parts)

    return written(root)


def random_languages(
    seed: int, letters: str = "ab", most_operators: int = 250, most_states: int = 200
) -> Iterator[Language]:
    """An endless stream of distinct languages whose minimal DFAs have at most `most_states`."""
    random, seen = Random(seed), set()
    while True:
        regex = random_expression(random, letters, most_operators)
        try:
            dfa = from_regex(regex, letters).determinise(MOST_SUBSETS).minimise()
        except LimitError:
            continue
        if len(dfa.states) <= most_states and dfa not in seen:
            seen.add(dfa)
            yield Language(regex, dfa)


def stratified_languages(
    seed: int, letters: str = "ab", each: int = 5, most_states: int = 200
) -> list[Language]:
    """`each` languages for every band of ten sizes of minimal DFA, smallest first."""
    chosen: list[Language] = []
    bands: Counter[int] = Counter()
    languages = random_languages(seed, letters, most_states=most_states)
    while len(chosen) < each * -(-most_states // 10):
        language = next(languages)
        band = (len(language.dfa.states) - 1) // 10
        bands[band] += 1
        if bands[band] <= each:
            chosen.append(language)
    return sorted(chosen, key=lambda language: len(language.dfa.states))
