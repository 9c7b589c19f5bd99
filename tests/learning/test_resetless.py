"""Systems that cannot be reset."""

import math
import os
import threading
import tty
from contextlib import suppress
from itertools import count
from random import Random

import pytest

import blackbox_learn as bl
from tests.support import needs, random_machine
from tests.support.machines import edited

NO_RESET = {"reset_cost": math.inf}


class Device:
    """It has no reset(), and stays where the last user left it."""

    def __init__(self, model, state=0):
        self.model, self.state, self.steps = model, state, 0

    def step(self, symbol):
        self.steps += 1
        self.state, output = self.model.move(self.state, self.model.inputs.position(symbol))
        return output


def connected(seed, states=8):
    models = (random_machine(bl.Mealy, 1000 * seed + n, states, "abc", 3) for n in count())
    return next(m for m in models if all(len(starting_in(m, q).states) == states for q in m.states))


def starting_in(model, state):
    return model.from_tables(model.inputs, model.outputs, model.next, model.output, initial=state)


TARGET = connected(1)


@pytest.mark.parametrize("seed", range(6))
def test_a_strongly_connected_machine_is_learned_in_one_run(seed):
    target = connected(seed)
    result = bl.learn(device := Device(target), "abc", seed=seed, effort=0.1, **NO_RESET)
    starts = target.states if "first replies fit" in result.summary() else [0]
    assert any(result.model == starting_in(target, state) for state in starts)
    assert (result.resets, result.steps, result.extra_states) == (0, device.steps, None)
    # The model knows that there is no reset.
    assert bl.check(device, result.model).ok


def test_check_starts_anywhere_and_catches_each_changed_transition():
    for state in TARGET.states:
        assert bl.check(Device(TARGET, state), TARGET, **NO_RESET).ok
        moved = edited(TARGET, state, 1, target=(TARGET.next[state][1] + 1) % 8)
        for changed in (edited(TARGET, state, 0, "new"), moved):
            verdict = bl.check(Device(changed), TARGET, **NO_RESET)
            assert verdict.status == "changed"
            replies = list(verdict.actual.outputs[1:])
            assert all(
                starting_in(TARGET, q).run(verdict.witness) != replies for q in TARGET.states
            )
            assert "was not reset" in str(verdict)


def test_a_start_that_never_comes_again_is_left_out_and_named():
    edges = [("boot", symbol, "booting", 0) for symbol in "abc"] + list(TARGET.transitions())
    system = Device(bl.Mealy.from_transitions(edges, "boot"))
    result = bl.learn(system, "abc", effort=0.1, **NO_RESET)
    assert len(result.model.states) == 8 and "did not return to" in result.summary()
    assert bl.check(Device(system.model), result.model).ok
    rules = [bl.verifying.Never(bl.verifying.Step(output_like="booting"))]
    broken = bl.learn(Device(system.model), "abc", effort=0.1, rules=rules, **NO_RESET).rules
    assert broken.exit_status == 1


def test_a_system_that_falls_into_another_part_is_learned_there():
    rows = [(q, a, f"first {q}", (q + 1) % 3) for q in range(3) for a in "ab"]
    rows += [(0, "c", "no", 0), (1, "c", "no", 1), (2, "c", "falls", "x")]
    rows += [(q, a, q + a, to) for q, to in ("xy", "yx") for a in "abc"]
    result = bl.learn(Device(bl.Mealy.from_transitions(rows, 0)), "abc", effort=0.1, **NO_RESET)
    assert len(result.model.states) == 2 and "did not return to" in result.summary()


def test_a_system_that_ends_gives_a_partial_model_and_names_the_input():
    class Ending(bl.adapters.SteppedAdapter):
        def reset(self):
            pass

        def step(self, symbol):
            return bl.CLOSED if symbol == "quit" else "ok"

        def aftermath(self, output):
            return bl.CLOSED if output == bl.CLOSED else bl.UNKNOWN

    result = bl.learn(Ending(), ["ping", "quit"], **NO_RESET)
    assert result.partial and "quit, the system ended with CLOSED" in result.summary()


def test_replies_at_random_are_an_error():
    class Coin:
        random = Random(0)

        def step(self, symbol):
            return self.random.choice("HT")

    with pytest.raises(bl.NondeterminismError):
        bl.learn(Coin(), "ab", max_steps=300_000, **NO_RESET)


