"""The stated limits are the real ones, and long words and deep machines pass through everything."""

import re
import sys
from dataclasses import replace
from importlib import import_module
from random import Random

import pytest

import blackbox_learn as bl
from blackbox_learn import suites
from blackbox_learn.models import Provenance, machines
from blackbox_learn.passive import inference
from tests.support import ROOT, as_function, random_machine

# The opening words of a row of the table, and the constants behind the row's figures.
STATED = {
    "One reply": ["adapters.replies.reader.MAX_REPLY_BYTES"],
    "A pattern": ["core.patterns.MAX_PATTERN_SECONDS"],
    "A model file": ["core.files.MAX_FILE_BYTES"],
    "An adapter or rules file": ["core.toml_files.MAX_CHARACTERS"],
    "States of a model": ["models.graph.MAX_STATES", "formats.assembly.MAX_CELLS"],
    "States in active": ["learning.deterministic.refinement.MAX_LEARNED_STATES"],
    "A complete suite": ["suites.complete.MAX_SUITE_SYMBOLS"],
    "Workers": ["adapters.wrappers.workers.MAX_WORKERS"],
    "Nesting": ["core.symbol_json.MAX_NESTING", "passive.readers.MAX_NESTING"],
    "DOT": ["formats.dot_syntax.MAX_SUBGRAPH_DEPTH", "formats.dot_syntax.MAX_EDGES"],
    "A picture": [
        "formats.sketch.MAX_DRAWN_STATES",
        "formats.layout.MAX_DRAWN_EDGES",
        "formats.layout.LAYOUT_SECONDS",
    ],
    "An export": ["formats.legend.MAX_TRANSITIONS", "formats.hoa.MAX_SYMBOLS"],
    "A formula": ["verifying.ltl.MAX_LENGTH", "verifying.ltl.MAX_NESTING"],
    "Its automaton": ["verifying.buchi.MAX_TRANSITIONS", "verifying.temporal.MAX_PRODUCT_STEPS"],
    "A generated test": ["formats.pytest_file.MAX_TESTS", "formats.pytest_file.MAX_INPUTS_WRITTEN"],
    "Samples": ["passive.prefix_tree.MAX_PREFIXES"],
    "An inferred model": ["passive.inference.MAX_STATES"],
    "OIL": ["passive.oil.MAX_WORD_LENGTH", "passive.quotient.MAX_BITS"],
}
DEPTH = 3 * sys.getrecursionlimit()


def chain(states):
    rows = [(q, "on", "last" if q == states - 1 else "ok", (q + 1) % states) for q in range(states)]
    return bl.Mealy.from_transitions(rows + [(q, "back", "ok", 0) for q in range(states)], 0)


@pytest.mark.parametrize("opening", STATED)
def test_the_table_of_limits_is_true(opening):
    text = (ROOT / "docs/limits.md").read_text()
    cell = re.search(rf"^\| {opening}[^|]*\|([^|]*)", text, re.MULTILINE)[1]
    figures = re.findall(r"(\d[\d,]*)( MiB)?", cell)
    stated = [int(digits.replace(",", "")) * (2**20 if unit else 1) for digits, unit in figures]
    homes = [f"blackbox_learn.{name}".rpartition(".") for name in STATED[opening]]
    assert stated == [getattr(import_module(module), name) for module, _, name in homes]


@pytest.mark.parametrize("algorithm", ["lsharp", "ttt", "lstar", "nlstar"])
def test_a_long_counterexample_is_learned_from(algorithm):
    target = random_machine(bl.DFA, 3, 8)
    words = [tuple(Random(seed).choices("ab", k=DEPTH)) for seed in range(9)]

    def teacher(hypothesis):
        wrong = (word for word in words if hypothesis.accepts(word) != target.accepts(word))
        return next(wrong, None) or hypothesis.differing_word(target)

    kind = "nfa" if algorithm == "nlstar" else "dfa"
    result = bl.learn(as_function(target), "ab", kind, algorithm, equivalence=teacher)
    assert result.steps > DEPTH
    assert result.model.equivalent(target)


@pytest.mark.parametrize("extension", [".json", ".dot", ".aut"])
def test_a_chain_is_saved_and_loaded(extension, tmp_path):
    chain(DEPTH).save(tmp_path / f"m{extension}")
    assert bl.load(tmp_path / f"m{extension}", kind="mealy") == chain(DEPTH)


def test_a_very_deep_chain_is_refused_as_a_test_file(tmp_path):
    with pytest.raises(bl.LimitError, match="longest way"):
        chain(2_500).save(tmp_path / "test_chain.py")


def test_the_check_of_a_very_deep_chain_starts_before_any_proof_is_priced(monkeypatch):
    monkeypatch.delattr(suites.complete.CompleteSuite, "cost")
    verdict = bl.check(chain(20), chain(2_500))
    assert verdict.witness == ("on",) * 20


def test_a_model_with_blank_provenance_loads_again(tmp_path):
    model = chain(2).with_provenance(Provenance("", 0, "", partial=False))
    model.save(tmp_path / "m.json")
    assert bl.load(tmp_path / "m.json").provenance == model.provenance


def test_a_chain_is_compared_and_verified():
    model, witness = chain(DEPTH), ("on",) * DEPTH
    assert model.minimise() == model
    assert model.differing_word(chain(DEPTH + 1)) == witness
    assert bl.diff(model, chain(DEPTH + 1))
    (outcome,) = bl.verify(model, rules=bl.verifying.Never("last"), on=model).outcomes
    assert outcome.witness == witness
    assert outcome.replay.observed == model.trace(witness)


def test_access_words_that_are_made_on_demand_are_the_same(monkeypatch):
    model = random_machine(bl.Mealy, 2, 30)
    held, tests = model.access, list(suites.GuidedTests(2000).words(model))
    monkeypatch.setattr(machines, "_MOST_LETTERS_HELD", 0)
    lazy = replace(model)
    assert not isinstance(lazy.access, tuple)
    assert (tuple(lazy.access), tuple(lazy.access[1:])) == (held, held[1:])
    assert list(suites.GuidedTests(2000).words(lazy)) == tests


@pytest.mark.parametrize("algorithm", ["rpni", "edsm"])
def test_one_long_trace_is_refused_long_before_the_limit(algorithm, monkeypatch):
    monkeypatch.setattr(inference, "MAX_STATES", 500)
    trace = random_machine(bl.Mealy, 1, 30, "abc").trace(Random(0).choices("abc", k=30_000))
    with pytest.raises(bl.LimitError, match="many short runs"):
        bl.infer([trace], algorithm, max_states=500)
    # As deep a model that the samples do support is no reason to give up.
    counter = bl.infer([chain(200).trace(["on"] * 30_000)], algorithm, max_states=500)
    assert len(counter.states) == 200
