"""Chooses the runs that show whether a dissent was noise, or a reply that the system gives rarely.

A rare reply comes again on the word that gave it. Noise comes as often on any other word.
"""

from collections import Counter
from typing import Final

from blackbox_learn.core.symbols import Letters
from blackbox_learn.learning.deterministic.dissent import Cluster
from blackbox_learn.models import DeterministicModel, Machine
from blackbox_learn.models.tree import ObservationTree

# A transition that dissented is tried about this often, so that a reply of 1 in 100 comes again.
TRIALS_PER_DISSENT: Final = 500
# A cluster that scattered noise makes less often than this is tried further.
SUSPECT: Final = 0.01
# So is any cluster, if noise elsewhere is this many times too rare to strike during its trials.
_RARER: Final = 5
_MOST_DISSENTS_PURSUED: Final = 10
_TRIALS_AT_A_TIME: Final = 25
# A longer word gets fewer trials, in proportion.
_LONG_WORD: Final = 30


class Pursuit:
    def __init__(self, tree: ObservationTree, hypothesis: DeterministicModel) -> None:
        self._tree = tree
        self._hypothesis = hypothesis
        self._tried: Counter[Letters] = Counter()
        self._controls = 0

    def trials(self, cluster: Cluster, dissents: int, replies: int) -> tuple[Letters, int] | None:
        """The word to run next for this cluster, and how often. The totals are the whole run's."""
        count, tried = len(cluster.dissents), self._tried
        if 1 < count == dissents and 2 * cluster.trials > replies and self._tree.width > 1:
            return self._control(cluster, 2 * cluster.trials - replies)
        # Where noise is common elsewhere, only an unlikely cluster could be told from it.
        rare = (dissents - count) * TRIALS_PER_DISSENT * _RARER < replies
        if not (rare or cluster.holds_most_of(dissents) or cluster.chance < SUSPECT):
            return None
        wanted = TRIALS_PER_DISSENT * min(count**2, _MOST_DISSENTS_PURSUED)
        word = min((self._tree.word(dissent.node) for dissent in cluster.dissents), key=len)
        # The model may have merged the dissent's state into one that is tried far more often.
        own = wanted * _LONG_WORD / max(len(word), _LONG_WORD)
        if not (
            rare and tried[word] < own and (tried[word] or len(tried) < _MOST_DISSENTS_PURSUED)
        ):
            if max(cluster.trials, tried.total()) >= wanted:
                return None
            word = self._shortened(word)
        runs = max(1, min(max(_TRIALS_AT_A_TIME, tried[word] // 2), int(own)))
        tried[word] += runs
        return word, runs

    def _control(self, cluster: Cluster, lacking: int) -> tuple[Letters, int]:
        """Trials in one place say nothing unless the rest of the system gets as many."""
        others = [letter for letter in range(self._tree.width) if letter != cluster.place[1]]
        self._controls += 1
        return (others[self._controls % len(others)],), max(_TRIALS_AT_A_TIME, lacking // 2)

    def _shortened(self, word: Letters) -> Letters:
        model = self._hypothesis
        if len(word) <= _LONG_WORD or not isinstance(model, Machine):
            return word
        return (*model.access[model.reach(word[:-1])], word[-1])
