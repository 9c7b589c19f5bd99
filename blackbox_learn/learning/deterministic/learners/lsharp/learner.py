"""The rules of L#: identify open transitions, promote new states, and repair conflicts."""

import math

from blackbox_learn.core.symbols import Letters
from blackbox_learn.learning.deterministic.consistency import disagreements
from blackbox_learn.learning.deterministic.learners.base import MachineLearner
from blackbox_learn.learning.deterministic.learners.baseline import Baseline
from blackbox_learn.learning.deterministic.learners.lsharp.counterexamples import (
    last_wrong,
    shortened,
)
from blackbox_learn.learning.deterministic.learners.lsharp.folding import Edge
from blackbox_learn.learning.deterministic.learners.lsharp.frontier import Frontier
from blackbox_learn.learning.deterministic.membership import MembershipOracle
from blackbox_learn.models import DeterministicModel, Machine
from blackbox_learn.models.graph import members, shortest_word
from blackbox_learn.models.tree import ROOT, UNSEEN

# A longer run makes for long counterexamples.
_LONGEST_RUN = 40
# A system that has differed from its baseline this often is another implementation, not a small
# change. Running each transition once is then cheaper than waiting for tests to find each change.
_SURPRISES = 3


class Outgrown(Exception):
    """The hypothesis has passed the size or depth that the learner was allowed."""


