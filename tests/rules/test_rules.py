"""Rules: their meaning, their files, replay on a system, and checking while learning."""

import json
from itertools import product
from random import Random

import pytest

import blackbox_learn as bl
from blackbox_learn.models import Provenance
from blackbox_learn.verifying import Never, Only, Reachable, Replies, RuleStatus, Step
from tests.support import KINDS, Playing, as_function, random_machine
from tests.support.machines import EDGES, LEAK, LEAKY, MENDED, one_state

NEEDS_LOGIN = Only("data", after="welcome", undone_by="bye")


def outcome(model, rule, **options):
    (only,) = bl.verify(model, rules=rule, **options)
    return only


@pytest.mark.parametrize(
    ("rule", "witness"),
    [
        (Never("ok"), ("login", "sudo")),
        (Never(Step("login", "data")), None),
        (Never([Step("login", "data"), "bye"]), ("login", "logout")),
        (Never(Step(output_like="d?t*")), ("login", "read")),
        (Never("hello"), ()),
        (Only("data", after="welcome"), None),
        (Only("welcome", after="hello"), None),
        (Only("welcome", after="welcome"), ("login",)),
        (Only("read", after="login", undone_by="login"), ("read",)),
        (NEEDS_LOGIN, LEAK),
        (Never("data", after="bye"), ("login", "sudo", "logout", "read")),
        (Never("data", after="bye", undone_by="welcome"), LEAK),
        (Never("hello", after="login"), None),
        (Never("login", after="login"), ("login", "login")),
        (Replies("read", ["data", "denied", "an unseen reply"]), None),
        (Replies(["read", "sudo"], ["data", "denied"]), ("login", "sudo")),
        (Replies("read", Step(output_like="d*")), None),
        (Reachable("data"), None),
        (Reachable("welcome"), LEAK[:2]),
        (Reachable("welcome", unless="ok"), None),
        (Reachable(Step(output="vanished")), ()),
    ],
    ids=str,
)
def test_each_rule_gives_its_shortest_witness(rule, witness):
    found = outcome(LEAKY, rule)
    assert (found.witness, found.ok, bool(found)) == (witness, witness is None, witness is None)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", [Only, Never])
def test_rules_on_order_agree_with_trying_every_word(kind, form):
    failures = 0
    for seed in range(60):
        model, random = random_machine(kind, seed, states=4, outputs=3), Random(seed)
        steps = [(t.input, t.output) for t in model.transitions()]
        event, after, undoing = (random.choice(steps) for _ in range(3))

        def breaks(word, model=model, event=event, after=after, undoing=undoing):
            *earlier, last = zip(word, model.run(word), strict=True)
            latest = [step for step in earlier if step in (after, undoing)][-1:]
            return last == event and (latest in ([], [undoing])) == (form is Only)

        words = (word for length in range(1, 9) for word in product("ab", repeat=length))
        rule = form(Step(*event), Step(*after), Step(*undoing))
        witness = outcome(model, rule).witness
        assert witness == next(filter(breaks, words), None)
        failures += witness is not None
    assert 0 < failures < 60


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (Never("dta"), "no input or output 'dta'. Did you mean 'data'"),
        (Never(Step("raed")), "no input 'raed'. Did you mean 'read'"),
        (Never(Step("read", "Data")), "no output 'Data'. Did you mean 'data'"),
        (Only("data", "welcome", undone_by="by"), "Did you mean 'bye'"),
        (Reachable("logni"), "Did you mean 'login'"),
        (Replies("data", "ok"), "no input 'data'"),
        ("G !data", "Cannot read"),
        ([{"never": "ok"}], "is no rule"),
    ],
)
def test_a_misspelt_name_never_makes_a_rule_hold(rule, message):
    with pytest.raises(bl.BlackboxError, match=message):
        bl.verify(LEAKY, rules=rule)


def test_outputs_that_rightly_never_occur_can_be_named_and_are_pointed_out():
    for rule in Never(bl.CLOSED), Never(Step(output_like="5*")), Never("x", known_outputs=("x",)):
        found = outcome(LEAKY, rule)
        assert found.ok and len(found.notes) == 1
    assert "never happens" in str(outcome(LEAKY, Only(Step("login", "data"), after="sudo")))


def test_a_name_on_both_sides_must_be_told_apart():
    model = one_state([("a", "ping"), ("ping", "pong")])
    with pytest.raises(bl.UsageError, match="both an input and an output"):
        outcome(model, Never("ping"))
    assert outcome(model, Never(Step(input="ping"))).witness == ("ping",)
    assert outcome(model, Never(Step(output="ping"))).witness == ("a",)


