"""L# with counts in place of single answers.

After Vaandrager, Garhewal, Rot and Wißmann, "A New Approach for Active Automata Learning Based on
Apartness" (TACAS 2022), over steps in place of inputs. Invariant: any two states are apart, and
every other step points to the state that its samples fit best. Departures: apartness is a weight of
evidence, so a doubtful difference is sampled until it is clear, and a state is dropped again if its
difference fades. Runs steer through the hypothesis to states that take luck to reach.
"""

from collections import Counter
from math import inf, log
from typing import Final

from blackbox_learn.core.symbols import UNKNOWN
from blackbox_learn.errors import StallError
from blackbox_learn.learning.varying.basis import Edge
from blackbox_learn.learning.varying.evidence import APART, CLEAR, DOUBT, Judge
from blackbox_learn.learning.varying.graph import Steps
from blackbox_learn.learning.varying.guards import check_growth
from blackbox_learn.learning.varying.probing import Prober
from blackbox_learn.learning.varying.tree import Witness, strongest_difference

# The lead that one state needs over another where only probabilities tell them apart.
_LEAD: Final = 6.0
_MOST_ODDS: Final = 5.0
# Some cell of many differs by chance, so short of this, a twin must lose a contest to be ruled out.
_TWIN_RULED_OUT: Final = APART
# A state's side of a witness is sampled this often, so that one reply of an edge is telling.
_LEAST_SAMPLES: Final = 4
_MOST_IDLE_SWEEPS: Final = 30
# After this many runs an edge waits for the next sweep, as others may open cheaper ways to it.
_FIRST_ALLOWANCE: Final = 30


class _Faded(Exception):
    """Two states are no longer apart."""

    def __init__(self, state: int) -> None:
        self.state = state