def test_a_run_resumes_from_a_journal_of_linear_size_wherever_the_system_is(tmp_path):
    settings = {"journal": tmp_path / "journal", "effort": 0.1, **NO_RESET}
    first = bl.learn(Device(TARGET), "abc", max_steps=2000, **settings)
    assert first.partial and settings["journal"].stat().st_size < 40 * first.steps
    result = bl.learn(Device(TARGET, 5), "abc", resume=True, **settings)
    assert any(result.model == starting_in(TARGET, state) for state in TARGET.states)
    assert result.steps < bl.learn(Device(TARGET), "abc", effort=0.1, **NO_RESET).steps


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"workers": 2}, "one worker"),
        ({"kind": "dfa"}, "can be reset"),
        ({"extra_states": 1}, "can be reset"),
    ],
)
def test_what_needs_a_reset_is_refused(arguments, message):
    with pytest.raises(bl.UsageError, match=message):
        bl.learn(Device(TARGET), "abc", **arguments, **NO_RESET)


@needs("redis-server")
def test_redis_is_learned_and_checked_on_one_connection(cli, tmp_path):
    (tmp_path / "live.toml").write_text(
        """inputs = ["MULTI", "DISCARD", "SET k v", "GET k", "DEL k"]
        [tcp]
        command = ["redis-server", "--port", "{port}", "--bind", "127.0.0.1", "--save", ""]
        frame = "resp"
        greeting = false
        always_replies = true
        reset_cost = inf"""
    )
    assert "4 states, 5 inputs (" in cli("learn", "live.toml", "--effort", 0.1).stdout
    model = bl.load(tmp_path / "model.json")
    assert model.run(["SET k v", "MULTI", "DEL k", "DISCARD", "DEL k"])[-1] == ":1"
    assert "was not reset" in cli("check", "live.toml", "model.json").stdout


def test_a_device_on_a_serial_port_is_learned():
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    device = Device(TARGET)

    def serve():
        with suppress(OSError), os.fdopen(ours, "r+b", 0) as line:
            for command in line:
                line.write(f"{device.step(command.decode().strip())}\n".encode())

    threading.Thread(target=serve, daemon=True).start()
    try:
        port = bl.adapters.Serial(os.ttyname(theirs), list("abc"), always_replies=True, **NO_RESET)
        model = bl.learn(port, effort=0.1).model
    finally:
        os.close(theirs)
    assert any(model == starting_in(TARGET, state) for state in TARGET.states)


class Glitching(Device):
    def __init__(self, model, at, odd=lambda: "garbled"):
        super().__init__(model)
        self.at, self.odd = at, odd

    def step(self, symbol):
        output = super().step(symbol)
        return self.odd() if self.steps == self.at else output


@pytest.mark.parametrize("at", [2, 30, 400])
def test_a_reply_that_the_model_leaves_out_is_listed(at):
    result = bl.learn(Glitching(connected(0, 3), at), "abc", effort=0.1, **NO_RESET)
    assert len(result.model.states) == 3
    assert "-> garbled (1 time)" in result.summary()
    assert ("outvoted" in result.summary()) != ("did not return to" in result.summary())
    assert at < 400 or result.model.provenance.outvoted


def test_a_reply_that_recurs_only_at_first_belongs_to_the_beginning():
    replies = ["ok", "busy", "ok", "busy", "ok"]
    edges = [(n, "a", reply, min(n + 1, 4)) for n, reply in enumerate(replies)]
    model = bl.Mealy.from_transitions(edges + [(n, "b", "b", n) for n in range(5)], 0)
    for seed in range(5):
        result = bl.learn(Device(model), "ab", effort=0.1, seed=seed, **NO_RESET)
        assert result.model == starting_in(model, 4)
        assert "a -> busy (2 times)" in result.summary()
        assert bl.check(Device(model), result.model).ok


def test_one_crash_or_broken_rule_is_no_noise():
    def crash():
        raise OSError

    device = Glitching(connected(0, 3), 400, crash)
    calls = {symbol: ("step", symbol) for symbol in "abc"}
    with pytest.raises(bl.NondeterminismError, match="gave OSError in one run"):
        bl.learn(bl.adapters.Calls(lambda: device, calls), effort=0.1, **NO_RESET)
    rules = [bl.verifying.Never("garbled")]
    with pytest.raises(bl.errors.RuleBrokenError, match="garbled"):
        bl.learn(Glitching(connected(0, 3), 400), "abc", effort=0.1, rules=rules, **NO_RESET)
