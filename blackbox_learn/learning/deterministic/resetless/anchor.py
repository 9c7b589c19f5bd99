"""Gives a system with no reset one, so that the usual learners and tests can be used on it.

After Rivest and Schapire, "Inference of finite automata using homing sequences" (1993). They keep
one learner for each response to a homing sequence. This keeps one learner, for one response: the
*anchor*, a few steps whose inputs and outputs are taken to leave the system in one known state. A
reset is a walk until the anchor has just occurred, steered by the hypothesis so far.

Invariant: no two runs after the anchor contradict each other. When two do, the anchor is extended
by the steps up to the contradiction, which leaves fewer states that it can end in, and learning
starts again from what the history holds about the new anchor.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random

from blackbox_learn.adapters.wrappers.base import Wrapper
from blackbox_learn.core.events import Stop
from blackbox_learn.core.limits import LimitReached
from blackbox_learn.core.symbols import Letters, same_symbol, symbol_key
from blackbox_learn.core.traces import Query, Trace
from blackbox_learn.learning import diagnosis
from blackbox_learn.learning.deterministic.resetless.history import History, PlaceLost, Step
from blackbox_learn.learning.deterministic.resetless.steering import Steering
from blackbox_learn.learning.family import ObservationRetracted
from blackbox_learn.models import Machine
from blackbox_learn.models.tree import ROOT, ObservationTree

# No deterministic system of a size that can be learned this way needs more extensions.
_MOST_EXTENSIONS = 30
# So many times, the new anchor may be shorter than the old one.
_FRESH_CHOICES = 8
# The anchor is out of reach after this many steps, and this many times the longest way so far.
_LEAST_SEARCH, _TIMES_LONGEST = 2000, 3
_MOST_NEW_STARTS = 10
# An early draft is often wrong, and past walks then show the way better.
_MOST_PLANS = 2


class Anchored(Wrapper):
    """`draft` gives what is known of the machine, with the anchor's state as its start.

    `on_return` hears each run that has come back to the anchor, its walk back included.
    """

    def __init__(
        self,
        history: History,
        seed: int,
        draft: Callable[[], Machine | None],
        on_return: Callable[[Sequence[Step]], None],
    ) -> None:
        super().__init__(history.run.system)
        self.traits = replace(self.traits, reset_cost=None, warm_up=0.0, restarts=False)
        self.anchor: list[Step] = []
        # The positions in the history that the runs in the tree start from.
        self.starts: list[int] = []
        self._history = history
        self._draft, self._on_return = draft, on_return
        self._steering = Steering(history, Random(seed))
        self._tree = ObservationTree(history.inputs)
        # The tree's node for the present, while the system is in a run after the anchor.
        self._node: int | None = None
        self._word: Letters = ()
        # The first position of the history that counts. The system cannot return to what is before.
        self._first = 0
        self._extensions = self._new_starts = self._longest_way = 0

    def runs(self) -> Iterator[list[Step]]:
        """The history, cut at each reset."""
        history = self._history
        for start, end in zip(self.starts, [*self.starts[1:], len(history.steps)], strict=False):
            yield history.steps[start : min([end, *(at for at in history.breaks if at > start)])]

    def run(self, query: Query) -> Trace:
        if not query.patient and (known := self._known(query)):
            return known
        while True:
            try:
                return self._run(query)
            except PlaceLost:
                self._node = None

    def _run(self, query: Query) -> Trace:
        history = self._history
        word = history.inputs.encode(query.word)
        if self._node is None or word[: len(self._word)] != self._word or query.patient:
            self._reset()
        done, before = len(self._word), len(history.steps)
        trace = history.send(
            query.word[done:], query.expected[done + 1 :], query.then, query.patient
        )
        self._record(history.steps[before:])
        whole = history.trace(history.steps[self.starts[-1] :])
        return replace(whole, unsure=tuple(done + at for at in trace.unsure if at))

    def _known(self, query: Query) -> Trace | None:
        tree, inputs, symbols = self._tree, self._history.inputs, self._history.outputs.symbols
        word = inputs.encode(query.word)
        path = tree.path(word)
        steps = [(tree.letter[node], tree.output[node] - 1) for node in path[1:]]
        pairs = zip(steps, query.expected[1:], strict=False)
        if len(steps) < len(word):
            differs = any(not same_symbol(symbols[code], due) for (_, code), due in pairs)
            return self._history.trace(steps) if differs else None
        node, decision = path[-1], query.then
        while decision:
            if not (node := tree.child(node, inputs.position(decision.input))):
                return None
            steps.append((tree.letter[node], tree.output[node] - 1))
            decision = decision.branches.get(symbol_key(symbols[steps[-1][1]]))
        return self._history.trace(steps)

    def _reset(self) -> None:
        history, steering = self._history, self._steering
        steps, started = history.steps, len(history.steps)
        limit = started + max(_LEAST_SEARCH, _TIMES_LONGEST * self._longest_way)
        draft = self._draft() if self._node else None
        plans = _MOST_PLANS
        while not self._occurs_at(len(steps), self.anchor):
            if (before := len(steps)) > limit:
                self._start_anew()
            planned = steering.planned(draft) if draft and plans else ()
            plans -= bool(planned)
            attempt = history.trace(planned or steering.next_attempt())
            history.send(attempt.inputs, attempt.outputs[1:])
            if self._node is not None:
                self._record(steps[before:])
        steering.arrived(len(steps))
        if self._node:
            self._on_return(steps[self.starts[-1] :])
        self._longest_way = max(self._longest_way, min(_LEAST_SEARCH, len(steps) - started))
        if self.starts[-1:] != [len(steps)]:
            self.starts.append(len(steps))
        self._node, self._word = ROOT, ()

    def _occurs_at(self, end: int, anchor: list[Step]) -> bool:
        history, start = self._history, end - len(anchor)
        if start < self._first or history.steps[start:end] != anchor:
            return False
        return not any(start < at <= end for at in history.breaks)

    def _record(self, steps: Sequence[Step]) -> None:
        assert self._node
        contradiction, self._node = self._add(self._node, steps)
        self._word += tuple(letter for letter, _ in steps)
        if contradiction:
            self._extend(contradiction)
            raise ObservationRetracted

    def _add(self, node: int, steps: Sequence[Step]) -> tuple[tuple[int, int] | None, int]:
        """The node and the new code at which the steps contradict the tree, and their last node."""
        tree = self._tree
        for (_, code), child in zip(steps, tree.grow([a for a, _ in steps], node)[1:], strict=True):
            # The tree keeps 0 for an output that it has not seen.
            if tree.output[node := child] not in (0, code + 1):
                return (node, code), node
            tree.output[node] = code + 1
        return None, node

    def _extend(self, contradiction: tuple[int, int] | None) -> None:
        history = self._history
        while contradiction:
            (node, code), tree = contradiction, self._tree
            steps = [(tree.letter[n], tree.output[n] - 1) for n in tree.path(tree.word(node))[1:]]
            other = [*steps[:-1], (steps[-1][0], code)]
            self._extensions += 1
            if self._extensions > _MOST_EXTENSIONS:
                raise diagnosis.variation(history.trace(steps), history.trace(other))
            options = [[*self.anchor, *ending] for ending in (other, steps)]
            longer = max(options, key=lambda anchor: len(self._occurrences(anchor)))
            # Every reset has to repeat the anchor, so its end alone is used if that will do.
            shortest = 1 if self._extensions <= _FRESH_CHOICES else len(self.anchor) + 1
            for length in range(shortest, len(longer) + 1):
                self.anchor = longer[-length:]
                if not (contradiction := self._read_history()):
                    break
        self._steering.aim_at(self.anchor, self.starts)

    def _occurrences(self, anchor: list[Step]) -> list[int]:
        ends = (end for end, step in enumerate(self._history.steps, 1) if step == anchor[-1])
        return [end for end in ends if self._occurs_at(end, anchor)]

    def _read_history(self) -> tuple[int, int] | None:
        """Fill a new tree from the history. Returns its shallowest contradiction."""
        self._tree, self.starts = (
            ObservationTree(self._history.inputs),
            self._occurrences(self.anchor),
        )
        found = [self._add(ROOT, steps) for steps in self.runs()]
        contradictions = [contradiction for contradiction, _ in found if contradiction]
        if found and self.starts[-1] >= self._history.since:
            self._node = found[-1][1]
            self._word = self._tree.word(self._node)
        else:
            self._node = None
        return min(contradictions, key=lambda at: len(self._tree.word(at[0])), default=None)

    def _start_anew(self) -> None:
        """The system has left the anchor's part of the machine for good, so learn the next part."""
        self._new_starts += 1
        if self._new_starts > _MOST_NEW_STARTS:
            raise LimitReached(
                Stop.TRAPPED,
                "The system keeps going where it cannot return from. It needs a reset.",
            )
        self._first = len(self._history.steps)
        self.anchor, self.starts, self._node, self._longest_way = [], [], None, 0
        self._tree = ObservationTree(self._history.inputs)
        self._steering.aim_at([], [])
        raise ObservationRetracted
