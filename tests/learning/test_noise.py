"""Glitches are outvoted, nondeterminism is diagnosed, and endless growth is noticed."""

import re
import tomllib
from itertools import count
from random import Random

import pytest

import blackbox_learn as bl
from blackbox_learn.learning.diagnosis import rule_for
from tests.support import Playing, Simple, as_function, random_machine

TARGET = random_machine(bl.Mealy, 1, states=8, inputs="abc", outputs=3)


class Glitching(Playing):
    def __init__(self, model, glitches):
        super().__init__(model)
        self.glitches = glitches
        self.count = 0

    def step(self, symbol):
        self.count += 1
        return self.glitches(self.count, super().step(symbol))


@pytest.mark.parametrize("algorithm", ["lsharp", "lstar", "ttt"])
@pytest.mark.parametrize("rate", [0.0005, 0.01])
def test_random_wrong_outputs_are_outvoted(algorithm, rate):
    for seed in range(4):
        random = Random(seed)

        def glitches(_, output, random=random):
            return f"o{random.randrange(3)}" if random.random() < rate * 1.5 else output

        result = bl.learn(Glitching(TARGET, glitches), "abc", algorithm=algorithm, seed=seed)
        assert result.model == TARGET
        assert "outvoted" in result.summary()


@pytest.mark.parametrize("step", [20, 75, 160, 900, 4000])
def test_one_glitch_costs_only_its_own_trials(step):
    clean = bl.learn(Playing(TARGET), "abc")
    result = bl.learn(Glitching(TARGET, lambda n, o: "garbage" if n == step else o), "abc")
    assert result.model == TARGET
    # Its word gets 500 trials of at most 30 steps, in case it is a rare reply.
    assert result.steps < 1.2 * clean.steps + 500 * 30


def test_a_noisy_function_is_learned():
    target, random = random_machine(bl.DFA, 5, states=8), Random(0)
    label = as_function(target)
    result = bl.learn(lambda word: label(word) ^ (random.random() < 0.002), "ab", "dfa")
    assert result.model == target


def test_a_coin_gives_the_shortest_trace():
    random = Random(0)
    system = Simple(lambda w: random.choice("HT") if re.search("a.*b$", w) else "-")
    with pytest.raises(bl.NondeterminismError, match="randomness") as caught:
        bl.learn(system, "abc")
    first, second = caught.value.traces
    assert first.inputs == second.inputs == ("a", "b")
    assert {first.outputs[-1], second.outputs[-1]} == {"H", "T"}


@pytest.mark.parametrize("ticks", [1, 500])
def test_a_timestamp_comes_with_the_rule_that_fixes_it(ticks):
    clock = count(10**6)
    with pytest.raises(bl.NondeterminismError, match="timestamp") as caught:
        bl.learn(Simple(lambda _: f"ok at {next(clock) // ticks} UTC"), "ab")
    (rule,) = tomllib.loads(re.search(r"\[\[outputs]](\n.+)+", str(caught.value))[0])["outputs"]
    assert re.sub(rule["match"], rule["replace"], "250 ok at 17 UTC") == "250 ok at N UTC"
    assert rule["inputs"] == [caught.value.traces[0].inputs[-1]]


@pytest.mark.parametrize("inputs", ["sg", "gs", "xgs"])
def test_state_that_survives_the_reset_is_named(inputs):
    stored = set()

    def reply(word):
        stored.update(word[-1])
        return ("full" if "s" in stored else "empty") if word[-1] == "g" else "ok"

    if inputs[0] == "s":
        stored.add("x")
        reply = lambda w: "exists" if w[-1] in stored else stored.add(w[-1]) or "made"  # noqa: E731
    with pytest.raises(bl.NondeterminismError, match="survives the reset"):
        bl.learn(Simple(reply), inputs)


def test_a_late_reply_is_named():
    random = Random(0)
    with pytest.raises(bl.NondeterminismError, match="comes late"):
        bl.learn(Simple(lambda _: random.choice([bl.SILENT, "ok"])), "a")


@pytest.mark.parametrize(
    "replies",
    [("12\n% ", "13\n% "), ("id a9f3 set", "id 77b0 set"), ("250 at 10:59:59", "250 at 11:00:00")],
)
def test_a_suggested_rule_joins_both_replies_and_leaves_others(replies):
    pattern = tomllib.loads(rule_for(*replies, ("t",)))["outputs"][0]["match"]
    assert len({re.sub(pattern, "N", reply) for reply in replies}) == 1
    assert not re.search(pattern, "error\n% ")


def depth(word, most=None):
    level = 0
    for symbol in word:
        level = max(0, level + {"(": level != most, ")": -1}.get(symbol, 0))
    return level


@pytest.mark.parametrize("algorithm", ["lsharp", "lstar", "ttt"])
@pytest.mark.parametrize(
    ("reply", "inputs", "named"),
    [
        (lambda w: f"count {w.count('i')}" if w[-1] == "i" else "ok", "xi", "Repeating i"),
        (lambda w: w.count("i") if w[-1] == "g" else "ok", "gix", "reply to g"),
        (lambda w: w[:-1].split("e")[-1] if w[-1] == "e" else "queued", "abe", "reply to e"),
        (lambda w: w[-1] == ")" and depth(w[:-1]) == 0, "()x", "as many of )"),
    ],
)
def test_endless_growth_ends_with_a_partial_model(algorithm, reply, inputs, named):
    result = bl.learn(Simple(reply), inputs, algorithm=algorithm, max_steps=500_000)
    assert result.stop is bl.Stop.ENDLESS_GROWTH
    assert result.model.partial
    assert named in result.summary()
    assert result.steps < 250_000


def test_a_language_that_is_not_regular_ends():
    result = bl.learn(lambda word: depth(word) == 0, "()", "dfa", max_steps=20_000_000)
    assert result.stop is bl.Stop.ENDLESS_GROWTH


@pytest.mark.parametrize(
    ("reply", "inputs", "states"),
    [
        (lambda w: w.count("i") % 100, "i", 100),
        (lambda w: w.count("i") % 70 if w[-1] == "g" else "ok", "gi", 70),
        (lambda w: min(w.count("i"), 120), "i", 120),
        (lambda w: w.count("i") % 50 == 0, "ix", 50),
        (lambda w: (w.count("u") - w.count("d")) % 40 == 0, "ud", 40),
        (lambda w: w[-1] == ")" and depth(w[:-1], most=35) == 0, "()", 36),
    ],
)
def test_a_large_bounded_counter_is_learned_whole(reply, inputs, states):
    result = bl.learn(Simple(reply), inputs)
    assert (result.partial, len(result.model.states)) == (False, states)