def test_names_reach_symbols_of_every_type():
    replies = [1, True, "1", "250", ("x", 2), "EXITED 139", "[ERR] full"]
    model = one_state(zip("abcdefg", replies, strict=True))
    names = [1, True, "1", 250, "('x', 2)", bl.EXITED, Step(output_like="[ERR]*")]
    assert [outcome(model, Never(name)).witness[0] for name in names] == list("abcdefg")
    binary = bl.DFA.from_transitions([(0, 0, 0), (0, 1, 1)], 0, [1])
    assert outcome(binary, Only(True, after=1)).witness == (1,)


def test_silence_at_the_start_is_no_greeting():
    assert outcome(one_state([("a", "x")], greeting=bl.SILENT), Never(bl.SILENT)).ok


def test_nothing_holds_on_a_machine_with_a_gap():
    model = bl.Mealy.from_transitions([e for e in EDGES if e[:2] != ("leak", "login")], "out")
    verification = bl.verify(model, rules=[Only("data", "welcome"), Reachable("welcome")])
    assert [found.status for found in verification] == [RuleStatus.UNDECIDED] * 2
    assert not verification and verification.exit_status == 4
    assert "no output for: login, sudo, logout, login" in str(verification)
    assert outcome(model, NEEDS_LOGIN).status is RuleStatus.FAILS


def test_an_unknown_label_is_a_gap_and_a_dfa_has_none():
    moore = bl.Moore.from_transitions([(0, "a", 1), (1, "a", 1)], 0, {0: "x", 1: bl.UNKNOWN})
    assert outcome(moore, Never(Step("a", "x"))).status is RuleStatus.UNDECIDED
    dfa = bl.DFA.from_transitions([(0, "a", 0)], 0, [0], inputs="ab")
    assert outcome(dfa, Never(False)).witness == ("b",)
    assert outcome(dfa, Replies("b", False)).ok


def test_nothing_holds_on_a_model_whose_learning_was_cut_short():
    model = LEAKY.with_provenance(Provenance("lstar", 0, "time-limit", partial=True))
    rules = [Only("data", "welcome"), Reachable("welcome"), NEEDS_LOGIN]
    verification = bl.verify(model, rules=rules)
    assert [found.status for found in verification] == ["undecided", "undecided", "fails"]
    assert all("cut short" in str(found) for found in verification)


def test_a_witness_is_replayed_once():
    system = Playing(LEAKY)
    held, broken = bl.verify(LEAKY, rules=[Only("data", "welcome"), NEEDS_LOGIN], on=system)
    assert held.replay is None and broken.replay.reproduced
    assert system.runs == [list(LEAK)]


def test_a_replay_tells_when_the_model_is_out_of_date():
    found = outcome(LEAKY, NEEDS_LOGIN, on=Playing(MENDED))
    assert not found.ok and found.to_data()["reproduced"] is False
    assert "at input 4, read, the system answered denied and the model data" in str(found)


def test_one_glitch_in_a_replay_does_not_refute_the_model():
    class Glitching(Playing):
        def step(self, symbol):
            return "garbled" if (reply := super().step(symbol)) and len(self.runs) == 1 else reply

    found = outcome(LEAKY, NEEDS_LOGIN, on=Glitching(LEAKY))
    assert found.replay.reproduced and "at attempt 2" in str(found)


def test_a_replay_on_a_function_asks_for_each_prefix():
    model = bl.Mealy.from_transitions(EDGES, "out")
    found = outcome(model, NEEDS_LOGIN, on=as_function(model))
    assert found.replay.observed == model.trace(LEAK)


def learn_with(system, rules, **options):
    log = []
    result = bl.learn(
        system, LEAKY.inputs, rules=rules, on_event=log.append, on_hypothesis=log.append, **options
    )
    return result, [entry for entry in log if isinstance(entry, bl.Model) or "FAILS" in str(entry)]


def test_a_real_violation_is_told_once_and_before_learning_ends():
    result, log = learn_with(Playing(LEAKY), [Never(Step("read", "denied"))], algorithm="lstar")
    notices = [entry for entry in log if isinstance(entry, bl.Notice)]
    assert len(notices) == 1 and "read     ->  denied" in notices[0].text
    assert isinstance(log[-1], bl.Model) and result.model == LEAKY
    assert "The system breaks the rule 'never read -> denied': read." in result.notes


@pytest.mark.parametrize("wrap", [Playing, as_function])
def test_a_false_violation_is_a_counterexample_and_no_alarm(wrap):
    # After x, y, z comes x again, so the first hypothesis takes this for a cycle.
    replies = enumerate(["go", "x", "y", "z", "x", "end"])
    model = bl.Mealy.from_transitions([(n, "a", reply, min(n + 1, 5)) for n, reply in replies], 0)
    rules = [Only("y", after="go", undone_by="z"), Reachable("end")]
    events = []
    untested = {"algorithm": "lstar", "equivalence": lambda _: None, "on_event": events.append}
    assert len(bl.learn(wrap(model), "a", **untested).model.states) == 4
    result = bl.learn(wrap(model), "a", rules=rules, **untested)
    assert result.model == model
    assert not any(isinstance(event, bl.Notice) for event in events) and not result.notes


