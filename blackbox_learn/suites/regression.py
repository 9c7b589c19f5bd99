"""The tests of the default `check`, which `learn` also runs last on the model that it returns.

Invariant: the words depend only on the model's behaviour, and on whether the system labels whole
words. They owe nothing to the tree, the run's seed or effort, the numbering of states or the order
of inputs. So a model that was just learned passes its check even where it is wrong.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Final

from blackbox_learn.errors import LimitError
from blackbox_learn.models import MISSING, NFA, Machine, Model
from blackbox_learn.models.graph import AccessWords, explore
from blackbox_learn.suites.base import Round, Stage, Suite
from blackbox_learn.suites.complete import HSIMethod
from blackbox_learn.suites.guided import GuidedTests
from blackbox_learn.suites.nfa_walks import NFAWalks
from blackbox_learn.traces import Alphabet, Letters, Symbol
from blackbox_learn.tree import ObservationTree

# The largest suite for one extra state that is run unasked, in resets and steps.
MAX_DEFAULT_PROOF: Final = 3_000_000
# The subset automaton is small up to this many states, or this many for each state of the NFA.
SMALL_SUBSETS: Final = 1_000
SMALL_SUBSETS_PER_STATE: Final = 20

# Symbols for the tests that look past one extra state: so many times the root of the number of
# pairs of transitions, for the ways back and for guided tests.
_WAYS_BACK, _GUIDED = 120, 150
_STATES_SEARCHED = 100
_NFA_EFFORT = 0.3


class RegressionTests(Suite):
    """Transitions, earlier counterexamples, a suite for one extra state, and tests beyond it.

    Any other `seed`, or an `effort` above 1, gives guided tests that learning has not run.
    """

    def __init__(self, seed: int = 0, effort: float = 1.0) -> None:
        self.seed = seed
        self.effort = effort

    def stages(self, round: Round) -> Iterator[Stage]:
        inputs = round.hypothesis.inputs
        model = _canonical(round.hypothesis)
        letters = inputs.encode(model.inputs)
        own = Round(
            model,
            Random(self.seed),
            ObservationTree(model.inputs),
            round.whole_words,
            effort=self.effort,
            notes=round.notes,
        )
        earlier = Stage("earlier counterexamples", list(round.counterexamples))
        for number, stage in enumerate(self._walks(own) if model.kind == "nfa" else _tests(own)):
            yield stage._replace(words=(tuple([letters[a] for a in word]) for word in stage.words))
            if not number and earlier.words:
                yield earlier

    def _walks(self, round: Round) -> Iterator[Stage]:
        return NFAWalks().stages(replace(round, effort=_NFA_EFFORT * self.effort))


def guided_symbols(machine: Machine) -> float:
    """How many symbols of guided tests the suite holds, at an effort of 1."""
    return _GUIDED * _scale(machine)


def over_inputs(model: Model, inputs: Iterable[Symbol]) -> Model:
    """The model on some of its inputs, in their order. A DFA gets the sink that it left out."""
    alphabet = Alphabet(inputs)
    letters = model.inputs.encode(alphabet)
    if isinstance(model, NFA):
        rows = [[row[a] for a in letters] for row in model.next]
        return NFA.from_tables(alphabet, rows, model.initial, model.accepting)
    assert isinstance(model, Machine)
    if model.inputs == alphabet and model.complete:
        return model
    next = [[row[a] for a in letters] for row in model.next]
    output = [[row[a] for a in letters] for row in model.output]
    if model.acceptor:
        next.append([MISSING] * len(letters))
        output.append([MISSING] * len(letters))
        next = [[len(next) - 1 if t == MISSING else t for t in row] for row in next]
        output = [[len(model.outputs) if c == MISSING else c for c in row] for row in output]
    outputs = [*model.outputs, model.missing_output]
    return model.from_tables(alphabet, outputs, next, output, greeting=model.greeting)


def small_dfa(nfa: NFA) -> Machine | None:
    """The minimal DFA, if the subset automaton is small enough for a complete suite."""
    try:
        limit = max(SMALL_SUBSETS, SMALL_SUBSETS_PER_STATE * len(nfa.states))
        return nfa.determinise(limit).minimise()
    except LimitError:
        return None


def _canonical(model: Model) -> Model:
    ordered = over_inputs(model, sorted(model.inputs, key=ascii))
    if isinstance(ordered, NFA):
        return small_dfa(ordered) or ordered.in_canonical_order()
    return ordered.minimise()


def _scale(machine: Machine) -> float:
    return float(len(machine.states) ** 0.5 * len(machine.inputs))


def _tests(round: Round) -> Iterator[Stage]:
    (transitions,) = HSIMethod(0).stages(round)
    yield transitions._replace(name="greeting and transitions")
    proof = HSIMethod(1)
    if (cost := proof.cost(round)) > MAX_DEFAULT_PROOF:
        round.notes.append(
            f"The suite for one extra state was left out: its {cost:,.0f} resets and steps are "
            f"past the limit of {MAX_DEFAULT_PROOF:,}. Ask for 1 extra state to run it."
        )
    else:
        yield from (_remembered(stage, round.tree) for stage in proof.stages(round))
    if round.machine.complete:
        ways = Stage("ways back", _up_to(_WAYS_BACK * _scale(round.machine), _ways_back(round)))
        yield _remembered(ways, round.tree)
        for stage in GuidedTests(guided_symbols(round.machine)).stages(round):
            yield stage._replace(name="repeatable guided tests")


def _remembered(stage: Stage, tree: ObservationTree) -> Stage:
    """Guided tests steer away from what the tree holds."""
    return stage._replace(words=(word for word in stage.words if tree.grow(word)))


def _up_to(symbols: float, words: Iterable[Letters]) -> Iterator[Letters]:
    for word in words:
        if (symbols := symbols - len(word) - 1) < 0:
            return
        yield word


def _ways_back(round: Round) -> Iterator[Letters]:
    """Leave a state, and identify each state on the shortest way back to it.

    A transition that forgets to clear something adds a copy of every state up to where that is
    read again, which is too many extra states for a complete suite. Short ways come first.
    """
    machine = round.machine
    moves = [{target: row.index(target) for target in dict.fromkeys(row)} for row in machine.next]
    tests = []
    for target, sources in enumerate(_entries(machine)):
        walk = list(
            islice(explore([target], moves.__getitem__), _STATES_SEARCHED if sources else 0)
        )
        ways = AccessWords(row for _, row in walk)
        for number, (state, _) in enumerate(walk):
            way, here = [], target
            for choice in ways[number] if state in sources else ():
                here, letter = list(moves[here].items())[choice]
                way.append(letter)
                for rank, leaving in enumerate(sources[state] if len(way) > 1 else ()):
                    tests.append((rank + len(way), (*machine.access[state], leaving, *way), here))
    for _, word, state in sorted(tests):
        for suffix in round.identifiers[state]:
            yield word + suffix


def _entries(machine: Machine) -> list[dict[int, list[int]]]:
    """For each state, the letters that lead to it from each other one, off the access words."""
    entries: list[dict[int, list[int]]] = [{} for _ in machine.states]
    for state, row in enumerate(machine.next):
        for letter, target in enumerate(row):
            if target != state and machine.access[target] != (*machine.access[state], letter):
                entries[target].setdefault(state, []).append(letter)
    return entries
