"""Replies that were not waited out, starts and resets that are not what they seem, and walls."""

import itertools
from dataclasses import replace

import pytest

import blackbox_learn as bl
from blackbox_learn.adapters.base import AdapterSystem
from blackbox_learn.core.limits import RunContext
from blackbox_learn.core.symbols import Alphabet
from blackbox_learn.core.traces import Start
from blackbox_learn.errors import StallError
from blackbox_learn.learning.deterministic.family import Deterministic
from blackbox_learn.learning.deterministic.learners.ttt import TTT
from blackbox_learn.learning.family import Task
from blackbox_learn.learning.loop import Fixed, loop
from tests.support import Playing, Simple, as_function, random_machine

STORE = bl.Mealy.from_transitions(
    [
        ("empty", "SYNC", bl.SILENT, "empty"),
        ("empty", "PUT", "OK", "full"),
        ("full", "SYNC", "ERROR", "empty"),
        ("full", "PUT", "OK", "full"),
    ],
    "empty",
)


class Late(bl.adapters.Adapter):
    """ERROR comes late. Like the real reader, this misses it until a patient run has seen it."""

    inputs = STORE.inputs
    warned = False

    def __init__(self):
        self.waits = 0

    def run(self, query):
        self.resets += 1
        word, decision = list(query.word), query.then
        while decision:
            word.append(decision.input)
            decision = decision.branches.get(self._read(word, query)[0][-1])
        outputs, unsure = self._read(word, query)
        self.waits += len(query.patient)
        return bl.Trace(tuple(word), tuple(outputs), unsure=tuple(unsure))

    def _read(self, word, query):
        outputs, unsure = list(STORE.trace(word).outputs), []
        on_its_way = False
        for at, output in enumerate(outputs):
            foreseen = query.expected[at : at + 1] == ("ERROR",)
            self.warned |= output == "ERROR" and at in query.patient
            if output == "ERROR" and not (self.warned or foreseen):
                outputs[at], on_its_way = bl.SILENT, True
            elif on_its_way and at in query.patient:
                outputs[at], on_its_way = "ERROR", False
                unsure.append(at)
            if outputs[at] == bl.SILENT and at not in query.patient:
                unsure.append(at)
        return outputs, unsure


def test_each_transition_that_was_never_waited_out_gets_a_patient_run():
    always_late = Late()
    result = bl.learn(always_late)
    assert result.model == STORE
    assert "gave way to runs that waited" in result.summary()
    assert "outvoted" not in result.summary()
    assert always_late.waits < 60


def test_check_waits_too():
    silent = bl.Mealy.from_transitions([(0, "SYNC", bl.SILENT, 0), (0, "PUT", "OK", 0)], 0)
    assert bl.check(Late(), STORE).ok
    assert bl.check(Late(), silent).witness == ("PUT", "SYNC")


class Leaky(bl.adapters.SteppedAdapter):
    """A file that only a restart of the server removes."""

    exists = False

    def reset(self):
        self.resets += 1

    def step(self, symbol):
        self.steps += 1
        self.exists |= symbol in ("create", "put")
        return "ok" if symbol in ("create", "put") else "found" if self.exists else "missing"


class Restarting(AdapterSystem):
    def __init__(self, adapter):
        super().__init__(adapter)
        self.traits = replace(self.traits, restarts=True)

    def run(self, query):
        self.adapter.exists &= query.start is not Start.RESTART
        return super().run(query)


@pytest.mark.parametrize("inputs", [("create", "read"), ("read", "create")])
def test_a_file_that_survives_the_reset_is_an_error_in_both_orders(inputs):
    with pytest.raises(bl.NondeterminismError, match="survives the reset"):
        bl.learn(Leaky(), inputs)


@pytest.mark.parametrize("inputs", [("put", "other"), ("other", "put")])
def test_a_restart_shows_such_a_file_whatever_the_inputs_are_called(inputs):
    run = RunContext(Restarting(Leaky()))
    learner, teacher = Deterministic().learning(Task(bl.Mealy, Alphabet(inputs)), run)
    with pytest.raises(bl.NondeterminismError, match="survives the reset"):
        loop(learner, teacher, run)


@pytest.mark.parametrize("runs", [2, 20, 60])
def test_a_server_that_was_still_starting_is_an_error_that_names_ready(runs):
    class Starting(Playing):
        def step(self, symbol):
            output = super().step(symbol)
            return "starting up" if len(self.runs) <= runs else output

    with pytest.raises(bl.NondeterminismError, match="`ready`"):
        bl.learn(Starting(STORE), STORE.inputs)


def test_a_reply_that_turns_late_is_blamed_on_timing_first():
    class Slowing(Playing):
        def step(self, symbol):
            output = super().step(symbol)
            return bl.SILENT if output == "ERROR" and len(self.runs) > 50 else output

    with pytest.raises(bl.NondeterminismError, match=r"Likely cause: a reply that .* late"):
        bl.learn(Slowing(STORE), STORE.inputs)


