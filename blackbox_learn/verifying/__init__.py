"""Properties of a model: rules that need no outside checker, and LTL formulas through Spin."""

from blackbox_learn.verifying.outcome import Outcome, Replay, Status, Verification
from blackbox_learn.verifying.rule_files import load_rules, parse_rules, rules_of
from blackbox_learn.verifying.rules import Never, Only, Reachable, Replies, Rule
from blackbox_learn.verifying.steps import Step
from blackbox_learn.verifying.verification import verify
from blackbox_learn.verifying.witnesses import RuleWitnesses

__all__ = [
    "Never",
    "Only",
    "Outcome",
    "Reachable",
    "Replay",
    "Replies",
    "Rule",
    "RuleWitnesses",
    "Status",
    "Step",
    "Verification",
    "load_rules",
    "parse_rules",
    "rules_of",
    "verify",
]
