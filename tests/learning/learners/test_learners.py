"""One suite of tests for every learner of deterministic machines."""

from random import Random

import pytest

import blackbox_learn as bl
from blackbox_learn.learning.deterministic import learners
from tests.support import KINDS, ROOT, Playing, as_function, random_machine

pytestmark = pytest.mark.parametrize(
    "algorithm", ["lsharp", "ttt", "lstar", "lstar-classic", "lstar-col"]
)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("system", [Playing, as_function])
def test_random_targets_come_back_minimal(algorithm, kind, system):
    for seed in range(120):
        target = random_machine(kind, seed, 1 + seed % 12, "abcde"[: 1 + seed % 5], 2 + seed % 2)
        result = bl.learn(
            system(target), target.inputs, kind.kind, algorithm, equivalence=target.differing_word
        )
        assert result.model == target, seed


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("system", [Playing, as_function])
def test_any_baseline_gives_the_right_model(algorithm, kind, system):
    for seed in range(60):
        target = random_machine(kind, seed, 2 + seed % 9, "abc")
        unrelated = random_machine(kind, -seed - 1, 2 + seed % 7, "cbd")
        for baseline in (target, unrelated):
            result = bl.learn(
                system(target),
                "abc",
                algorithm=algorithm,
                baseline=baseline,
                equivalence=target.differing_word,
            )
            assert result.model == target, seed


@pytest.mark.parametrize("kind", KINDS)
def test_answers_that_were_dropped_are_asked_again(algorithm, kind, monkeypatch):
    """A reply that came late leaves such gaps for the learner that starts afterwards."""
    learner = learners.ALGORITHMS[algorithm]

    def after_late_replies(oracle, kind):
        words = [tuple(random.choices(range(3), k=random.randint(1, 5))) for _ in range(30)]
        nodes = [oracle.observations.record(oracle.runner.run_again(word))[-1] for word in words]
        for node in random.sample(nodes, 10):
            oracle.observations.forget(node)
        return learner(oracle, kind)

    monkeypatch.setattr(learners, "choose", lambda *_: (algorithm, after_late_replies))
    for seed in range(100):
        random, target = Random(seed), random_machine(kind, seed, 2 + seed % 7, "abc")
        result = bl.learn(Playing(target), "abc", kind.kind, equivalence=target.differing_word)
        assert result.model == target, seed


class Ending(bl.adapters.Simulator):
    """A system that cannot be sent anything once it has exited."""

    def reset(self):
        self.ended = False
        return super().reset()

    def step(self, symbol):
        assert not self.ended
        output = super().step(symbol)
        self.ended = output.startswith(bl.EXITED)
        return output

    def aftermath(self, output):
        return bl.EXITED if str(output).startswith(bl.EXITED) else bl.UNKNOWN


def test_nothing_is_sent_after_an_exit(algorithm):
    for seed in range(40):
        edges = [
            (source, symbol, "EXITED 0", "gone") if output == "o3" else (source, symbol, output, to)
            for source, symbol, output, to in random_machine(
                bl.Mealy, seed, 8, "abc", 4
            ).transitions()
        ]
        edges += [("gone", symbol, bl.EXITED, "gone") for symbol in "abc"]
        target = bl.Mealy.from_transitions(edges, 0).minimise()
        tests = [bl.suites.GuidedTests(500), bl.suites.HSIMethod(0)]
        result = bl.learn(Ending(target), algorithm=algorithm, equivalence=tests, seed=seed)
        finished = bl.learn(Ending(target), algorithm=algorithm, equivalence=target.differing_word)
        assert not result.partial
        assert finished.model == target


class HangingUp(bl.adapters.Simulator):
    def aftermath(self, output):
        return bl.CLOSED if output == bl.CLOSED else bl.UNKNOWN


def test_a_probe_that_runs_into_a_closed_connection_ends(algorithm):
    """The server hangs up on the fifth unknown command, where early hypotheses do not expect it."""
    smtp = bl.load(ROOT / "tests/stored/v1-smtp.json")
    for seed in range(10 if algorithm == "lsharp" else 1):
        settings = {"seed": seed, "on_hypothesis": smtp.__eq__, "time_limit": 60}
        result = bl.learn(HangingUp(smtp), algorithm=algorithm, **settings)
        assert (result.model, result.partial) == (smtp, False)