class LSharp(MachineLearner):
    def __init__(
        self,
        oracle: MembershipOracle,
        kind: type[DeterministicModel],
        most_states: float = math.inf,
        most_depth: float = math.inf,
    ) -> None:
        super().__init__(oracle, kind)
        self._most_states, self._most_depth = most_states, most_depth
        self.frontier = Frontier(self)
        self.folding, self.apartness = self.frontier.folding, self.frontier.apartness
        self.edges = self.frontier.edges
        self._surprises = 0

    def start_from(self, baseline: Baseline) -> None:
        """Adaptive L# (Kruger, Junges and Rot 2024): find the old states again, and take the old
        transitions between them as guesses until a run says otherwise."""
        super().start_from(baseline)
        if (old := baseline.machine) is None:
            return
        self._promote(self.oracle.ask(()))
        self.folding.absorb()
        # An earlier model spares most of the work that the limits are there to avoid.
        self._most_states += len(old.states)
        self._most_depth += len(old.access[-1])
        found: dict[Letters, int] = {(): 0}
        for word in old.access[1:]:
            if word[:-1] in found:
                edge = self.edges[found[word[:-1]]][word[-1]]
                node = self._certain_output(edge)
                if not self.apartness.narrow(node, list(range(len(self.nodes))), None)[0]:
                    found[word] = len(self.nodes)
                    self._promote(node, edge)
        twin = {q: found[word] for q, word in enumerate(old.access) if word in found}
        for state, new_state in twin.items():
            for edge in self.edges[new_state]:
                target, output = old.move(state, edge.letter)
                if target in twin and not edge.defines_state and not self.frontier.is_strict(edge):
                    code = self.tree.outputs.code(output)
                    if self.kind.state_outputs:
                        code = self.tree.output[self.nodes[twin[target]]]
                    self.frontier.presume(edge, code, twin[target])
        self._surprises = sum(1 for _ in disagreements(self.tree, old))
        if self._surprises >= _SURPRISES:
            self.frontier.stop_presuming()

    def hypothesis(self) -> Machine:
        if not self.nodes:
            self._promote(self.oracle.ask(()))
        folding = self.folding
        waiting: list[int] = []
        while True:
            self.oracle.check_limits()
            if len(self.access) > self._most_states or len(self.access[-1]) > self._most_depth:
                raise Outgrown
            folding.absorb()
            if folding.weakened:
                self.frontier.reconsider(folding.weakened.popitem()[0])
            elif folding.conflicts:
                if not self._repair(node := folding.conflicts.popleft()):
                    waiting.append(node)
            elif not self._identify() and not folding.weakened and not folding.conflicts:
                if not self.frontier.resume_postponed() and not waiting:
                    return self.machine(self.next)
                folding.conflicts += waiting
                waiting.clear()

    def refine(self, counterexample: Letters) -> None:
        self._surprises += 1
        if self._surprises >= _SURPRISES:
            self.frontier.stop_presuming()
        self.folding.conflicts.appendleft(self.tree.find(counterexample))

    def _ask(self, word: Letters, start: int = ROOT) -> int:
        node = self.oracle.ask(word, start)
        self.folding.absorb()
        return node

    def _promote(self, node: int, edge: Edge | None = None) -> None:
        self.frontier.add_state(self.add_state(node), edge)

    def _identify(self) -> bool:
        """Take one step towards closing an edge, in the current run if that is cheaper."""
        run, here = self.oracle.position, None
        if run is not None:
            states, edge = self.frontier.follow_run(run)
            if edge and self._separate(edge, run[: len(states)], run):
                return True
            if not edge and len(run) < _LONGEST_RUN + self.oracle.reset_cost:
                here = states[-1]
        edge = self.frontier.shallowest_open_edge()
        if not edge or self.folding.conflicts or self.folding.weakened:
            return bool(edge)
        word = self.access[edge.state]
        if run is not None and here is not None:
            has_open = self.frontier.open_edge
            most = len(word) + self.oracle.reset_cost
            onward = shortest_word(self.next, here, lambda state: bool(has_open(state)), most)
            if onward is not None and not self.frontier.walk(onward, states := [here]):
                word, edge = run + onward, has_open(states[-1]) or edge
        word += (edge.letter,)
        if self.frontier.is_strict(edge) or (edge.visits and not edge.candidates):
            self._settle(edge)
        elif not self.tree.output[self.tree.find(word)]:
            self._ask(word)
        elif not self._separate(edge, word, word):
            self._settle(edge)
        return True

    def _separate(self, edge: Edge, visit: Letters, run: Letters) -> bool:
        """Go on with a run that took the open edge, if its candidates can still be told apart."""
        if not edge.candidates or self.frontier.is_strict(edge):
            self._settle(edge)
            return True
        return self._split(edge, self.tree.find(visit), run, strict=False)

    def _split(self, edge: Edge, node: int, run: Letters, strict: bool) -> bool:
        """Extend a run through `node` by an adaptive sequence. False if that shows nothing new."""
        apartness, tree, candidates = self.apartness, self.tree, edge.candidates
        end = tree.find(run)
        reached = apartness.follow(candidates, node, end, strict)
        if len(reached) < len(candidates):
            self.frontier.choose(edge, list(reached))
            return True
        code = self.output[edge.state][edge.letter]
        weights = self.frontier.likelihood.weights(edge, code, len(self.nodes))
        places = [pair for pair in zip(weights, reached.values(), strict=True) if pair[1]]
        word = None if self.oracle.final_output_only else apartness.splitter(places)
        # A node may be there with no output: it was dropped, or another learner only planned it.
        if word and tree.output[known := tree.find(word, end)]:
            return self._split(edge, node, tree.word(known), strict)
        if word:
            last = self.oracle.ask_adaptively(run, apartness.decision(places, word, 1 + strict))
            self.folding.absorb()
            # The next step reads the answer off the current run, unless it came from no such run:
            # it followed from an exit, or was voted on.
            asked = tree.word(last)
            if len(asked) > len(run) and self.oracle.position != asked:
                reached = apartness.follow(candidates, node, last, strict)
                self.frontier.choose(edge, list(reached))
                return len(reached) < len(candidates)
            return len(asked) > len(run)
        if end != node:
            return False
        first, second = self.nodes[candidates[0]], self.nodes[candidates[-1]]
        word = tree.witness(first, second, self.kind.state_outputs)
        if not word or tree.output[tree.find(word, node)]:
            return False
        self._ask(word, node)
        return True

    def _settle(self, edge: Edge) -> None:
        """The paper's rules: identify the edge from its access word, or make it a new state."""
        node = self._certain_output(edge)
        word = (*self.access[edge.state], edge.letter)
        every = (1 << len(self.nodes)) - 1
        edge.candidates = list(members(every & ~edge.excluded))
        while True:
            self.oracle.check_limits()
            edge.candidates, _ = self.apartness.narrow(node, edge.candidates, None)
            if len(edge.candidates) < 2:
                break
            run = self.oracle.position or ()
            if not (run[: len(word)] == word and self._split(edge, node, run, strict=True)):
                self._split(edge, node, word, strict=True)
        edge.excluded = every ^ sum(1 << state for state in edge.candidates)
        edge.considered = len(self.nodes)
        if edge.candidates:
            self.frontier.choose(edge, edge.candidates)
        else:
            self._promote(node, edge)

    def _certain_output(self, edge: Edge) -> int:
        """Run the edge from its access word, and return that node."""
        node = self._ask((edge.letter,), self.nodes[edge.state])
        edge.output_certain, edge.visits[node] = True, None
        seen, outputs = self.tree.output, self.output[edge.state]
        if outputs[edge.letter] != seen[node]:
            outputs[edge.letter] = seen[node]
            self.folding.conflicts += [v for v in edge.visits if seen[v] != seen[node]]
            self.frontier.reopen(edge)
        return node

    def _repair(self, node: int) -> bool:
        """Work on a node that the hypothesis may get wrong. False if an open edge is in the way."""
        tree, word, states = self.tree, self.tree.word(node), [0]
        if self.frontier.walk(word, states) and len(states) < len(word):
            return False
        steps = [self.edges[state][letter] for state, letter in zip(states, word, strict=False)]
        last = steps.pop()
        predicted = self.output[last.state][last.letter]
        if predicted in (tree.output[node], UNSEEN):
            return True
        self.folding.conflicts.append(node)
        if self.folding.weakened:
            return True

        def wrong(state: int, suffix: Letters) -> bool:
            return tree.output[self._ask(suffix, self.nodes[state])] != predicted

        suspects = [cut for cut, edge in enumerate(steps) if not edge.defines_state]
        if not last.output_certain and (len(last.visits) <= 2 or not suspects):
            self._certain_output(last)
            return True
        # A transition is suspect when it is little used, and close to where the word goes wrong.
        suspicion = [1 / (len(steps[cut].visits) + 1) / (len(word) - cut) for cut in suspects]
        cut = suspects[
            last_wrong(suspicion, lambda i: wrong(states[suspects[i]], word[suspects[i] :]))
        ]
        edge, target = steps[cut], states[cut + 1]
        suffix = shortened(
            word[cut + 1 :], target, self.next, lambda s: wrong(edge.state, (edge.letter, *s))
        )
        self.doubt(word, edge.state, (edge.letter, *suffix))
        other = self._ask(suffix, self.nodes[target])
        visit = self._certain_output(edge)
        if tree.output[other] != tree.output[self._ask(suffix, visit)]:
            edge.excluded |= 1 << target
            self.frontier.reopen(edge)
        elif cut == suspects[-1]:
            self._certain_output(last)
        else:
            self.folding.conflicts.appendleft(other)
        return True
