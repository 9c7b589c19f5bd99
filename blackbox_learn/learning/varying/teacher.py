"""Tests a hypothesis by sampling it, in rounds that each double the samples."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from math import log
from operator import itemgetter
from random import Random
from statistics import NormalDist
from typing import Final

from blackbox_learn.core.events import Stop
from blackbox_learn.core.limits import LimitReached
from blackbox_learn.core.statistics import interval
from blackbox_learn.core.symbols import UNKNOWN, Letters, pluralise, show, show_briefly
from blackbox_learn.core.traces import Trace
from blackbox_learn.learning.diagnosis import is_cut_from
from blackbox_learn.learning.family import Evidence, ObservationRetracted, Passed, Task
from blackbox_learn.learning.varying.counterexamples import examine
from blackbox_learn.learning.varying.coverage import Coverage, samples_to_see
from blackbox_learn.learning.varying.evidence import CERTAIN
from blackbox_learn.learning.varying.graph import Cell, Steps
from blackbox_learn.learning.varying.plans import Probe
from blackbox_learn.learning.varying.refinement import VaryingLearner
from blackbox_learn.learning.varying.settings import CONFIDENCE
from blackbox_learn.learning.varying.tally import suspicions
from blackbox_learn.learning.wall import wall
from blackbox_learn.models import Mealy, VaryingModel

_ROUNDS: Final = 8
# Each reply of a varying cell is seen this often, so that `check` can tell when it has vanished.
_SIGHTINGS, _MOST_FOR_SIGHTINGS = 12, 2000
# Once a reply is known to be rare, others are looked for down to half its rate, but not below this.
_RAREST_SOUGHT: Final = 0.01
# Short runs give a cell up to this many samples, for up to this many steps in all.
_SHORT_SAMPLES, _SHORT_STEPS = 300, 4000
_FEWEST_TELLING: Final = 4
# A system that hid one state well tends to hide another. So exploring lasts this many times as
# long as it took to find the last, up to so many steps for each pair of inputs in each state.
_PATIENCE, _MOST_STEPS_A_PAIR = 4, 22
# The strength that a suspicion needs, and more if a sample costs more than so many steps.
_SUSPICIOUS, _TOLL_FOR_COST, _CHEAP = 5.0, 2.5, 15
_RUNS_OF_A_HINT: Final = 3
_Z: Final = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class SamplingTeacher:
    def __init__(self, learner: VaryingLearner, task: Task, hints: Iterable[Letters]) -> None:
        self._learner, self._task, self._settings = learner, task, learner.settings
        self._sampler = learner.sampler
        self._hints = [word for word in hints if word for _ in range(_RUNS_OF_A_HINT)]
        self._random = Random(task.seed)
        self._coverage: Coverage | None = None
        self._stop, self._finished = Stop.TESTS_PASSED, False
        # The steps of all tests so far, and of those until a reply last showed a new state.
        self._tested = self._hardest = 0
        self._surprised = False
        self._looked_back_at = 0
        self._pairs_done: set[Letters] = set()
        # The hypothesis whose replies were last waited out.
        self._waited_for: object = None
        # How many samples each suspicion had when it was examined.
        self._examined: dict[tuple[Steps, Steps, int], int] = {}

    @property
    def observations(self) -> int:
        # Giving up on a step that is out of reach is progress too.
        return self._sampler.runs + len(self._learner.finder.guessed)

    def counterexample(self, hypothesis: VaryingModel) -> Trace | None:
        learner, run, runs = self._learner, self._sampler.run, self._sampler.runs
        earlier = self._coverage
        self._coverage = Coverage(
            self._sampler, learner.tally, self._random, self._task.reset_cost, self._pairs_done
        )
        if earlier and earlier.graph.next == learner.tally.graph.next:
            self._coverage.go_on_from(earlier)
        elif (
            earlier and self._surprised and len(earlier.graph.next) < len(learner.tally.graph.next)
        ):
            self._hardest = self._tested
        self._finished, steps = False, None
        run.begin("sampling")
        try:
            with run.testing():
                if self._stop is not Stop.BUDGET:
                    steps = learner.unexplained or self._search(self._coverage)
        except LimitReached as limit:
            if limit.stop is not Stop.BUDGET:
                raise
            self._stop = Stop.BUDGET
            learner.settle()
        self._surprised = bool(steps)
        if steps is None and self._sampler.runs == runs:
            self._finished = True
            return None
        return self._sampler.trace(steps or ())

    def _search(self, coverage: Coverage) -> Steps | None:
        """A run with a reply that the hypothesis lacks, or no steps if it needs revising."""
        prober, finder = self._learner.prober, self._learner.finder
        if found := self._first_surprise(self._hinted()):
            return found
        size = len(coverage.graph.next) * coverage.graph.width**2
        patience = min(_PATIENCE * self._hardest, _MOST_STEPS_A_PAIR * size)
        exploring = self._task.effort * max(coverage.exploring_steps, patience)
        for round in range(_ROUNDS):
            share = 2.0 ** (round + 1 - _ROUNDS)
            self._sampler.run.done = share / 2
            rarest = self._rarest(coverage)
            batches = chain(
                coverage.covering(partial(self._need, share, rarest)),
                self._short_runs(coverage, share),
                coverage.exploring(share * exploring),
            )
            if found := self._first_surprise(batches):
                return found
            # Looking back over all runs takes time, so it waits until there are a good many more.
            if share < 1 and len(prober.runs) < 1.25 * self._looked_back_at:
                continue
            self._looked_back_at = len(prober.runs)
            if finder.reopen_doubtful() or finder.reopen_outdone():
                return ()
            if self._examined_suspicions(coverage):
                return ()
        runs = len(prober.runs)
        pairs = coverage.tally.unproven_pairs(prober.judge)
        if not all(finder.confirm(*pair, CERTAIN) for pair in pairs) or len(prober.runs) > runs:
            return ()
        return self._patient_surprise(coverage)

    def _first_surprise(self, batches: Iterable[list[Steps]]) -> Steps | None:
        assert self._coverage
        for runs in batches:
            for steps in runs:
                self._learner.prober.record(steps)
                self._tested += len(steps) + 1
            found = list(filter(None, map(self._coverage.tally.add, runs)))
            if found:
                return min(found, key=len)
        return None

    def _hinted(self) -> Iterator[list[Steps]]:
        while self._hints:
            plan = Probe(self._sampler.book.width, (), self._hints.pop())
            yield list(self._sampler.sample([plan]))

    def _short_runs(self, coverage: Coverage, share: float) -> Iterator[list[Steps]]:
        """Varying cells soon after a reset. Long runs mix states that differ only in chances."""
        graph, basis = coverage.graph, self._learner.prober.basis
        varying = [[a for a, cell in enumerate(row) if len(cell) > 1] for row in graph.cells]
        own = [(q, (), a) for q, letters in enumerate(varying) for a in letters]
        others = [
            (q, (step,), a)
            for q, step, target, _ in graph.edges()
            if not basis.is_own((q, step))
            for a in varying[target]
        ]
        most = _SHORT_SAMPLES if self._settings.precision else _SHORT_SAMPLES / 10
        for places in (own, others):
            for state, path, letter in places:
                steps = basis.access[state] + path
                allowed = _SHORT_STEPS / len(places) / (len(steps) + 1 + self._task.reset_cost)
                chance = basis.chance(0, steps)
                wanted = share * self._task.effort * min(most, allowed * chance)
                runs = int((wanted - sum(basis.cell(state, path, letter).values())) / chance)
                if runs > 0 and wanted >= _FEWEST_TELLING:
                    yield list(self._sampler.sample([Probe(graph.width, steps, (letter,))] * runs))

    def _rarest(self, coverage: Coverage) -> float:
        cells = (cell for row in coverage.tally.cells() for cell in row if len(cell) > 1)
        # The top of each rate's range, so that chance does not make a reply look rare.
        rates = ((min(c.values()) + 3 * min(c.values()) ** 0.5) / sum(c.values()) for c in cells)
        return min(self._settings.rarest, max(_RAREST_SOUGHT, min(rates, default=1) / 2))

    def _need(self, share: float, rarest: float, state: int, letter: int, cell: Cell) -> float:
        assert self._coverage
        need: float = max(samples_to_see(rarest, CONFIDENCE), self._coverage.least)
        need *= self._task.effort
        if len(cell) > 1:
            total = sum(cell.values())
            need = max(need, min(_SIGHTINGS * total / min(cell.values()), _MOST_FOR_SIGHTINGS))
            if precision := self._settings.precision:
                variance = max(n / total * (1 - n / total) for n in cell.values())
                need = max(need, variance * (_Z / precision) ** 2 + 1 / precision)
        return max(1.0, need * share)

    def _examined_suspicions(self, coverage: Coverage) -> bool:
        """Examine the ways to a cell that seem to matter, until a target is in doubt."""
        prober, finder = self._learner.prober, self._learner.finder
        runs, found = len(prober.runs), suspicions(coverage.tally, prober.runs, prober.judge)
        strong = [each for each in found if each.strength > _SUSPICIOUS]
        costs = [prober.cost(each.state, each.path) for each in strong]
        for cost, each in sorted(zip(costs, strong, strict=True), key=itemgetter(0)):
            if each.strength < _SUSPICIOUS + _TOLL_FOR_COST * log(cost / _CHEAP):
                continue
            key = prober.basis.access[each.state], each.path, each.letter
            if (samples := sum(each.odd.values())) <= 4 * self._examined.get(key, 0):
                continue
            self._examined[key] = samples + prober.judge.enough // 8
            if examine(finder, *each[1:]):
                break
        return len(prober.runs) > runs

    def _patient_surprise(self, coverage: Coverage) -> Steps | None:
        """Take each cell once more, waiting out its reply, if any reply was ended on a guess."""
        sampler, before = self._sampler, coverage.tally.cells()
        if sampler.patient or not sampler.guessed or self._waited_for == coverage.graph.next:
            return None
        sampler.patient = True
        found = self._first_surprise(
            coverage.covering(lambda q, a, _: sum(before[q][a].values()) + 1)
        )
        if found:
            state, whole = coverage.graph.states_along(found[:-1])[-1], sampler.trace(found[-1:])
            hasty = before[state][found[-1] % coverage.graph.width]
            if any(is_cut_from(sampler.trace((step,)), whole, -1) for step in hasty):
                sampler.run.advise(
                    "A reply was read before it was over, so all are now waited out."
                )
                self._coverage = None
                raise ObservationRetracted
        sampler.patient, self._waited_for = False, None if found else coverage.graph.next
        return found

    def evidence(self) -> Evidence:
        latest = self._sampler.latest
        if not (self._finished and self._coverage):
            return Evidence(unfinished="sampling", latest_test=latest.inputs if latest else None)
        return Evidence(
            self._stop,
            (Passed("sampling", self._sampler.runs),) if self._stop is Stop.TESTS_PASSED else (),
            assumptions=tuple(self._assumptions(self._coverage)),
            wall=self._wall(),
        )

    def _wall(self) -> str:
        model, book = self._learner.best_so_far(), self._sampler.book
        if any(len(cell) != 1 for row in model.table for cell in row):
            return ""
        steps = [step for row in self._learner.tally.cells() for cell in row for step in cell]
        ending = [step for step in steps if book.end(step) is not UNKNOWN]
        machine = Mealy.from_transitions((arc[:4] for arc in model.transitions()), 0)
        return wall(machine, [*map(book.output, ending), *map(book.end, ending)])

    def _assumptions(self, coverage: Coverage) -> Iterator[str]:
        finder = self._learner.finder
        yield from coverage.claims(CONFIDENCE)
        cells = [cell for row in coverage.tally.cells() for cell in row if len(cell) > 1]
        if (precision := self._settings.precision) and cells:
            bounds = (
                interval(n, sum(c.values()), 1 - CONFIDENCE) for c in cells for n in c.values()
            )
            widest = max(precision, round(max(high - low for low, high in bounds) / 2, 3))
            yield (
                f"Each probability is right to within {widest:g}, with {CONFIDENCE:.0%} confidence."
            )
        if self._sampler.run.system.traits.final_output_only:
            yield "A run shows only its last reply, so no reply was seen to depend on another."
        for state, step in sorted(finder.guessed):
            trace = self._sampler.trace((*finder.basis.access[state], step))
            yield (
                f"The reply {show(trace.outputs[-1])} to {show_briefly(trace.inputs)} is too rare "
                "to examine, so the state after it is a guess."
            )
        if coverage.unreached:
            yield f"Runs did not get back to {pluralise(len(coverage.unreached), 'state')}."
