"""The one policy for answers that do not repeat.

Theory of operation. Runs share their prefixes, so a noisy system soon contradicts itself. Until
then an answer is believed as it comes, and only those that much rests on are rechecked. From then
on, every answer that nobody predicted is put to a vote.

A vote runs the word again until one reply leads at each disputed position. The lead that it takes
follows from the measured rate of noise, and from the chance of error allowed below. Then:

- A crash, or a reply that ended the run or broke a rule, is never outvoted. It is an error.
- A reply that had not been waited out, and loses to runs that were patient, is *voided*. That is a
  fault of the harness, and does not count as noise.
- An answer that many runs gave, and that now loses, is a lasting change, and an error.
- Any other losing reply is a *dissent*. Dissents that gather at one transition or input more than
  scattered noise explains are behaviour, and an error. The rest are noise, and are listed.
"""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Final, NoReturn

from blackbox_learn.core.symbols import Letters, Word, symbol_key
from blackbox_learn.core.traces import Trace
from blackbox_learn.learning import diagnosis
from blackbox_learn.learning.deterministic.dissent import Cluster, Dissent, at_least, clusters
from blackbox_learn.learning.deterministic.observations import Run
from blackbox_learn.learning.deterministic.pursuit import SUSPECT, Pursuit
from blackbox_learn.learning.deterministic.runner import Runner
from blackbox_learn.learning.family import ObservationRetracted
from blackbox_learn.models import DeterministicModel
from blackbox_learn.models.shortening import shortenings
from blackbox_learn.models.tree import ROOT, UNSEEN

# The chance that one vote overturns the tree or the hypothesis wrongly.
WRONG_VOTE: Final = 1e-8
# The same for an answer that nobody predicted. Later runs can still correct such an answer.
WRONG_FIRST_ANSWER: Final = 2e-4
# The chance that one look at the dissents takes scattered noise for behaviour.
FALSE_ALARM: Final = 1e-4
# More wrong replies than this share are not noise.
MOST_NOISE: Final = 0.08

# A vote is given up once so many runs leave the leader under this share.
_RUNS_TO_GIVE_UP, _CLEAR_MAJORITY = 12, 0.6
# An answer that came so often from a system with no other noise was no glitch.
_LASTING = 4
_MOST_VOIDS_PER_INPUT = 20
_LONGEST_SHORTENED, _RUNS_FOR_SHORTENING = 30, 600


