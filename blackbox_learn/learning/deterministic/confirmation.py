"""Decides which answers are run again: a counterexample, and what a finished model rests on.

Tests are fast, and evidence is patient. A test goes on as soon as the predicted reply has come, so
it may miss a late one. Before a reply is built on, one run waits for it.
"""

import time
from itertools import pairwise

from blackbox_learn.core.symbols import Letters
from blackbox_learn.core.traces import Start
from blackbox_learn.learning.deterministic.consistency import view_states
from blackbox_learn.learning.deterministic.membership import MembershipOracle
from blackbox_learn.models import DeterministicModel
from blackbox_learn.models.tree import ROOT, UNSEEN

# After a search of this many times its length, a counterexample is worth a second run.
_DOUBTFUL_SEARCH = 50
# So is one that is this long, since each of its inputs could add a false state.
_DOUBTFUL_LENGTH = 100
# An old answer is in more doubt: the system may have been starting when it gave it.
_DOUBTFUL_EARLIER = 10
# Among this many answers that no second run has seen, one in so many is rechecked at once.
_MANY_ANSWERS, _ONE_IN = 1000, 8
# A counterexample that did not come every time is run this often before it is built on.
_RUNS_IN_DOUBT = 12
# The search for late replies picks at most so many runs, from so many, of up to this length.
_MOST_TOURS, _TOURS_COMPARED, _LONGEST_TOUR = 20, 1500, 60
_MOST_FIRST_RUNS, _LONGEST_FIRST_RUN = 100, 50


