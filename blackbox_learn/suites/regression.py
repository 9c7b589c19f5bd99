"""The tests of the default `check`, which `learn` also runs on the model that it returns.

Invariant: with no time budget, the words depend only on the model's behaviour, on the cost of a
reset, and on whether the system labels whole words. They owe nothing to the tree, the run's seed or
effort, the numbering of states or the order of inputs. So a model that was just learned passes its
check even where it is wrong.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain, count, product
from random import Random
from typing import Final

from blackbox_learn.core.symbols import Letters
from blackbox_learn.errors import LimitError
from blackbox_learn.models import NFA, DeterministicModel, Machine
from blackbox_learn.models.restriction import over_inputs
from blackbox_learn.models.tree import ObservationTree
from blackbox_learn.suites.base import Stage, Suite, SuiteContext, require_at_least, up_to
from blackbox_learn.suites.complete import HSIMethod
from blackbox_learn.suites.cycles import long_cycles
from blackbox_learn.suites.guided import GuidedTests
from blackbox_learn.suites.h_method import HSuite
from blackbox_learn.suites.joining import joining_pays, with_few_resets
from blackbox_learn.suites.languages.regression import language_tests
from blackbox_learn.suites.returns import return_paths

# A model records the version of the tests that it passed. Raise it whenever their words change.
TESTS_VERSION: Final = 2
# The largest suite for one extra state that is run unasked, in resets and steps.
MAX_DEFAULT_PROOF: Final = 3_000_000
# The tests that fill a time budget end here even if time is left, since every answer is kept.
MAX_BUDGET_SYMBOLS: Final = 10_000_000
# The subset automaton is small up to this many states, or this many for each state of the NFA.
SMALL_SUBSETS: Final = 1_000
SMALL_SUBSETS_PER_STATE: Final = 20

# Each stage that looks past one extra state gets so many symbols, times the root of the number of
# pairs of transitions.
_RETURN_PATHS, _SHORT_WORDS, _GUIDED = 120, 150, 100
# The H-method's search is quadratic in the states, and finds little to save in a deep machine.
_MOST_STATES_FOR_H, _DEEPEST_FOR_H = 100, 20
_TRANSITIONS = "greeting and transitions"


class RegressionTests(Suite):
    """Transitions, earlier counterexamples, a suite for one extra state, and tests beyond it.

    Any other `seed` or `effort` gives other guided tests. `extra_states` adds a last stage, if the
    earlier ones are complete for fewer. Guided tests take what is left of a time budget.
    """

    def __init__(self, seed: int = 0, effort: float = 1.0, extra_states: int | None = None) -> None:
        require_at_least(0, extra_states=extra_states or 0)
        self.extra_states = extra_states
        self.seed = seed
        self.effort = effort

    def stages(self, context: SuiteContext) -> Iterator[Stage]:
        yield from self.fixed_stages(context)
        if context.symbols_left is not None and not context.hypothesis.acceptor:
            yield from GuidedTests(MAX_BUDGET_SYMBOLS / context.effort).stages(context)

    def fixed_stages(self, context: SuiteContext) -> Iterator[Stage]:
        """All but the tests that fill a time budget."""
        model = _canonical(context.hypothesis)
        letter = context.hypothesis.inputs.encode(model.inputs).__getitem__
        own = SuiteContext(
            model,
            Random(self.seed),
            ObservationTree(model.inputs),
            context.final_output_only,
            effort=self.effort,
            reset_cost=context.reset_cost,
            symbols_left=context.symbols_left,
            notes=context.notes,
        )
        earlier = Stage("earlier counterexamples", list(context.counterexamples))
        for number, stage in enumerate(self._stages(own)):
            yield stage._replace(words=(tuple(map(letter, word)) for word in stage.words))
            if not number and earlier.words:
                yield earlier

    def _stages(self, context: SuiteContext) -> Iterator[Stage]:
        proved = -1
        for stage in _tests(context, proof_follows=bool(self.extra_states)):
            proved = max(proved, -1 if stage.extra_states is None else stage.extra_states)
            yield stage
        if self.extra_states is not None and self.extra_states > proved:
            yield from HSIMethod(self.extra_states).stages(context)


def small_dfa(nfa: NFA) -> Machine | None:
    """The minimal DFA, if the subset automaton is small enough for a complete suite."""
    try:
        limit = max(SMALL_SUBSETS, SMALL_SUBSETS_PER_STATE * len(nfa.states))
        return nfa.determinise(limit).minimise()
    except LimitError:
        return None


def _canonical(model: DeterministicModel) -> DeterministicModel:
    ordered = over_inputs(model, sorted(model.inputs, key=ascii))
    if isinstance(ordered, NFA):
        return small_dfa(ordered) or ordered.in_canonical_order()
    return ordered.minimise()


def _tests(context: SuiteContext, proof_follows: bool) -> Iterator[Stage]:
    complete = partial(_complete_tests, proof_follows=proof_follows)
    if context.hypothesis.acceptor:
        yield from language_tests(context, complete, _further_tests, MAX_DEFAULT_PROOF)
        return
    yield from complete(context)
    # A budget that is too small for the proof finds more faults with guided tests.
    if context.symbols_left is None or HSIMethod(1).cost(context) <= context.symbols_left:
        yield from _further_tests(context)


def _complete_tests(context: SuiteContext, proof_follows: bool) -> Iterator[Stage]:
    """Every transition, then as much of the proof for one extra state as is affordable."""
    notes = [] if proof_follows else context.notes
    if not joining_pays(context):
        yield from _proof(context, notes)
        return
    notes.append(
        "Resets are dear, so tests walked back through the model instead. That proves no bound on "
        "the states. Ask for 1 extra state to run each test of the proof from a reset."
    )
    for stage in _proof(context, []):
        yield with_few_resets(stage._replace(name=f"{stage.name}, joined"), context)


def _proof(context: SuiteContext, notes: list[str]) -> Iterator[Stage]:
    machine, left = context.machine, context.symbols_left
    hsi, none_extra = HSIMethod(1), HSIMethod(0)
    # The H-method's first stage is dearer, and a budget may end at any time. A deep machine gets
    # no proof, and merely pricing one would hold up its first test.
    plain_first = left is not None or len(machine.access[-1]) ** 2 / 2 > MAX_DEFAULT_PROOF
    if plain_first:
        yield _transitions(machine)
    if left is not None and none_extra.cost(context) <= left:
        yield from none_extra.stages(context)
    cost = hsi.cost(context)
    # The H-method saves well under half.
    suite = (
        _h_suite(context)
        if cost <= min(MAX_DEFAULT_PROOF, 2 * (cost if left is None else left))
        else None
    )
    if suite and (smaller := _symbols(suite.transitions) + _symbols(suite.others)) < cost:
        cost = smaller
    else:
        suite = None
    if left is not None and cost > left:
        notes.append(
            f"The suite for one extra state was left out: its {cost:,.0f} resets and steps do not "
            "fit in the budget."
        )
    elif suite:
        first, rest = suite.transitions, suite.others
        if left is None:
            yield Stage(_TRANSITIONS, first, _symbols(first), confirms_transitions=True)
        else:
            rest = first + rest
        yield Stage("H-method for 1 extra state", rest, _symbols(rest), 1)
    else:
        if not plain_first:
            yield _transitions(machine)
        if cost <= MAX_DEFAULT_PROOF:
            yield from hsi.stages(context)
            return
        notes.append(
            f"The suite for one extra state was left out: its {cost:,.0f} resets and steps are "
            f"past the limit of {MAX_DEFAULT_PROOF:,}. Ask for 1 extra state to run it."
        )
        if left is None:
            yield from none_extra.stages(context)


def _h_suite(context: SuiteContext) -> HSuite | None:
    machine = context.machine
    small = len(machine.states) <= _MOST_STATES_FOR_H and len(machine.access[-1]) <= _DEEPEST_FOR_H
    return HSuite(machine) if small and machine.complete and not context.final_output_only else None


def _transitions(machine: Machine) -> Stage:
    """Each transition alone, since a changed output need not wait for states to be identified."""
    letters = range(len(machine.inputs))
    moves = ((*access, letter) for access in machine.access for letter in letters)
    return Stage(_TRANSITIONS, chain([()], moves), confirms_transitions=True)


def _further_tests(context: SuiteContext) -> Iterator[Stage]:
    """Tests for faults that add more than one state."""
    machine = context.machine
    if not machine.complete:
        return
    scale = len(machine.states) ** 0.5 * len(machine.inputs)
    returning = up_to(_RETURN_PATHS * scale, return_paths(context))
    yield with_few_resets(Stage("return paths", returning), context)
    yield with_few_resets(Stage("long cycles", long_cycles(context)), context)
    if context.final_output_only:
        # Such a system shows nothing of the short words on the way to longer ones.
        letters = range(len(machine.inputs))
        words = (word for length in count() for word in product(letters, repeat=length))
        yield Stage("short words", up_to(_SHORT_WORDS * scale, words))
    for stage in GuidedTests(_GUIDED * scale, after_proof=is_provable(context)).stages(context):
        yield stage._replace(name="fixed-seed guided tests")


def is_provable(context: SuiteContext) -> bool:
    """Whether the suite for one extra state is small enough to be run unasked."""
    return HSIMethod(1).cost(context) <= MAX_DEFAULT_PROOF


def _symbols(words: list[Letters]) -> int:
    return sum(map(len, words)) + len(words)