class StateFinder:
    def __init__(self, prober: Prober, max_states: int | None) -> None:
        self.prober = prober
        self.basis = prober.basis
        self.judge = prober.judge
        self._max_states = max_states
        # How many states there were when each edge was given its target.
        self._settled: dict[Edge, int] = {}
        self._witnesses: dict[tuple[int, int], Witness] = {}
        # How many runs there had been when each edge was last revised.
        self._revised: dict[tuple[Steps, int], int] = {}
        self._dropped: set[Steps] = set()
        # For each state, the first of those that only probabilities tell it from.
        self._groups = [0]
        self._urgent: list[Edge] = []
        self._allowance = _FIRST_ALLOWANCE
        # The edges whose target could not be examined.
        self.guessed: set[Edge] = set()

    def close(self) -> None:
        """Sample until every state has a reply to every letter, and every step a target."""
        sampler, idle = self.prober.sampler, 0
        self._allowance = _FIRST_ALLOWANCE
        while True:
            runs, size = sampler.runs, len(self.basis)
            try:
                if not self._sweep() and not self.reopen_doubtful():
                    return
            except _Faded as faded:
                self._drop(faded.state)
            self._allowance *= 2 if size == len(self.basis) else 1
            idle = idle + 1 if runs == sampler.runs else 0
            if idle > _MOST_IDLE_SWEEPS:
                raise StallError
            sampler.run.check()

    def reopen_doubtful(self) -> bool:
        """Whether samples since have put a target in doubt. This asks nothing."""
        return bool(list(filter(self.reopen_if_doubtful, list(self._settled))))

    def reopen_if_doubtful(self, edge: Edge) -> bool:
        if edge in self.guessed or self.basis.is_own(edge):
            return False
        if self._difference(edge, self.basis.next[edge[0]][edge[1]]).evidence < DOUBT:
            return False
        self._settled.pop(edge, None)
        return True

    def reopen_outdone(self) -> bool:
        """A new state's probabilities look further from its twin's than they are, at first."""
        return bool(list(filter(self.reopen_if_outdone, list(self._settled))))

    def reopen_if_outdone(self, edge: Edge) -> bool:
        """Whether a state that only probabilities tell from the target now fits as well."""
        if edge in self.guessed:
            return False
        target = self.basis.next[edge[0]][edge[1]]
        group = self._groups[target]
        twins = [q for q, own in enumerate(self._groups) if own == group and q != target]
        if twins:
            ruled_out = self._difference(edge, target).evidence + _TWIN_RULED_OUT
            twins = [twin for twin in twins if self._difference(edge, twin).evidence < ruled_out]
        try:
            outdone = any(self._lead(edge, target, twin) < _LEAD / 2 for twin in twins)
        except _Faded:
            outdone = True
        if outdone:
            self._settled.pop(edge, None)
        return outdone

    def confirm(self, first: int, second: int, evidence: float) -> bool:
        """Sample two states until they are this clearly apart. Otherwise the later one goes."""
        nodes = self.basis.nodes
        while (found := strongest_difference(nodes[first], nodes[second], self.judge, evidence))[
            0
        ] < evidence:
            places = (first, found.path), (second, found.path)
            if found.evidence < DOUBT:
                self._drop(max(first, second))
                return False
            cells = [self.basis.cell(*place, found.letter) for place in places]
            if min(sum(cell.values()) for cell in cells) >= self.judge.enough:
                break
            if not self.prober.even_out(*places, letter=found.letter):
                break
        return True

    def _drop(self, state: int) -> None:
        if (access := self.basis.access[state]) in self._dropped:
            self.prober.distrust_routes()
        self._dropped.add(access)
        self.basis.remove(state)
        self._groups = list(range(len(self.basis)))
        for records in (self._settled, self._witnesses, self._urgent, self.guessed):
            records.clear()

    def _sweep(self) -> bool:
        """One pass over the states, of which there may be more by its end."""
        basis, book, changed = self.basis, self.prober.sampler.book, False
        for state, node in enumerate(basis.nodes):
            if state and not node.count:
                raise _Faded(state)
            for letter in range(basis.width):
                if not node.cell(letter) and self.prober.within_reach(state, ()):
                    changed |= bool(self.prober.probe(state, (), (letter,)))
            for edge in sorted(basis.edges(state), key=lambda edge: -basis.below(edge).count):
                if len(cell := node.cell(edge[1] % basis.width)) > 1:
                    self.judge.varying.update(cell)
                if basis.is_own(edge) or book.end(edge[1]) is not UNKNOWN:
                    continue
                if self._settled.get(edge, 0) < len(basis):
                    self._settle(edge)
                    changed = True
        return changed

    def _difference(self, edge: Edge, state: int) -> Witness:
        basis, sharing = self.basis, self.basis.next[edge[0]].get(edge[1]) == state
        return strongest_difference(
            basis.below(edge), basis.nodes[state], self.judge, APART, sharing
        )

    def _route_in_doubt(self, but: Edge) -> bool:
        """A wrong step on a route puts replies where they do not belong, so it comes first."""
        edges = sorted(edge for edge in self.basis.trusted if edge in self._settled and edge != but)
        self.basis.trusted.clear()
        self._urgent += filter(self.reopen_if_doubtful, edges)
        return bool(self._urgent)

    def _settle(self, edge: Edge, yielding: bool = True) -> None:
        basis, earlier = self.basis, self._settled.get(edge)
        target = basis.next[edge[0]].get(edge[1])
        # The states that were there last time have been ruled out, unless the target fails too.
        rivals = [target, *range(earlier, len(basis))] if earlier and target is not None else None
        possible = list(range(len(basis)))
        started = self.prober.sampler.runs
        while self.basis.below(edge).count:
            if yielding and self.prober.sampler.runs - started > self._allowance:
                return
            if yielding and self._route_in_doubt(edge):
                while self._urgent:
                    self._settle(self._urgent.pop(), yielding=False)
                return
            differences = {state: self._difference(edge, state) for state in rivals or possible}
            best = min(differences, key=lambda state: differences[state].evidence)
            least = differences[best].evidence
            if least >= DOUBT and rivals:
                rivals = None
                continue
            if (least >= DOUBT or best != target) and self._is_circling(edge):
                path, letter = differences[best][1:]
                self.prober.even_out((edge[0], (edge[1], *path)), (best, path), letter=letter)
                continue
            if least >= APART:
                self._promote(edge)
                return
            if not rivals:
                possible = [state for state in possible if differences[state].evidence < APART]
            if least < DOUBT:
                group = self._groups[best]
                rivals = [
                    state
                    for state, found in differences.items()
                    if found.evidence - least
                    < (_TWIN_RULED_OUT if self._groups[state] == group else CLEAR)
                ]
                best, witness = self._contest(edge, rivals, best)
                if witness is None and differences[best].evidence < DOUBT:
                    break
                if witness is not None:
                    if self._sample_witness(edge, *witness):
                        continue
                    self.guessed.add(edge)
                    break
            _, path, letter = differences[best]
            places = (edge[0], (edge[1], *path)), (best, path)
            if not self.prober.even_out(*places, letter=letter):
                self.guessed.add(edge)
                break
        else:
            self._settled.pop(edge, None)
            return
        if best != target:
            self._point(edge, best)
        self._settled[edge] = len(basis)

    def _promote(self, edge: Edge) -> None:
        basis, sampler = self.basis, self.prober.sampler
        twins = (q for q in range(len(basis)) if self._differ_only_in_chances(edge, q))
        twin = next(twins, None) if self.judge.precision else None
        group = len(basis) if twin is None else self._groups[twin]
        lookalikes = [state for state, own in enumerate(self._groups) if own == group]
        check_growth(basis, edge, lookalikes, sampler.trace, self._max_states)
        self._groups.append(group)
        self._point(edge, None)
        self._settled.pop(edge, None)
        sampler.run.states = len(basis)

    def _differ_only_in_chances(self, edge: Edge, state: int) -> bool:
        replies_only = Judge(None)
        replies_only.varying = self.judge.varying
        nodes = self.basis.below(edge), self.basis.nodes[state]
        return strongest_difference(*nodes, replies_only, APART).evidence < APART

    def _point(self, edge: Edge, target: int | None) -> None:
        self._revised[self.basis.access[edge[0]], edge[1]] = self.prober.sampler.runs
        self.basis.point(edge, target)

    def _is_circling(self, edge: Edge) -> bool:
        """A revision moves samples, which may speak for undoing it. Only new ones can tell."""
        return (
            self._revised.pop((self.basis.access[edge[0]], edge[1]), None)
            == self.prober.sampler.runs
        )

    def _contest(
        self, edge: Edge, rivals: list[int], best: int
    ) -> tuple[int, tuple[int, int] | None]:
        """The state that fits best, and it with a rival that it has not yet beaten."""
        for rival in rivals:
            if rival != best and self._lead(edge, best, rival) < 0:
                best = rival
        unbeaten = [q for q in rivals if q != best and self._lead(edge, best, q) < _LEAD]
        if not unbeaten:
            return best, None
        uses = Counter(self._witness(best, rival)[1:] for rival in unbeaten)
        return best, (best, max(unbeaten, key=lambda rival: uses[self._witness(best, rival)[1:]]))

    def _lead(self, edge: Edge, first: int, second: int) -> float:
        """How much better the first state fits the edge, where the two differ."""
        _, path, letter = self._witness(first, second)
        if not (seen := self.basis.cell(edge[0], (edge[1], *path), letter)):
            return 0.0
        ours, theirs = (
            self.judge.factor(seen, self.basis.cell(q, path, letter)) for q in (first, second)
        )
        if sum(seen.values()) >= self.judge.enough:
            return inf if (ours, first) < (theirs, second) else -inf
        lead = theirs - ours
        if (
            self.basis.cell(first, path, letter).keys()
            == self.basis.cell(second, path, letter).keys()
        ):
            lead += self._odds(edge, first, second)
        return lead

    def _odds(self, edge: Edge, first: int, second: int) -> float:
        """Steps with the same reply tend to lead to the same state."""
        width, next = self.basis.width, self.basis.next
        targets = Counter(
            next[state][step]
            for state, step in self._settled
            if step // width == edge[1] // width and (state, step) != edge
            if self._settled[state, step] > max(first, second)
        )
        return max(
            -_MOST_ODDS, min(_MOST_ODDS, log((targets[first] + 0.1) / (targets[second] + 0.1)))
        )

    def _witness(self, first: int, second: int) -> Witness:
        pair, basis = (min(first, second), max(first, second)), self.basis
        if witness := self._witnesses.get(pair):
            cells = (basis.cell(state, witness.path, witness.letter) for state in pair)
            if self.judge.evidence(*cells) >= CLEAR:
                return witness
        witness = strongest_difference(basis.nodes[first], basis.nodes[second], self.judge, APART)
        if witness.evidence < DOUBT:
            raise _Faded(pair[1])
        self._witnesses[pair] = witness
        return witness

    def _sample_witness(self, edge: Edge, *pair: int) -> bool:
        _, path, letter = self._witness(*pair)
        ours: tuple[int, Steps] = edge[0], (edge[1], *path)
        count = sum(self.basis.cell(*ours, letter).values())
        cells = [self.basis.cell(state, path, letter) for state in pair]
        # Probabilities are known well before anything is judged by them.
        least = self.judge.enough // 8 if cells[0].keys() == cells[1].keys() else _LEAST_SAMPLES
        for state, cell in zip(pair, cells, strict=True):
            if sum(cell.values()) < max(count, least):
                return self.prober.even_out((state, path), letter=letter)
        return self.prober.even_out(ours, letter=letter)
