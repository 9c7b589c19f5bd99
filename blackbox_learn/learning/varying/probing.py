"""Experiments on one cell of the tree, and the record of every run."""

from collections.abc import Sequence
from math import ceil
from typing import Final

from blackbox_learn.learning.varying.basis import Basis
from blackbox_learn.learning.varying.evidence import Judge
from blackbox_learn.learning.varying.graph import Graph, Steps
from blackbox_learn.learning.varying.guards import ReplyWatch
from blackbox_learn.learning.varying.plans import Probe
from blackbox_learn.learning.varying.sampling import Sampler

# A state is reached by its own steps, which rest on no guess, unless a sample then costs more steps
# than this. Runs that are sure to get there never steer.
_DEAR, _SURE = 30.0, 0.3
# What a route pays, in steps, for a step that is no state's own, when a sample is just that dear.
# It falls with the cube of the cost, so that a state which takes much luck is freely steered to.
_TOLL: Final = 80.0
# A state is given up when this many runs in a row have not got there.
_MOST_LOST: Final = 2000
# What comes more rarely than this is too dear to examine.
RAREST_EXAMINED: Final = 1 / 400


class Prober:
    def __init__(self, sampler: Sampler, judge: Judge, reset_cost: float) -> None:
        self.sampler = sampler
        self.judge = judge
        self.reset_cost = reset_cost
        self.basis = Basis(sampler.book.width)
        self._replies = ReplyWatch(self.basis, sampler.trace)
        self._dear = _DEAR
        self._out_of_reach: set[Steps] = set()
        # Every run in full.
        self.runs: list[Steps] = []
        self._routes: tuple[Graph | None, dict[int, list[int | None]]] = None, {}

    def record(self, steps: Steps, steered: int | None = None) -> None:
        """`steered` is None for a run that was no probe."""
        self.runs.append(steps)
        self._replies.watch(steps)
        if steered is None:
            self.basis.add_start(steps)
        else:
            self.basis.add(steps, steered)

    def probe(self, state: int, path: Steps, letters: Sequence[int], times: int = 1) -> list[int]:
        """The steps that the first letter gave after the path.

        There are fewer than `times` if runs leave the path more often than its counts suggest.
        """
        basis, access, lost = self.basis, self.basis.access[state], 0
        tries = ceil(times / max(basis.chance(state, path), RAREST_EXAMINED))
        found: list[int] = []
        while len(found) < times and tries > 0:
            # A wrong guess on the route could keep every run from the state.
            plan = self._plan(state, path, letters, may_steer=lost % 8 != 7)
            before = len(plan.path) - len(path)
            for steps in self.sampler.sample([plan] * (times - len(found))):
                steered, taken = plan.progress(steps)
                self.record(steps, steered)
                arrived = taken >= before and len(steps) > steered + before
                lost, tries = (0, tries - 1) if arrived else (lost + 1, tries)
                if taken > len(plan.path):
                    found.append(steps[steered + len(plan.path)])
            if lost > _MOST_LOST:
                self._out_of_reach.add(access)
            if access in self._out_of_reach:
                break
        return found

    def cost(self, state: int, path: Steps) -> float:
        """The steps that one sample after the path takes, with no steering."""
        steps, chance = self.basis.access[state] + path, self.basis.chance
        length = sum(chance(0, steps[:n]) for n in range(len(steps) + 1))
        return (length + self.reset_cost) / chance(0, steps)

    def _plan(self, state: int, path: Steps, letters: Sequence[int], may_steer: bool) -> Probe:
        basis, access = self.basis, self.basis.access[state]
        unsure = may_steer and basis.chance(0, access + path[:1]) < _SURE
        if unsure and (cost := self.cost(state, path[:1])) > self._dear:
            route = self._route(state, _TOLL * (self._dear / cost) ** 3)
            return Probe(basis.width, path, letters, basis.graph(), route, state)
        return Probe(basis.width, access + path, letters)

    def distrust_routes(self) -> None:
        """Count every run so far only where it is certain to belong, and steer less from now on."""
        self._dear *= 2
        self.basis.forget_steering()

    def within_reach(self, state: int, path: Steps) -> bool:
        likely = self.basis.chance(state, path) >= RAREST_EXAMINED
        return likely and self.basis.access[state] not in self._out_of_reach

    def even_out(self, *places: tuple[int, Steps], letter: int) -> bool:
        """Sample the place that has fewest samples. False if it is out of reach."""
        counts = [sum(self.basis.cell(*place, letter).values()) for place in places]
        state, path = places[counts.index(min(counts))]
        if reachable := self.within_reach(state, path):
            self.probe(state, path, (letter,), 1 + min(counts) // 6)
        return reachable

    def _route(self, state: int, toll: float) -> list[int | None]:
        basis, graph = self.basis, self.basis.graph()
        if self._routes[0] is not graph:
            self._routes = graph, {}
        if state not in (routes := self._routes[1]):
            routes[state] = graph.route(
                [state], self.reset_cost, lambda *edge: 0.0 if basis.is_own(edge) else toll
            ).letters
        return routes[state]
