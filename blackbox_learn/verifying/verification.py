"""`verify`: checks rules and formulas on a model, and replays their witnesses on a system."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Final

from blackbox_learn.adapters.objects import as_adapter
from blackbox_learn.errors import LimitError, UsageError
from blackbox_learn.files import PathLike
from blackbox_learn.formats.legend import as_machine
from blackbox_learn.learning import alphabet_for
from blackbox_learn.models import MISSING, Machine, Model
from blackbox_learn.oracles.membership import MembershipOracle
from blackbox_learn.traces import UNKNOWN, Alphabet, Word, show, show_word
from blackbox_learn.verifying.outcome import Outcome, Replay, Status, Verification
from blackbox_learn.verifying.rule_files import load_rules
from blackbox_learn.verifying.rules import Rule
from blackbox_learn.verifying.search import Violation
from blackbox_learn.verifying.spin import Spin
from blackbox_learn.verifying.steps import Watcher
from blackbox_learn.verifying.temporal import Product, check_formula

Rules = Rule | Iterable[Rule] | PathLike

TURNS_OF_A_LOOP: Final = 3
_CUT_SHORT: Final = "Learning was cut short, so the model may lack states and be wrong in places."


def verify(
    model: Model,
    ltl: str | Iterable[str] | None = None,
    rules: Rules | None = None,
    *,
    on: Any = None,
) -> Verification:
    """Check LTL formulas, rules, or both. `rules` may be the path of a rules or adapter file.

    With `on`, which is any system that `learn` takes, each witness is replayed there.
    """
    if not isinstance(model, Model):
        raise UsageError(f"{show(model):.80} is no model. Pass result.model, or load(path).")
    if ltl is None and rules is None:
        raise UsageError("There is nothing to verify. Pass ltl=FORMULA or rules=RULES.")
    formulas = [] if ltl is None else [ltl] if isinstance(ltl, str) else list(ltl)
    if not all(isinstance(formula, str) for formula in formulas):
        raise UsageError("ltl takes formulas as text. Pass rules as rules=RULES.")
    machine = as_machine(model)
    known = getattr(on, "output_names", ())
    listed = as_rules(() if rules is None else rules)
    outcomes = [_check_rule(model, machine, rule, known) for rule in listed]
    if formulas:
        outcomes += _check_formulas(model, machine, formulas, known)
    return Verification(tuple(outcomes if on is None else _replayed(outcomes, machine, on)))


def as_rules(rules: Rules) -> list[Rule]:
    if isinstance(rules, str | os.PathLike):
        return load_rules(rules)
    listed = list(rules) if isinstance(rules, Iterable) else [rules]
    for rule in listed:
        if not isinstance(rule, Rule):
            raise UsageError(
                f"{show(rule):.80} is no rule. Pass the path of a rules file, or rules such as "
                "verifying.Never('crash'). A formula goes to verify's ltl=."
            )
    return listed


@contextmanager
def naming(noun: str, culprit: object) -> Iterator[None]:
    """Say in an error which rule or formula it is about."""
    try:
        yield
    except (UsageError, LimitError) as error:
        raise type(error)(f"In the {noun} {str(culprit)[:200]!r}: {error}") from None


def _check_rule(model: Model, machine: Machine, rule: Rule, known: Word) -> Outcome:
    watcher = Watcher(machine, (*rule.known_outputs, *known))
    with naming("rule", rule):
        witness = rule.witness(watcher)
    outcome = _outcome(str(rule), model, watcher, None if witness is None else Violation(witness))
    if witness is None or rule.shown_by_one_run:
        return outcome
    notes = ("From here, no inputs bring it about.", *outcome.notes)
    return replace(outcome, status=Status.UNDECIDED if model.partial else Status.FAILS, notes=notes)


def _check_formulas(
    model: Model, machine: Machine, formulas: list[str], known: Word
) -> Iterator[Outcome]:
    # A fault in any formula is reported before Spin starts on the first.
    products = []
    for formula in formulas:
        with naming("formula", formula):
            products.append(Product(formula, Watcher(machine, known)))
    spin = Spin()
    for formula, product in zip(formulas, products, strict=True):
        with naming("formula", formula):
            violation = check_formula(product, spin)
        name = " ".join(map(str.strip, formula.strip().splitlines()))
        yield _outcome(name, model, product.watcher, violation)


def _outcome(name: str, model: Model, watcher: Watcher, violation: Violation | None) -> Outcome:
    machine = watcher.machine
    notes = (*watcher.notes, *([_CUT_SHORT] if model.partial else []))
    if violation:
        stem, loop = map(machine.inputs.decode, violation)
        return Outcome(name, Status.FAILS, machine.trace(stem + loop), loop, notes)
    if gap := _gap(machine):
        notes += (f"Nothing in the model breaks it, but the model has no output for: {gap}.",)
    return Outcome(name, Status.UNDECIDED if gap or model.partial else Status.HOLDS, notes=notes)


def _gap(machine: Machine) -> str:
    """The first word that the machine cannot answer, if there is one."""
    if machine.state_outputs and machine.greeting is UNKNOWN:
        return show_word(())
    for state, row in enumerate(() if machine.complete else machine.next):
        if MISSING in row:
            return show_word(machine.inputs.decode((*machine.access[state], row.index(MISSING))))
    return ""


def _replayed(outcomes: list[Outcome], machine: Machine, system: Any) -> Iterator[Outcome]:
    with as_adapter(system, type(machine)) as adapter:
        # The system need know only the inputs that are sent.
        sent = [symbol for outcome in outcomes if outcome.trace for symbol in outcome.trace.inputs]
        inputs = alphabet_for(adapter, Alphabet.of(sent) or adapter.inputs or machine.inputs)
        oracle = MembershipOracle(adapter, inputs, machine.acceptor)
        for outcome in outcomes:
            if outcome.witness is None:
                yield outcome
                continue
            word = outcome.witness + outcome.loop * TURNS_OF_A_LOOP
            letters = inputs.encode(word)
            # One run answers for every prefix, unless the system labels whole words.
            node = oracle.ask(letters)
            for length, step in enumerate(oracle.tree.path(letters)):
                if not oracle.tree.output[step]:
                    oracle.ask(letters[:length])
            observed = oracle.tree.trace(node)
            yield replace(outcome, replay=Replay(observed, machine.trace(word)))