class Confirmation:
    def __init__(self, oracle: MembershipOracle) -> None:
        self._oracle = oracle
        self._tree = oracle.tree
        self._observations = oracle.observations
        # The steps that have been waited out: the output before, the letter, and the output.
        self._waited: set[tuple[int, int, int]] = set()
        self._repeated = 0

    def counterexample(self, word: Letters, search: int) -> None:
        """`search` is how many resets and steps it took to find."""
        oracle, tree = self._oracle, self._tree
        path, starting = tree.path(word), oracle.system.traits.warm_up > 0
        if patient := self._to_wait_for(path):
            # Which replies are unsure depends on timing, so this must change no later query.
            spent, position = oracle.runner.spent, oracle.runner.position
            oracle.recheck(path[-1], patient=patient)
            oracle.runner.spent, oracle.runner.position = spent, position
        if oracle.noise.dissents:
            pass  # It has won a vote already.
        elif oracle.final_output_only or path[-1] in self._observations.ends:
            oracle.recheck(path[-1])
        elif search >= _DOUBTFUL_SEARCH * len(word) or len(word) > _DOUBTFUL_LENGTH or starting:
            oracle.doubt(path[-1])
        if any(dissent.node == path[-1] for dissent in oracle.noise.dissents):
            oracle.recheck(path[-1], _RUNS_IN_DOUBT)

    def _to_wait_for(self, path: list[int]) -> frozenset[int]:
        tree, positions = self._tree, set()
        for at, node in enumerate(path):
            step = tree.output[tree.parent[node]], tree.letter[node], tree.output[node]
            if node in self._observations.unsure and (node == path[-1] or step not in self._waited):
                self._waited.add(step)
                positions.add(at)
        return frozenset(positions)

    def sample(self) -> None:
        """Runs of whole words never overlap, so noise would show only when they are run again."""
        asked = self._oracle.asked_once
        if self._oracle.noise.dissents:
            self._recheck_all_asked()
        elif len(asked) > _MANY_ANSWERS + _ONE_IN * self._repeated:
            self._repeated += 1
            # The oldest answers are the ones that a system may since have changed.
            self._oracle.recheck(asked.pop(0 if self._repeated % 2 else -1))

    def earlier_answer(self, word: Letters) -> Letters:
        """A whole word that an earlier hypothesis passed is about to refute a later one."""
        if len(word) > _DOUBTFUL_EARLIER:
            self._oracle.recheck(self._tree.find(word))
        return word

    def _recheck_all_asked(self) -> None:
        asked = self._oracle.asked_once
        while asked:
            if self._tree.output[node := asked.pop()]:
                self._oracle.recheck(node)

    def replies(self, hypothesis: DeterministicModel) -> None:
        """Run again what a hypothesis that has passed its tests rests on."""
        self._oracle.context.begin("confirming the model")
        if self._oracle.final_output_only:
            self._recheck_all_asked()
        elif self._observations.unsure or self._observations.ends:
            states = view_states(self._tree, hypothesis)
            self._late_replies(states)
            self._transitions(states)

    def _late_replies(self, states: list[int]) -> None:
        """Wait at the end of runs that take each unsure transition after each other transition.

        A late reply may be all that tells two states apart, and then the hypothesis has only one of
        them. One wait at the end of a run hears whatever was late anywhere in it.
        """
        tree, unsure = self._tree, self._observations.unsure
        tours: dict[int, tuple[int, set[tuple[int, int, int]]]] = {}
        for node in sorted(unsure)[:: len(unsure) // _TOURS_COMPARED + 1]:
            if len(path := tree.path(tree.word(node))) <= _LONGEST_TOUR:
                tours[node] = (
                    len(path) - 1,
                    {
                        (states[tree.parent[before]], tree.letter[before], tree.letter[step])
                        for before, step in pairwise(path)
                        if step in unsure
                    },
                )
        covered: set[tuple[int, int, int]] = set()
        for _ in range(_MOST_TOURS if tours else 0):
            node = max(tours, key=lambda node: len(tours[node][1] - covered))
            length, pairs = tours[node]
            if pairs <= covered:
                return
            covered |= pairs
            self._oracle.recheck(node, patient=(length,))

    def _transitions(self, states: list[int]) -> None:
        """Each transition needs one reply that was waited out, and two runs if it ends the run."""
        tree, unsure, ends = self._tree, self._observations.unsure, self._observations.ends
        visits = self._observations.visits()
        depth = [0] * len(states)
        # For each transition: its shallowest node, the runs that took it, and whether one waited.
        seen: dict[tuple[int, int], tuple[int, int, bool]] = {}
        for node in range(ROOT, len(states)):
            depth[node] = depth[tree.parent[node]] + 1
            if visits[node] and tree.output[node]:
                transition = states[tree.parent[node]], tree.letter[node]
                first, runs, waited = seen.get(transition, (node, 0, False))
                first = node if depth[node] < depth[first] else first
                seen[transition] = first, runs + visits[node], waited or node not in unsure
        for node, runs, waited in sorted(seen.values(), key=lambda found: depth[found[0]]):
            if not waited:
                self._oracle.recheck(node, patient=(depth[node] - 1,))
            elif runs < 2 and node in ends:
                self._oracle.recheck(node)

    def start(self) -> None:
        """Repeat the runs in which each input first gave each reply, to show any drift."""
        oracle, tree = self._oracle, self._tree
        if oracle.final_output_only:
            return
        first: dict[tuple[int, int], int] = {}
        for node, step in enumerate(zip(tree.letter, tree.output, strict=True)):
            if step not in first and step[1] != UNSEEN:
                first[step] = node
        nodes = [node for node in first.values() if len(tree.word(node)) <= _LONGEST_FIRST_RUN]
        del nodes[_MOST_FIRST_RUNS:]
        if warming := oracle.system.traits.warm_up:
            time.sleep(
                max(0, min(warming - oracle.context.seconds, oracle.context.seconds_left / 2))
            )
        for node in nodes:
            oracle.recheck(node)
        if oracle.system.traits.restarts:
            # What one input leaves behind shows only if another one comes before it. So in a new
            # server the inputs come in the reverse of their first order, and at first alone.
            letters = dict.fromkeys(tree.letter[node] for node in nodes if node != ROOT)
            alone = filter(None, (tree.child(ROOT, letter) for letter in reversed(letters)))
            for number, node in enumerate(dict.fromkeys([*alone, *reversed(nodes)])):
                oracle.recheck(node, start=Start.RESET if number else Start.RESTART)
