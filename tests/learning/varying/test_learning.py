"""Learning systems whose replies vary."""

import itertools
from dataclasses import replace
from random import Random

import pytest

import blackbox_learn as bl
from blackbox_learn.adapters import Simulator
from blackbox_learn.core.events import Stop
from blackbox_learn.models import Nondeterministic, Stochastic
from tests.support.varying import link, random_varying, shape

KINDS = pytest.mark.parametrize("kind", ["nondeterministic", "stochastic"])


class Scripted:
    """`answer(history, symbol, random)` gives each reply. The history holds inputs and replies."""

    def __init__(self, answer, greet=lambda random: None):
        self.answer, self.greet, self.random = answer, greet, Random(1)

    def reset(self):
        self.history = []
        return self.greet(self.random)

    def step(self, symbol):
        self.history.append((symbol, self.answer(self.history, symbol, self.random)))
        return self.history[-1][1]


@pytest.mark.parametrize("kind", [Nondeterministic, Stochastic])
@pytest.mark.parametrize("seed", range(3))
def test_random_machines_are_learned_exactly(kind, seed):
    target = random_varying(kind, seed)
    assert shape(bl.learn(target, seed=seed, effort=0.3).model) == shape(target)


@pytest.mark.parametrize("precision", [0.05, 0.02])
def test_probabilities_have_the_precision_that_was_asked_for(precision):
    result = bl.learn(link(), precision=precision)
    low, high = result.model.interval(1, "send", "lost")
    assert high - low < 2.05 * precision
    low, high = result.model.interval(1, "send", "lost", confidence=0.9999)
    assert low < 0.2 < high
    assert f"within {precision:g}" in result.summary()


def test_the_result_states_the_rarest_reply_that_would_have_been_seen():
    result = bl.learn(link(0.004, Stochastic), kind="nondeterministic", rarest=0.001)
    assert shape(result.model) == shape(link())
    assert "0.1% of tries or more would have been seen, with 95% confidence" in result.summary()
    assert any("would have been seen" in line for line in result.model.provenance.assumptions)


def test_states_that_differ_only_in_a_probability_are_told_apart_by_one_kind():
    rows = [(q, "swap", "ok", 1 - q, 1) for q in (0, 1)]
    rows += [(q, "toss", "heads", q, p) for q, p in enumerate((0.3, 0.5))]
    rows += [(q, "toss", "tails", q, p) for q, p in enumerate((0.7, 0.5))]
    coins = Stochastic.from_transitions(rows, 0)
    assert shape(bl.learn(coins).model) == shape(coins)
    assert len(bl.learn(coins, kind="nondeterministic").model.states) == 1


def test_runs_steer_to_a_state_that_one_word_in_ten_thousand_reaches():
    rows = [(q, "try", "won", q + 1, 0.1) for q in range(4)]
    rows += [(q, "try", "missed", q, 0.9) for q in range(4)]
    rows += [(4, "try", "done", 4, 1), *((q, "score", q, q, 1) for q in range(5))]
    target = Stochastic.from_transitions(rows, 0)
    result = bl.learn(target, precision=0.05, max_steps=100_000)
    assert (result.stop, shape(result.model)) == (Stop.TESTS_PASSED, shape(target))


@KINDS
def test_a_reply_that_came_once_is_kept(kind):
    calls = itertools.count()
    system = Scripted(lambda *_: "odd" if next(calls) == 300 else "ok")
    result = bl.learn(system, ["a"], kind)
    assert {arc.output for arc in result.model.transitions()} == {"ok", "odd"}


@KINDS
def test_the_same_seed_gives_the_same_file_across_an_interruption(tmp_path, kind):
    def learn(system, **settings):
        return bl.learn(system, kind=kind, journal=tmp_path / "run", effort=0.2, **settings)

    whole = bl.learn(Simulator(link(), 5), kind=kind, effort=0.2)
    system = Simulator(link(), 5)
    assert learn(system, max_steps=200).partial
    resumed = learn(system, resume=True)
    assert (resumed.model, resumed.model.counts) == (whole.model, whole.model.counts)
    assert resumed.steps <= whole.steps - 200


def test_a_deterministic_run_offers_the_kinds_and_leaves_them_its_answers(tmp_path):
    system, journal = Simulator(link(0.4)), tmp_path / "run"
    with pytest.raises(bl.NondeterminismError, match="--kind stochastic"):
        bl.learn(system, kind="mealy", journal=journal)
    result = bl.learn(system, kind="stochastic", journal=journal, resume=True)
    assert shape(result.model) == shape(link())
    assert sum(arc.figures["count"] for arc in result.model.transitions()) > result.steps


def test_workers_share_the_sampling():
    result = bl.learn(link(), workers=2, effort=0.1, precision=0.1)
    assert shape(result.model) == shape(link())


