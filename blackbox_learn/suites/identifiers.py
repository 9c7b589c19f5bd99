"""Harmonised state identifiers, after the hybrid ADS of Smeenk, Moerman, Vaandrager and Jansen.

Any two states have identifying words with a common prefix that separates them. A word goes on for
as long as it can tell more states apart, since each further word costs a reset in every test.
Words are chosen greedily, not by Lee and Yannakakis's construction, so a state may get two words
where one exists.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable

from blackbox_learn.models import MISSING, Machine
from blackbox_learn.traces import Letters

# States that have answered alike so far, each with the state that it has been led to.
Group = list[tuple[int, int]]

_SEPARATORS_TRIED = 6
_STATES_SAMPLED = 64
# Two states that a word merges need another run, where two that it only fails to split need steps.
_MERGE_PENALTY = 4


def identifiers(machine: Machine, whole_words: bool = False) -> list[list[Letters]]:
    """For each state of a minimal machine, the words that tell it from every other."""
    found: list[list[Letters]] = [[()] if whole_words else [] for _ in machine.states]
    by_label: dict[int, Group] = defaultdict(list)
    for state in machine.states:
        by_label[machine.label_codes[state] if machine.state_outputs else 0].append((state, state))
    pending: list[tuple[Group, Letters]] = [(group, ()) for group in by_label.values()]
    while pending:
        group, word = pending.pop()
        if word and (whole_words or len(_places(group)) < 2):
            for state, _ in group:
                found[state].append(word)
            group, word = [(state, state) for state, _ in group], ()
        if len(group) > 1:
            more = _best_word(machine, group, whole_words)
            parts = _split(machine, group, more, whole_words)
            pending += [(part, word + more) for part in parts]
    return [words or [()] for words in found]


def _places(group: Group) -> list[int]:
    return list(dict.fromkeys(place for _, place in group if place != MISSING))


def _split(machine: Machine, group: Group, word: Letters, whole_words: bool) -> list[Group]:
    parts: dict[Hashable, Group] = defaultdict(list)
    for state, place in group:
        codes = []
        for letter in word:
            if place != MISSING:
                code, place = machine.output[place][letter], machine.next[place][letter]
            codes.append(MISSING if place == MISSING else code)
        parts[codes[-1] if whole_words else tuple(codes)].append((state, place))
    return list(parts.values())


def _best_word(machine: Machine, group: Group, whole_words: bool) -> Letters:
    """A word that splits the group, leaving as few pairs together and merging as few as it can."""
    places = _places(group)
    pairs = list(zip(places, reversed(places), strict=True))[: len(places) // 2]
    spread = pairs[:: 1 + len(pairs) // _SEPARATORS_TRIED]
    separators = [machine.partition.separator(*pair) for pair in spread]
    words = [*((letter,) for letter in range(len(machine.inputs))), *separators]
    sample = group[:: 1 + len(group) // _STATES_SAMPLED]

    def cost(word: Letters) -> tuple[float, int]:
        parts = _split(machine, sample, word, whole_words)
        if len(parts) < 2 and word not in separators:
            return float("inf"), 0
        together = sum(len(part) ** 2 for part in parts)
        if whole_words:
            return together, len(word)
        merged = sum(n * n for part in parts for n in Counter(at for _, at in part).values())
        return together + _MERGE_PENALTY * merged, len(word)

    return min(dict.fromkeys(words), key=cost)