def test_an_error_on_a_long_word_is_short():
    flips = itertools.cycle("HT")
    deep = bl.suites.Words(["a" * 900])
    with pytest.raises(bl.NondeterminismError) as caught:
        bl.learn(lambda word: next(flips) if len(word) == 900 else "-", "a", equivalence=deep)
    assert len(str(caught.value)) < 1500


class Replying(Simple, bl.adapters.SteppedAdapter):
    def aftermath(self, output):
        return bl.CLOSED if output == bl.CLOSED else bl.UNKNOWN


@pytest.mark.parametrize(
    ("reply", "is_wall"),
    [
        (lambda w: "NOAUTH", True),
        (lambda w: "unknown" if w[-1] == "d" else "NOAUTH", True),
        (lambda w: bl.CLOSED, True),
        (lambda w: bl.CLOSED if len(w) > 1 else f"fatal {w}", True),
        (lambda w: bl.CLOSED if len(w) > 3 else "denied", True),
        (lambda w: bl.CLOSED if "d" in w[:-1] else "bye" if w[-1] == "d" else "denied", True),
        (lambda w: w[-1].upper(), False),
        (lambda w: "barred" if w.count("a") > 3 else "ok", False),
        (lambda w: bl.CLOSED if w.endswith("ab") else bl.SILENT, False),
    ],
)
def test_a_wall_is_told_from_a_plain_system(reply, is_wall):
    assert bool(bl.learn(Replying(reply), "abcd", effort=0.05).wall) == is_wall


def test_an_ordinary_output_may_have_the_name_of_an_ending():
    class Door(bl.adapters.Adapter):
        def run(self, query):
            word = query.word[: (*query.word, "q").index("q") + 1]
            replies = [bl.CLOSED if symbol in "lq" else "opened" for symbol in word]
            return bl.Trace(word, (None, *replies), end=bl.CLOSED if "q" in word else bl.UNKNOWN)

    model = bl.learn(Door(), "qlo", algorithm="ttt").model
    assert (model.run("lo"), model.run("qo")) == ([bl.CLOSED, "opened"], [bl.CLOSED] * 2)


def test_a_learner_that_makes_no_progress_is_an_error(monkeypatch):
    monkeypatch.setattr(TTT, "refine", lambda *_: None)
    monkeypatch.setattr(TTT, "refine_all", lambda *_: None)
    with pytest.raises(StallError):
        bl.learn(random_machine(bl.Mealy, 2, 12), algorithm="ttt")


def test_a_round_that_adds_nothing_is_an_error_in_any_family():
    class Stubborn(Fixed):
        def refine(self, counterexample):
            return True

    class Repeating:
        observations = 0

        def counterexample(self, hypothesis):
            return bl.Trace((), ("hello",))

    with pytest.raises(StallError):
        loop(Stubborn(STORE), Repeating(), RunContext(AdapterSystem(Leaky())))


def test_a_rare_reply_is_not_put_down_to_timing():
    class Unsure(bl.adapters.Adapter):
        """Only the first input of a run can get the rare reply."""

        def run(self, query):
            self.resets += 1
            replies = [symbol.upper() for symbol in query.word]
            if replies and self.resets % 40 == 20:
                replies[0] = "rare"
            unsure = tuple(at for at in range(1, len(replies) + 1) if at not in query.patient)
            return bl.Trace(query.word, (None, *replies), unsure=unsure)

    tests = bl.suites.RandomWords(30, 1, 1)
    result = bl.learn(Unsure(), [f"i{n}" for n in range(25)], algorithm="ttt", equivalence=tests)
    assert "-> rare (1 time)" in result.summary() and "Timing" not in result.summary()


def test_a_leak_shows_in_a_function_of_whole_words():
    written = []

    def label(word):
        written.extend(symbol for symbol in word if symbol == "b")
        return ("found" if written else "missing") if word[-1:] == ("a",) else "ok"

    with pytest.raises(bl.NondeterminismError, match="survives the reset"):
        bl.learn(label, "ab", "moore")


@pytest.mark.parametrize("calls", [10, 30, 50, 70])
@pytest.mark.parametrize(("kind", "starting"), [(bl.Moore, "starting"), (bl.DFA, True)])
def test_a_function_that_was_still_starting_is_not_taken_for_a_counter(kind, starting, calls):
    label, made = as_function(random_machine(kind, 3, 4)), itertools.count()

    def system(word):
        return starting if next(made) < calls else label(word)

    with pytest.raises(bl.NondeterminismError, match="`ready`"):
        bl.learn(system, "ab", kind.kind, effort=0.1, max_steps=400_000)
