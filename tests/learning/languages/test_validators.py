"""The default tests for languages, on validators."""

import ipaddress
import json
import re
import string
from itertools import product
from random import Random

import pytest

import blackbox_learn as bl
from blackbox_learn.suites.languages.proof import FewSuffixes
from tests.support import Playing, random_machine

PRINTABLE = "".join(map(chr, range(32, 127)))
VERSION = r"(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}(-[a-z]+)?"


def matching(pattern):
    return lambda word: re.fullmatch(pattern, "".join(word)) is not None


def parsing(parse):
    def accepts(word):
        try:
            parse("".join(word))
        except ValueError:
            return False
        return True

    return accepts


def learned(system, inputs, kind="dfa", **options):
    return bl.learn(system, inputs, kind, **{"effort": 0.2, **options})


@pytest.mark.parametrize("kind", ["dfa", "nfa"])
def test_one_example_is_enough_among_all_printable_characters(kind):
    result = learned(matching(VERSION), PRINTABLE, kind, hints=["1.0.0"])
    assert result.model.equivalent(bl.from_regex(VERSION, PRINTABLE))
    assert result.resets < 40_000
    # Pairs of inputs were tested by group, which proves nothing about a further state.
    assert result.extra_states == 0
    assert "fall into 6 groups" in result.summary()
    assert "such as a keyword" in result.summary()


def test_one_extra_state_is_proved_for_all_inputs_when_asked():
    result = learned(
        matching("[a-z]+=[0-9]"), string.ascii_letters + "=0123456789", hints="a=1", extra_states=1
    )
    assert result.extra_states == 1


def test_a_validator_is_found_with_no_example():
    model = bl.learn(parsing(ipaddress.IPv4Address), "0125.a/ ", "dfa").model
    octet = "([0125]|[125][0125]|[12][0125][0125])"
    assert model.equivalent(bl.from_regex(rf"({octet}\.){{3}}{octet}", "0125.a/ "))


@pytest.mark.parametrize("kind", ["dfa", "nfa"])
def test_finding_no_accepted_word_is_no_result(kind):
    result = learned(matching("open sesame"), PRINTABLE, kind, effort=0.01)
    assert (result.stop, result.model.partial) == (bl.Stop.NO_ACCEPTED_WORD, True)
    assert "Give an example" in result.summary()


def test_rejected_hints_are_named():
    result = learned(lambda word: word == "1.0", "01.", hints=["1.0"], effort=0.01)
    assert result.stop is bl.Stop.NO_ACCEPTED_WORD
    assert "'1.0'" in result.summary() and "tuple" in result.summary()


def test_a_keyword_needs_a_hint():
    system, inputs = matching("[0-9]+|undefined"), string.digits + string.ascii_lowercase
    assert "No known word has [a-z]" in learned(system, inputs).summary()
    assert learned(system, inputs, hints=["undefined"]).model.to_regex() == "[0-9]+|undefined"


@pytest.mark.parametrize("kind", ["dfa", "nfa"])
@pytest.mark.parametrize("most", [64, 255, 1024, 4096])
def test_a_new_limit_on_length_fails_the_check(kind, most):
    model = bl.from_regex(VERSION, "0123456789.-abcdefghijklmnopqrstuvwxyz")
    model = model.minimise() if kind == "dfa" else bl.canonical_rfsa(model)
    verdict = bl.check(lambda word: len(word) <= most and matching(VERSION)(word), model)
    assert not verdict
    assert len(verdict.actual.inputs) > most


def test_a_limit_on_one_part_fails_the_check():
    model = bl.from_regex(r"a+@b+\.c+").minimise()
    assert bl.check(matching(r"a+@b+\.c+"), model)
    assert not bl.check(matching(r"a+@b{1,255}\.c+"), model)


def test_a_limit_on_length_is_learned_and_checked():
    def at_most(most):
        return lambda word: len(word) <= most and matching(r"[01]+(\.[01]+)*-a")(word)

    result = learned(at_most(255), "01.-a", hints=["1-a"])
    assert result.model.equivalent(bl.from_regex(r"(?=.{0,255}$)[01]+(\.[01]+)*-a", "01.-a"))
    assert result.resets < 20_000 and "more than 255" in result.summary()
    again = learned(at_most(100), "01.-a", baseline=result.model)
    assert again.resets < 20_000 and "more than 100" in again.summary()
    assert [bool(bl.check(at_most(n), result.model)) for n in (254, 255, 256)] == [0, 1, 0]