class NoisePolicy:
    def __init__(self, runner: Runner, final_output_only: bool, rules: Sequence[Any] = ()) -> None:
        self.dissents: list[Dissent] = []
        # How many replies were voided.
        self.voided = 0
        self._runner = runner
        self._observations = runner.observations
        self._tree = runner.observations.tree
        self._final_output_only = final_output_only
        self._rules = rules
        self._replies = 0
        self._voids: Counter[int] = Counter()
        self._next_look = 4

    @property
    def rate(self) -> float:
        """The share of replies that are wrong. A short run is given the benefit of the doubt."""
        return min(2 * MOST_NOISE, (len(self.dissents) + 1) / (self._replies + 50))

    def _lead(self, chance: float) -> int:
        """Noise gains such a lead with at most this chance, even if it always says the same."""
        return max(2, math.ceil(math.log(chance) / math.log(self.rate / (1 - self.rate))))

    def accept(self, run: Run, expected: Word) -> list[int]:
        """Record the run and return its nodes, or nothing if it has to be put to a vote."""
        if self.dissents:
            pairs = zip(run.codes, self._tree.outputs.codes(expected), strict=False)
            if not expected or any(code not in (guess, UNSEEN) for code, guess in pairs):
                return []
        if path := self._observations.record(run):
            runs = self._observations.runs
            if run.continued and runs:
                runs.pop()
            runs.append(path[-1])
            self._replies += 1 if self._final_output_only or run.continued else len(path)
        return path

    def settle(
        self,
        word: Letters,
        runs: Sequence[Run],
        predicted: Sequence[int] = (),
        patient: Collection[int] = (),
    ) -> list[int]:
        """Vote on the word, starting from these runs. Record the winners, and return their nodes.

        The nodes end where the system ends the run or leaves the prediction. Raises
        ObservationRetracted if the tree was wrong.
        """
        tree, runs, patient = self._tree, list(runs), set(patient)
        path = tree.path(word)
        held = [tree.output[node] for node in path] + [UNSEEN] * (len(word) + 1 - len(path))
        held = [*map(_either, held, [*predicted, *[UNSEEN] * len(held)])]
        unsure = {at for at, node in enumerate(path) if node in self._observations.unsure}
        while isinstance(winners := self._count(runs, held, unsure), int):
            # Lateness anywhere on the way may be the cause of a dispute.
            patient.update(at for at in (*unsure, *runs[-1].trace.unsure) if at <= winners)
            runs.append(self._runner.run_again(word[:winners], patient=frozenset(patient)))
        agreed = self._agreed(word, winners, runs)
        last = len(winners) - 1
        wrong = last < len(path) and tree.output[path[last]] not in (winners[last], UNSEEN)
        if wrong:
            self._retract(path[last], agreed, runs)
        path = self._observations.record(agreed)
        for run in runs:
            self._account_for(run, agreed, path)
        if wrong:
            raise ObservationRetracted
        return path

    def _count(self, runs: list[Run], held: list[int], unsure: set[int]) -> list[int] | int:
        """The winning codes, or else the last position that needs another run."""
        winners: list[int] = []
        open_until = None
        for at, prior in enumerate(held):
            voters = [run for run in runs if at < len(run.codes)]
            if not voters:
                return len(held) - 1
            codes = [run.codes[at] for run in voters]
            leader: int | None = codes[0]
            if leader and (leader != prior or len(set(codes)) > 1):
                leader = self._leader(voters, at, prior, at in unsure)
            if leader is None:
                open_until = at
                if any(run.ends_at(at) for run in voters):
                    break
                continue
            winners.append(leader)
            ended = any(run.ends_at(at) and run.codes[at] == leader for run in voters)
            if ended or (leader and prior and leader != prior):
                break
        return winners if open_until is None else open_until

    def _leader(self, voters: list[Run], at: int, prior: int, unsure: bool) -> int | None:
        waited = [run for run in voters if at not in run.trace.unsure]
        tally = Counter(run.codes[at] for run in waited or voters)
        (leader, votes), *others = tally.most_common(2)
        second = others[0][1] if others else 0
        total = tally.total()
        if total >= _RUNS_TO_GIVE_UP and votes < _CLEAR_MAJORITY * total:
            usual, other = (
                next(run.trace.cut(at) for run in voters if run.codes[at] == code)
                for code in (leader, others[0][0])
            )
            self._report(usual, other, second, total)
        if prior and tally[prior] == votes and not (unsure and second == votes):
            return prior
        chance = WRONG_VOTE if prior and not unsure else WRONG_FIRST_ANSWER
        if votes - second >= (2 if unsure and waited else self._lead(chance)):
            return leader
        return None

    def _agreed(self, word: Letters, winners: list[int], runs: list[Run]) -> Run:
        last, symbols = len(winners) - 1, self._tree.outputs.symbols
        backing = [run for run in runs if run.codes[last : last + 1] == winners[last:]]
        latest = backing[-1].trace.cut(last)
        waited = {
            at
            for run in runs
            for at, (code, winner) in enumerate(zip(run.codes, winners, strict=False))
            if code == winner and at not in run.trace.unsure
        }
        outputs = tuple(symbols[code] for code in winners)
        unsure = tuple(at for at in range(last + 1) if at not in waited)
        return Run(word[:last], winners, replace(latest, outputs=outputs, unsure=unsure))

    def _account_for(self, run: Run, agreed: Run, path: list[int]) -> None:
        """A glitch may disturb the rest of its run, so a run counts up to its first dissent."""
        pairs = list(enumerate(zip(run.codes, agreed.codes, strict=False)))
        differing = [at for at, (code, winner) in pairs if code != winner]
        last = differing[0] if differing else len(pairs) - 1
        self._observations.runs.append(path[last])
        self._replies += 1 if self._final_output_only else last + 1
        if not differing:
            return
        if last in run.trace.unsure and diagnosis.is_cut_from(run.trace, agreed.trace, last):
            self.voided += 1
            return
        for at in differing:
            self._require_harmless(run.trace.cut(at), agreed.trace.cut(at))
        self.dissents.append(Dissent(path[last], run.trace.cut(last)))

    def _require_harmless(self, losing: Trace, winning: Trace) -> None:
        if error := diagnosis.too_grave_for_noise(losing, winning, self._rules):
            raise error

    def _retract(self, node: int, agreed: Run, runs: list[Run]) -> None:
        observations, tree = self._observations, self._tree
        old = observations.trace(node)
        whole = self._final_output_only
        visits = observations.runs.count(node) if whole else observations.visits()[node]
        # An output rule may name a cut reply anything, but then that name keeps coming.
        cut = diagnosis.is_cut_from(old, agreed.trace, -1) or visits >= _LASTING
        if node in observations.unsure and not old.ends_gravely and cut:
            self._void(node, old, agreed.trace)
            runs[:] = [run for run in runs if run.codes[: len(agreed.codes)] == agreed.codes]
            return
        # Noise does not give the same wrong answer in run after run.
        if visits >= (self._lead(WRONG_VOTE) if self._live else _LASTING):
            # A reply that comes more often than not may also have come so often by chance.
            again = [self._runner.run_again(agreed.letters) for _ in range(_RUNS_TO_GIVE_UP)]
            if any(run.codes[len(agreed.letters) :] == [tree.output[node]] for run in runs + again):
                raise diagnosis.variation(old, agreed.trace)
            raise diagnosis.lasting_change(old, agreed.trace)
        self._require_harmless(old, agreed.trace)
        # The runs that lost to the old answer were right.
        self.dissents[:] = [d for d in self.dissents if d.node != node or d.trace != agreed.trace]
        self.dissents += [Dissent(node, old, retracted=True)] * (
            1 if self._live else max(1, visits)
        )
        observations.forget(node)

    def _void(self, node: int, old: Trace, new: Trace) -> None:
        """Drop each observation that may have been cut short in the same way."""
        tree, letter, code = self._tree, self._tree.letter[node], self._tree.output[node]
        self._voids[letter] += 1
        if self._voids[letter] > _MOST_VOIDS_PER_INPUT:
            raise diagnosis.variation(new, old)
        unsure = self._observations.unsure
        for alike in sorted(
            n for n in unsure if (tree.letter[n], tree.output[n]) == (letter, code)
        ):
            self.voided += alike in unsure
            self._observations.forget(alike)
        # The late part of such a reply may be what other inputs' dissents were.
        self.voided += len(self.dissents)
        self.dissents.clear()

    @property
    def _live(self) -> int:
        """The dissents that were not the first answer to their word."""
        return sum(not dissent.retracted for dissent in self.dissents)

    def look(self, hypothesis: DeterministicModel | None) -> None:
        """Raise if the dissents so far show behaviour. This looks each time that they double."""
        if len(self.dissents) >= self._next_look:
            self._next_look = 2 * len(self.dissents)
            self._clusters(hypothesis)

    def conclude(self, hypothesis: DeterministicModel) -> None:
        """Try the suspect transitions further. Raise unless every dissent passes for noise."""
        pursuit = Pursuit(self._tree, hypothesis)
        while self.dissents and (trials := self._next_trials(pursuit, hypothesis)):
            word, count = trials
            expected = tuple(hypothesis.predict(word)) if self._observations.unsure else ()
            self.settle(word, [self._runner.run_again(word, expected) for _ in range(count)])
        self._require_no_drift()

    def _next_trials(
        self, pursuit: Pursuit, hypothesis: DeterministicModel
    ) -> tuple[Letters, int] | None:
        dissents = len(self.dissents)
        for cluster in self._clusters(hypothesis):
            if trials := pursuit.trials(cluster, dissents, self._replies):
                return trials
            alone = len(cluster.dissents) == dissents or cluster.holds_most_of(dissents)
            if alone and cluster.chance * cluster.among < SUSPECT:
                self._report_cluster(cluster)
        return None

    def _require_no_drift(self) -> None:
        """Noise seldom strikes only first answers, many early ones, or an input's first use."""
        tree, live = self._tree, self._live
        retracted = [dissent for dissent in self.dissents if dissent.retracted]
        acceptor = type(tree.outputs.symbols[-1]) is bool
        by_chance = (tree.width + 1) * live / (self._replies + 1) > 0.02
        for count, dissent in enumerate(sorted(retracted, key=lambda dissent: dissent.node), 1):
            first_use = tree.letter.index(tree.letter[dissent.node], ROOT) == dissent.node
            # The first runs of whole words are all first uses, so there the reply must be odd too.
            usual = tree.outputs.code(dissent.trace.outputs[-1]) in tree.output
            # Nodes are numbered in order of time, so this asks if the start was unusually wrong.
            early = at_least(
                count, max(count, dissent.node), min(1, 3 * (live + 1) / self._replies)
            )
            if (
                (count > 1 and not live)
                or early < FALSE_ALARM
                or (
                    first_use
                    and not by_chance
                    and not (self._final_output_only and (usual or acceptor))
                )
            ):
                raise diagnosis.lasting_change(dissent.trace, self._winner(dissent))

    def _winner(self, dissent: Dissent) -> Trace:
        return self._tree.trace(dissent.node)

    def _clusters(self, hypothesis: DeterministicModel | None) -> list[Cluster]:
        found = clusters(self.dissents, self._observations, hypothesis, self._final_output_only)
        too_many = at_least(len(self.dissents), self._replies, MOST_NOISE) < FALSE_ALARM
        worst = found[0]
        if too_many or worst.chance * worst.among < FALSE_ALARM:
            # The narrowest place that holds the same dissents gives the truest rate.
            alike = [c for c in found if c.dissents == worst.dissents]
            self._report_cluster(min(alike, key=lambda cluster: cluster.trials))
        return found

    def _report_cluster(self, cluster: Cluster) -> NoReturn:
        current = [d for d in cluster.dissents if self._tree.output[d.node]] or cluster.dissents
        dissent = min(current, key=lambda dissent: len(dissent.trace.inputs))
        self._report(self._winner(dissent), dissent.trace, len(cluster.dissents), cluster.trials)

    def _report(self, usual: Trace, other: Trace, count: int, trials: int) -> NoReturn:
        """Raise the error for a reply that varies, with the shortest word found that shows it."""
        word = self._tree.inputs.encode(other.inputs)
        tries = math.ceil(4 * trials / count)

        def varies(shorter: Letters) -> Letters | None:
            nonlocal usual, other
            runs = (self._runner.run_again(shorter) for _ in range(tries))
            traces = Counter(run.trace for run in runs if run.letters == shorter).most_common()
            ranked = [*{symbol_key(trace.outputs[-1]): trace for trace, _ in traces}.values()]
            if len(ranked) < 2:
                return None
            usual, other = ranked[:2]
            return shorter

        if len(word) <= _LONGEST_SHORTENED and tries * len(word) <= _RUNS_FOR_SHORTENING:
            deque(shortenings(word, _with_one_left_out, varies), maxlen=0)
        raise diagnosis.variation(usual, other, count, trials)

    def outvoted(self) -> tuple[str, ...]:
        return diagnosis.outvoted([dissent.trace for dissent in self.dissents])


def _with_one_left_out(word: Letters) -> Iterator[Letters]:
    return (word[:at] + word[at + 1 :] for at in reversed(range(len(word) - 1)))


def _either(observed: int, predicted: int) -> int:
    return observed or predicted