def test_a_budget_ends_the_sampling_with_what_it_has():
    result = bl.learn(link(), budget=1, precision=0.001, effort=1e6)
    assert result.stop in (Stop.BUDGET, Stop.TIME_LIMIT)
    assert "within 0.001" not in result.summary()


@KINDS
def test_a_limit_at_any_point_gives_a_partial_model(kind):
    for steps in (1, 2, 7, 30, 100):
        assert bl.learn(random_varying(Stochastic, 0), kind=kind, max_steps=steps).model.partial


@pytest.mark.parametrize("every_reply", [True, False])
def test_a_function_of_whole_words_is_learned(every_reply):
    random = Random(0)

    def function(word):
        replies = [
            random.choice("xy") if symbol == "toss" and "arm" in word[:n] else "ok"
            for n, symbol in enumerate(word)
        ]
        return replies if every_reply else (replies or [None])[-1]

    model = bl.learn(function, ["arm", "toss"], "nondeterministic", effort=0.1).model
    assert shape(model) == [[[("ok", 1)], [("ok", 0)]], [[("ok", 1)], [("x", 1), ("y", 1)]]]


@KINDS
@pytest.mark.parametrize("tick", [1, 50])
def test_a_time_in_a_reply_ends_quickly_with_the_rule_to_paste(kind, tick):
    calls = itertools.count()
    system = Scripted(
        lambda history, symbol, _: f"time {next(calls) // tick}" if symbol == "b" else "ok"
    )
    with pytest.raises(bl.NondeterminismError, match=r"(?s)a timestamp.*\[\[outputs\]\]"):
        bl.learn(system, "ab", kind, max_steps=20_000)


@KINDS
def test_a_counter_in_a_reply_ends_with_the_rule_to_paste(kind):
    system = Scripted(lambda history, symbol, _: f"count {len(history)}")
    result = bl.learn(system, "a", kind, max_steps=200_000)
    assert result.stop is Stop.ENDLESS_GROWTH and "[[outputs]]" in result.summary()


def test_a_greeting_that_varies_is_refused():
    with pytest.raises(bl.NondeterminismError, match="the greeting may not"):
        bl.learn(Scripted(lambda *_: "ok", lambda random: random.choice("xy")), "a", "stochastic")


@KINDS
def test_a_hidden_choice_that_shows_later_gives_a_correct_model(kind):
    def answer(history, symbol, random):
        shown = [reply for asked, reply in history if asked == "look"]
        return "ok" if symbol == "wait" else shown[0] if shown else random.choice("xy")

    model = bl.learn(Scripted(answer), ["look", "wait"], kind, effort=0.3).model
    assert [len(row[0]) for row in model.table] == [2, 1, 1]


def test_a_hidden_choice_that_never_shows_comes_to_an_end():
    class Coins:
        random = Random(0)

        def reset(self):
            self.bias = self.random.random()

        def step(self, symbol):
            return self.random.random() < self.bias

    result = bl.learn(Coins(), ["toss"], "stochastic", max_steps=400_000)
    assert result.stop is Stop.ENDLESS_GROWTH and "hidden variation" in result.summary()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"precision": 5}, "precision is 5. Give a share"),
        ({"rarest": 0}, "rarest is 0"),
        ({"kind": "nondeterministic", "precision": 0.1}, "no argument 'precision'"),
        ({"algorithm": "ttt"}, "Only lsharp"),
        ({"extra_states": 1}, "tested by sampling"),
        ({"reset_cost": float("inf")}, "can be reset"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(bl.UsageError, match=message):
        bl.learn(link(), **settings)


def test_a_reply_that_only_a_patient_run_hears_replaces_the_silence():
    class Slow(Simulator):
        def run(self, query):
            self.hasty = not query.patient
            trace = super().run(query)
            cut = tuple(n for n, output in enumerate(trace.outputs) if output == "SILENT")
            return replace(trace, unsure=cut)

        def step(self, symbol):
            output = super().step(symbol)
            return "SILENT" if output == "already" and self.hasty else output

    assert shape(bl.learn(Slow(link()), effort=0.1, precision=0.1).model) == shape(link())


@pytest.mark.parametrize("seed", range(4))
def test_every_crash_leads_to_the_state_that_crashes_more_often(seed):
    rows = []
    for state in ("fresh", "crashed", 1, 2, 3):
        rate, depth = 0.3 if state == "crashed" else 0.1, state if type(state) is int else 0
        for symbol, target in ("up", depth % 3 + 1), ("home", "fresh"):
            rows.append((state, symbol, f"{symbol} {depth}", target, 1 - rate))
            rows.append((state, symbol, "crash", "crashed", rate))
    target = Stochastic.from_transitions(rows, "fresh")
    assert shape(bl.learn(target, seed=seed, effort=0.3).model) == shape(target)
