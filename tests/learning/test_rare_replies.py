"""A rare reply that belongs to the system is never taken for noise, and real noise is listed."""

import re
from itertools import count
from random import Random

import pytest

import blackbox_learn as bl
from blackbox_learn.errors import RuleBrokenError
from blackbox_learn.learning.deterministic.dissent import at_least
from blackbox_learn.verifying import Never
from tests.support import Playing, as_function, random_machine

INPUTS = ["pay", "ship", "save"]


class Shop(bl.adapters.SteppedAdapter):
    """`rare` gives another reply for an input and whether the order is paid, or None."""

    def __init__(self, rate=0.0, rare=None, seed=0):
        self.rate, self.rare, self.random, self.met = rate, rare, Random(seed), 0

    def reset(self):
        self.resets, self.paid = self.resets + 1, False

    def step(self, symbol):
        self.steps += 1
        paid, self.paid = self.paid, symbol == "pay" or (self.paid and symbol == "save")
        if self.rate and self.random.random() < self.rate and (reply := self.rare(symbol, paid)):
            self.met += 1
            return reply
        return {"pay": "paid", "save": "saved"}.get(symbol, "shipped" if paid else "pay first")

    def aftermath(self, output):
        return bl.EXITED if str(output).startswith(bl.EXITED) else bl.UNKNOWN


def crash(symbol, paid):
    return "EXITED SIGSEGV" if symbol == "save" else None


def free_shipping(symbol, paid):
    return "shipped" if symbol == "ship" and not paid else None


@pytest.fixture(scope="module")
def healthy():
    return bl.learn(Shop(), INPUTS).model


@pytest.mark.parametrize("rate", [0.02, 0.001])
def test_a_rare_crash_is_never_outvoted(healthy, rate):
    for seed in range(5):
        with pytest.raises(bl.NondeterminismError, match="save gave EXITED SIGSEGV in one run"):
            bl.learn(Shop(rate, crash, seed), INPUTS, seed=seed, effort=3)
        shop = Shop(rate, crash, seed)
        assert bl.check(shop, healthy).status == ("flaky" if shop.met else "passed")


def test_a_rare_crash_fails_the_rule_with_its_trace(healthy):
    rules = [Never("EXITED")]
    with pytest.raises(RuleBrokenError, match=r"(?s)FAILS.*save +->  EXITED SIGSEGV") as caught:
        bl.learn(Shop(0.02, crash), INPUTS, rules=rules)
    assert caught.value.exit_status == 1
    verdict = bl.check(Shop(0.02, crash), healthy, rules=rules)
    assert (verdict.status, verdict.exit_status, verdict.witness[-1]) == ("rule-broken", 1, "save")


def test_one_reply_that_breaks_a_rule_is_not_outvoted():
    class Once(Shop):
        def step(self, symbol):
            return "leak" if (reply := super().step(symbol)) and self.steps == 3000 else reply

    assert "-> leak (1 time)" in bl.learn(Once(), INPUTS).summary()
    with pytest.raises(RuleBrokenError, match="leak"):
        bl.learn(Once(), INPUTS, rules=[Never("leak")])


@pytest.mark.parametrize("rate", [0.05, 0.01])
def test_a_reply_that_recurs_at_one_transition_is_flaky(healthy, rate):
    for seed in range(10):
        shop = Shop(rate, free_shipping, seed)
        verdict = bl.check(shop, healthy)
        assert verdict.status == ("flaky" if shop.met else "passed")
        if shop.met:
            found = re.search(r"ship gave .* such as shipped, in .* \(([\d.]+)%\)", str(verdict))
            assert rate / 4 < float(found[1]) / 100 < rate * 4


def test_a_reply_that_recurs_for_one_input_in_every_state_ends_learning():
    with pytest.raises(bl.NondeterminismError, match=r"(?s)such as busy.*--kind stochastic"):
        bl.learn(Shop(0.03, lambda symbol, _: "busy" if symbol == "save" else None), INPUTS)


def test_scattered_noise_is_listed_in_the_result_the_model_and_the_verdict(healthy):
    result = bl.learn(Shop(0.003, lambda *_: "garbled"), INPUTS)
    assert result.model == healthy
    verdict = bl.check(Shop(0.003, lambda *_: "garbled"), healthy)
    assert verdict.ok
    for report in (result.summary(), "\n".join(result.model.provenance.outvoted), str(verdict)):
        assert re.search(r"ship -> garbled \(\d+ times?\)", report)


def test_noise_of_one_reply_in_twenty_is_outvoted():
    target = random_machine(bl.Mealy, 1, states=8, inputs="abc", outputs=3)

    class Noisy(Playing):
        random = Random(0)

        def step(self, symbol):
            output = super().step(symbol)
            wrong = [other for other in target.outputs[1:] if other != output]
            return self.random.choice(wrong) if self.random.random() < 0.05 else output

    for seed in range(3):
        assert bl.learn(Noisy(target), "abc", seed=seed).model == target


