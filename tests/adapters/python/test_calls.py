"""`Calls`: what its outputs hold, whose fault an exception is, and what a factory may be."""

import array
import dataclasses
import enum
import io
import queue
import sys
import threading
import uuid
from collections import OrderedDict, deque, namedtuple
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import msgspec
import pytest

import blackbox_learn as bl
from blackbox_learn.adapters import Calls
from blackbox_learn.adapters.transports.python.values import varying_field
from blackbox_learn.core.values import plain
from tests.support.streams import replies

Pair = namedtuple("Pair", "left right")


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass
class Order:
    total: object
    id: object = 0
    note: str = dataclasses.field(default="", compare=False)


class Struct(msgspec.Struct):
    size: int


class Equal:
    def __init__(self, size):
        self.size = size

    def __eq__(self, other):
        return self.size == other.size


class Thing:
    size = 1.0

    def mixed(self):
        return [self, Colour.RED, {"b": {2, 1}, "a": int}, b"x"]

    @property
    def broken(self):
        raise AttributeError

    def leave(self):
        sys.exit(1)

    def take(self, value):
        assert value, "the system's own"
        return misspelt  # noqa: F821


def test_a_class_is_learned_from_its_calls_and_exceptions():
    calls = {"put": ("put_nowait", "x"), "get": "get_nowait", "full": lambda box: box.full()}
    model = bl.learn(Calls(lambda: queue.Queue(2), calls), effort=0.05).model
    assert len(model.states) == 3
    word = ["get", "put", "put", "full", "put", "get"]
    assert list(model.run(word)) == ["Empty", None, None, True, "Full", "x"]


def test_calls_give_plain_outputs():
    calls = ["size", "mixed", "broken", "leave"]
    assert replies(Calls(Thing, calls, {r"^1\.0$": "one"}), *calls) == [
        "one",
        ("Thing", "Colour.RED", (("a", "int"), ("b", (1, 2))), b"x"),
        *["AttributeError", "SystemExit"],
    ]


class Data:
    def __init__(self, code):
        self.code = code


VALUES = [
    Data,
    Order,
    Struct,
    Equal,
    Decimal,
    lambda n: Pair(0, [Order(n)]),
    lambda n: deque([n]),
    lambda n: array.array("i", [n]),
    lambda n: SimpleNamespace(size=n),
    lambda n: date(2000, 1, n),
    lambda n: {"k": n}.values(),
    lambda n: OrderedDict.fromkeys([n, 3 - n]),
    lambda n: type("Text", (str,), {})(n),
]


@pytest.mark.parametrize("make", VALUES)
def test_a_change_in_a_value_fails_the_check(make, tmp_path):
    def system(number):
        return Calls(object, {"get": lambda _: make(number), "other": lambda _: None})

    bl.learn(system(1), effort=0.01).model.save(tmp_path / "m.json")
    model = bl.load(tmp_path / "m.json")
    assert bl.check(system(1), model, effort=0.01).ok
    assert bl.check(system(2), model, effort=0.01).status == "changed"


def test_a_record_reads_as_python_writes_it():
    loop = Order(Colour.RED, note="not compared")
    loop.id = [loop, "x"]
    assert plain(loop) == "Order(total=Colour.RED, id=(Order, 'x'))"
    assert plain([Decimal("1.5"), {"id": 1, "n": Pair(1, 2)}], {"id", "left"}) == (
        "Decimal('1.5')",
        (("n", "Pair(right=2)"),),
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: Order("a=(", uuid.uuid4()),
        lambda: [Pair(Order(1), Order(Pair(1, 2), "x=" + uuid.uuid4().hex))],
        lambda: {"id": uuid.uuid4().int, "ok": True},
    ],
)
def test_a_field_that_varies_is_named_and_can_be_hidden(make):
    assert 'hide=["id"]' in varying_field(plain(make()), plain(make()))
    hidden = Calls(object, {"get": lambda _: make()}, hide=["id"])
    assert len(set(replies(hidden, "get", "get"))) == 1
    assert "not compared: id" in " ".join(hidden.assumptions())


def expect(truth):
    assert truth


@pytest.mark.parametrize(
    "glue",
    [
        lambda thing: thnig.size,  # noqa: F821
        lambda thing: thing.sise,
        lambda thing: expect(thing.size == 2),
        lambda thing: thing.take(),
        lambda: None,
        "take",
        "mixd",
    ],
)
def test_a_mistake_in_the_glue_is_an_error(glue):
    with pytest.raises(bl.BlackboxError, match=r"input a\b|Did you mean 'mixed'"):
        bl.learn(Calls(Thing, {"a": glue}))