@pytest.mark.parametrize(
    "pattern", ["a{1,40}b+", "a{1,30}|b+", "(?=.{0,41}$)(ab)+|c?"[:17], "a{26}b*"]
)
def test_a_limit_on_a_part_is_not_taken_for_one_on_the_whole(pattern):
    target = bl.from_regex(pattern, "abc")
    assert learned(target.accepts, "abc", hints=["a" * 26]).model.equivalent(target)


def test_a_count_too_long_to_learn_is_named():
    result = learned(matching("xa{0,200}b+"), "abx")
    assert result.stop is bl.Stop.ENDLESS_GROWTH
    assert "after 'x' it accepts 'a' 200 times" in result.summary()


def balanced(word, most=10**9):
    depth = 0
    for symbol in word:
        depth += {"(": 1, ")": -1}.get(symbol, 0)
        if not 0 <= depth <= most:
            return False
    return depth == 0


@pytest.mark.parametrize("kind", ["dfa", "nfa"])
@pytest.mark.parametrize(
    ("system", "inputs", "hints", "pair"),
    [
        (balanced, "()x", [], "'(' and ')'"),
        (parsing(json.loads), '[]{}",:1a ', [], "'[' and ']'"),
        (parsing(json.loads), '{}":1', ['{"":1}'], "and '}'"),
    ],
)
def test_nesting_is_diagnosed_quickly(kind, system, inputs, hints, pair):
    result = bl.learn(system, inputs, kind, hints=hints)
    assert result.stop is bl.Stop.ENDLESS_GROWTH
    assert "not regular" in result.summary() and pair in result.summary()
    assert result.resets < 20_000


def test_nesting_that_is_bounded_is_learned():
    result = learned(lambda word: balanced(word, most=8), "()x")
    assert (result.partial, len(result.model.states)) == (False, 10)


def test_a_system_that_steps_is_learned_from_its_examples():
    target = bl.from_regex("ab(cd)*efg|h", "abcdefghij").minimise()
    result = learned(Playing(target), target.inputs, hints=["abefg"])
    assert result.model == target


def test_a_budget_is_spent_on_guesses_and_ends_with_a_whole_model():
    result = bl.learn(matching("a+b"), "ab", "dfa", budget=1)
    assert not result.partial and result.model.to_regex() == "a+b"


def test_the_proof_catches_every_dfa_with_one_more_state():
    random = Random(0)
    for seed in range(40):
        model = random_machine(bl.DFA, seed, 2 + seed % 5)
        proof, size = FewSuffixes(model), len(model.states)
        words = {*proof.transitions(), *proof.pairs(range(2))}
        for copied, source, letter in product(model.states, model.states, range(2)):
            rows = [list(row) for row in (*model.next, model.next[copied])]
            rows[source][letter] = size
            rows[size][random.randrange(2)] = random.randrange(size + 1)
            final = {*model.accepting, *[size] * (model.label(copied) != (random.random() < 0.1))}
            moves = [(q, "ab"[a], t) for q, row in enumerate(rows) for a, t in enumerate(row)]
            mutant = bl.DFA.from_transitions(moves, 0, final)
            caught = any(mutant.predict(word)[-1] != model.predict(word)[-1] for word in words)
            assert caught != mutant.equivalent(model)


@pytest.mark.parametrize(
    ("pattern", "hint"),
    [
        (r"T([0-9]+H)?([0-9]+M)?[0-9]+(\.[0-9]+)?S", "T1H2M3S"),
        (r"[0-9](:[0-9]){4}|[0-9](-[0-9]){4}", "1:2:3:4:5"),
        (r"true|TRUE", "true"),
    ],
)
def test_a_part_that_the_example_lacks_is_found(pattern, hint):
    result = learned(matching(pattern), PRINTABLE, hints=[hint], effort=0.3)
    assert result.model.equivalent(bl.from_regex(pattern, PRINTABLE))