@pytest.mark.parametrize("kind", ["dfa", "nfa"])
def test_one_wrong_label_adds_no_state(kind):
    target = bl.from_regex("(b*ab*ab*a)*b*")
    for wrong in range(0, 30, 1 if kind == "dfa" else 6):
        calls, label = iter(range(10**9)), as_function(target)

        def system(word, wrong=wrong, calls=calls, label=label):
            return label(word) ^ (next(calls) == wrong)

        model = bl.learn(system, "ab", kind, effort=0.02).model
        assert (len(model.states), model.equivalent(target)) == (3, True)


def test_a_noisy_empty_language_ends():
    random = Random(0)
    result = bl.learn(lambda _: random.random() < 0.001, "abcd", "nfa", effort=0.2)
    assert result.model.equivalent(bl.DFA.from_transitions([], 0, [], inputs="abcd"))
    assert "outvoted" in result.summary()


def test_the_binomial_tail():
    assert at_least(2, 3, 0.5) == pytest.approx(0.5)
    assert at_least(10, 10, 0.1) == pytest.approx(1e-10)
    assert at_least(1, 500, 0.01) == pytest.approx(1 - 0.99**500, abs=0.01)


def test_one_glitch_elsewhere_does_not_excuse_a_reply_that_recurs():
    class Glitching(Shop):
        def step(self, symbol):
            reply = super().step(symbol)
            return "garbled" if self.steps == 20 else reply

    for seed in range(6):
        with pytest.raises(bl.NondeterminismError, match="shipped"):
            bl.learn(Glitching(0.03, free_shipping, seed), ["pay", "ship"], seed=seed, effort=0.1)


class Rare:
    """Raises once, on the fortieth `save`."""

    def __init__(self, calls):
        self.calls = calls

    def save(self):
        if next(self.calls) == 40:
            raise OSError("no space left")

    def size(self):
        return 0


@pytest.mark.parametrize("wrapped", [False, True])
def test_one_exception_is_not_outvoted(tmp_path, wrapped):
    calls = count()
    system = bl.adapters.Calls(lambda: Rare(calls), ["save", "size"])
    journal = tmp_path / "journal" if wrapped else None
    with pytest.raises(bl.NondeterminismError, match="save gave OSError in one run"):
        bl.learn(system, journal=journal)
    if wrapped:
        with pytest.raises(bl.NondeterminismError, match="save gave OSError in one run"):
            bl.learn(system, journal=journal, resume=True)


def test_an_exception_on_the_first_use_is_not_outvoted():
    calls = count(40)
    with pytest.raises(bl.NondeterminismError, match="save gave OSError in one run"):
        bl.learn(bl.adapters.Calls(lambda: Rare(calls), ["save", "size"]))


@pytest.mark.parametrize("whole_words", [True, False])
def test_one_crash_of_a_command_is_not_outvoted(tmp_path, whole_words):
    script = f'echo >> {tmp_path}/runs; [ "$(wc -l < {tmp_path}/runs)" != 5 ] || kill -SEGV $$'
    command = ["sh", "-c", script]
    if whole_words:
        system = bl.adapters.Command(command, ["a", "b"], label="output")
    else:
        system = bl.adapters.Commands([], {"a": command, "b": ["true"]})
    with pytest.raises(bl.NondeterminismError, match="gave EXITED SIGSEGV in one run"):
        bl.learn(system, effort=0.01)


def test_one_internal_server_error_is_not_outvoted():
    requests = count()

    def application(environ, start_response):
        start_response("500 Oops" if next(requests) == 40 else "200 OK", [])
        return []

    system = bl.adapters.Http(application, {"home": "GET /", "news": "GET /news"})
    with pytest.raises(bl.NondeterminismError, match="gave 500 in one run"):
        bl.learn(system)


def test_a_rare_reply_of_one_word_is_not_hidden_by_its_own_trials():
    for seed in range(5):
        random, met = Random(seed), []

        def label(word, random=random, met=met):
            # The first time is certain, so that every run meets it.
            if word == ("a",) and (not met or random.random() < 0.02):
                met.append(word)
                return "rare"
            return "odd" if len(word) % 2 else "even"

        with pytest.raises(bl.NondeterminismError, match="rare"):
            bl.learn(label, "ab", "moore", seed=seed, effort=0.01)


def test_a_rare_reply_in_a_state_that_the_model_merges_is_found():
    class Fresh(bl.adapters.SteppedAdapter):
        """Only `b` before any other input is ever odd, and first at the end of a long run."""

        def __init__(self, seed):
            self.random, self.met = Random(seed), False

        def reset(self):
            self.resets, self.word = self.resets + 1, ""

        def step(self, symbol):
            self.steps, self.word = self.steps + 1, self.word + symbol
            if set(self.word) == {"b"} and len(self.word) >= 20:
                odd, self.met = not self.met or self.random.random() < 0.005, True
                return "rare" if odd else symbol
            return symbol

    for seed in range(3):
        with pytest.raises(bl.NondeterminismError, match="rare"):
            bl.learn(Fresh(seed), "abc", seed=seed)