def test_while_learning_a_wrong_input_stops_at_once_and_a_wrong_output_is_noted():
    with pytest.raises(bl.UsageError, match="no input 'raed'"):
        learn_with(Playing(LEAKY), [Never(Step("raed"))])
    result, _ = learn_with(Playing(LEAKY), [Never("dta")])
    assert result.model == LEAKY and any("Did you mean 'data'" in note for note in result.notes)


RULES = """
[[outputs]]
match = "^boom"
name = "crash"

[[rules]]
name = "no crash"
never = "crash"

[[rules]]
only = { input = "read", output = "data" }
after = "welcome"
undone_by = ["bye", { output_like = "5*" }]

[[rules]]
input = "read"
replies = ["data", "denied"]

[[rules]]
reachable = "welcome"
unless = "ok"
"""


@pytest.mark.parametrize("text", [RULES, "\ufeff" + RULES.replace("\n", "\r\n")], ids=["lf", "bom"])
def test_a_rules_file_holds_every_kind(tmp_path, text):
    (tmp_path / "rules.toml").write_bytes(text.encode())
    assert bl.load_rules(tmp_path / "rules.toml") == [
        Never("crash", name="no crash"),
        Only(Step("read", "data"), "welcome", ["bye", Step(output_like="5*")]),
        Replies("read", ["data", "denied"]),
        Reachable("welcome", "ok"),
    ]
    assert [bool(o) for o in bl.verify(LEAKY, rules=tmp_path / "rules.toml")] == [1, 0, 1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rules"),
        ("[[rules]]\nnever = ", "not valid TOML.*"),
        ("[rules]\nnever = 'a'", "double brackets"),
        ("never = 'a'\n[[rules]]\nnever = 'b'", "'never' is outside the rules"),
        ("[[Rule]]\nnever = 'a'\n[[rules]]\nnever = 'b'", "'Rule' is outside the rules"),
        ("[[rules]]\nnever = 'a'\n[[rules]]\nNever = 'b'", "rule 2: .*Did you mean 'never'"),
        ("[[rules]]\nnever = {imput = 'a'}", "Did you mean 'input'"),
        ("[[rules]]\nonly = 'a'", "A rule has `never` and .*`only`, `after`"),
        ("[[rules]]\nnever = 'a'\nreachable = 'b'", "its own"),
        ("[[rules]]\nnever = []", "empty list"),
        ("[[rules]]\nnever = {}", "names nothing"),
        ("[[rules]]\nnever = {input = 'a', output = []}", "empty list"),
        ("[[rules]]\nnever = [['a']]", "wrong kind of value"),
        ("[[rules]]\nnever = {output = {a = 1}}", "output has the wrong kind"),
        ("[[rules]]\nnever = {output_like = 5}", "output_like has the wrong kind"),
        ("[[rules]]\ninput = {input = 'a'}\nreplies = 'b'", "input has the wrong kind"),
        ("[[rules]]\nnever = 'a'\nundone_by = 'b'", "Give `after` too"),
        pytest.param("x = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 5_000_000, "limit of 4 MiB", id="large"),
    ],
)
def test_a_bad_rules_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "rules.toml").write_text(text)
    with pytest.raises((bl.FileError, bl.LimitError), match=f"rules.toml.*{message}"):
        bl.load_rules(tmp_path / "rules.toml")


def test_the_command_reports_in_words_and_in_json(cli, tmp_path):
    LEAKY.save(tmp_path / "leaky.json")
    MENDED.save(tmp_path / "mended.json")
    (tmp_path / "rules.toml").write_text(RULES)
    assert "In all, holds: 4." in cli("verify", "mended.json", "--rules", "rules.toml").stdout
    done = cli("verify", "leaky.json", "--rules", "rules.toml", "--json", status=1)
    broken = json.loads(done.stdout)["outcomes"][1]
    assert broken["status"] == "fails" and broken["witness"] == list(LEAK)
    assert broken["outputs"] == ["hello", "welcome", "ok", "bye", "data"]
    assert "nothing to verify" in cli("verify", "leaky.json", status=2).stderr


def test_a_reply_cannot_drive_the_terminal():
    text = str(outcome(one_state([("a", "\x1b[2J\nx")]), Never("a", name="\x07")))
    assert all(line.isprintable() for line in text.split("\n")) and "\nx" not in text