def test_what_the_system_raises_is_behaviour_whatever_its_class():
    calls = {
        "assert": lambda thing: thing.take(0),
        "name": (Thing.take, 1),
        "property": lambda thing: thing.broken,
        "built in": lambda _: set().add([]),
    }
    expected = ["AssertionError", "NameError", "AttributeError", "TypeError"]
    assert replies(Calls(Thing, calls), *calls) == expected


def test_a_factory_that_fails_is_an_error():
    with pytest.raises(bl.BrokenSystemError, match="factory raised TypeError"):
        replies(Calls(lambda needed: 0, ["size"]))


def generator(log):
    log.append("in")
    yield Thing()
    log.append("out")


class Manager(Thing):
    def __init__(self, log):
        self.log = log

    def __enter__(self):
        self.log.append("in")
        return self

    def __exit__(self, *_):
        self.log.append("out")


@pytest.mark.parametrize("factory", [generator, contextmanager(generator), Manager])
def test_a_factory_is_cleaned_up_after_each_run(factory):
    log = []
    result = bl.learn(Calls(lambda: factory(log), ["size", "broken"]), effort=0.01)
    assert log == ["in", "out"] * result.resets


def test_a_clean_up_that_fails_is_an_error():
    def factory():
        yield Thing()
        raise OSError

    with pytest.raises(bl.BrokenSystemError, match="clean-up of the run raised OSError"):
        replies(Calls(factory, ["size"]), "size")


class Transaction:
    active = False

    def begin(self):
        was, self.active = self.active, True
        return was

    def __enter__(self):
        self.begin()

    def __exit__(self, *_):
        pass


def test_an_object_is_not_entered_where_that_is_what_the_calls_study():
    assert replies(Calls(Transaction, ["begin"]), "begin") == [False]
    assert replies(Calls(threading.Condition, ["release"]), "release") == ["RuntimeError"]
    assert replies(Calls(io.StringIO, ["close"]), "close") == [None]
    assert replies(Calls(lambda: generator([]), {"n": next}), "n", "n") == [
        "Thing",
        "StopIteration",
    ]


@pytest.mark.parametrize(
    ("observe", "expected"),
    [
        ("qsize", [("Empty", 0), (None, 1)]),
        (["empty", "maxsize"], [("Empty", (True, 0)), (None, (False, 0))]),
        (lambda box: list(box.queue), [("Empty", ()), (None, (7,))]),
        (lambda box, result: isinstance(result, Exception), [True, False]),
    ],
)
def test_observe_chooses_what_is_seen(observe, expected):
    box = Calls(queue.Queue, {"put": ("put", 7), "get": "get_nowait"}, observe=observe)
    assert replies(box, "get", "put") == expected


def test_a_mistake_in_observe_is_an_error():
    with pytest.raises(bl.BrokenSystemError, match="observe raised AttributeError"):
        replies(Calls(Thing, ["size"], observe=lambda thing: thing.sise), "size")


def test_the_adapter_names_the_state_that_it_is_in():
    def name(items):
        return Colour.RED if items else "empty"

    with Calls(list, {"add": ("append", 1)}, state_name=name) as adapter:
        adapter.reset()
        assert adapter.names_states and adapter.state_name() == "empty"
        adapter.step("add")
        assert adapter.state_name() == "RED"


def test_a_coroutine_of_a_part_of_the_system_is_not_glue():
    class Part:
        async def fail(self):
            raise AssertionError

    assert replies(Calls(object, {"a": lambda _: Part().fail()}), "a") == ["AssertionError"]


def test_the_error_for_a_field_that_varies_says_how_to_hide_it():
    with pytest.raises(bl.NondeterminismError, match=r'the field id varies.*hide=\["id"\]'):
        bl.learn(Calls(object, {"get": lambda _: Order(1, uuid.uuid4())}))


def test_a_generator_is_run_and_compared_by_its_items():
    class Parser:
        def __init__(self, *events):
            self.pending = deque(events)

        def events(self):
            while self.pending:
                yield 1 // self.pending.popleft()

        async def stream(self):
            yield len(self.pending)

        def endless(self):
            return iter(int, 1)

    def outputs(*events, **settings):
        adapter = Calls(lambda: Parser(*events), ["events", "stream", "endless"], **settings)
        with adapter:
            adapter.reset()
            return [adapter.step(name) for name in ("stream", "events", "events", "endless")]

    assert outputs(1, -1) == [(2,), (1, -1), (), (0,) * 1000]
    assert outputs(1, 0)[1] == "ZeroDivisionError"
    assert outputs(1, observe=lambda _, result: type(result).__name__)[1] == "generator"
