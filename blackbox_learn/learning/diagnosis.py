"""Puts an answer that did not repeat into words: both runs, the likely cause, and the fix."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from blackbox_learn.adapters.transports.python.values import varying_field
from blackbox_learn.core.symbols import SILENT, Symbol, Word, pluralise, show, show_briefly
from blackbox_learn.core.traces import Trace
from blackbox_learn.errors import NondeterminismError, RuleBrokenError

_NUMBERED = r"[\w.:-]*\d[\w.:-]*"
_LINES_SHOWN, _REPLIES_LISTED, _CHARACTERS_SHOWN = 20, 20, 120
_OTHER_KINDS = (
    "If the system is meant to vary, learn it with --kind nondeterministic or --kind stochastic, "
    "and add --resume to use the answers so far."
)
_WARMING = "\nOr else: a server that was still starting. Set `ready` to what shows that it is up."
_SURVIVING = (
    "state that survives the reset, such as a file, a database or a global variable. Make the "
    "reset restore it, for example by keeping files in {tmp} or by restarting the server."
)


def variation(usual: Trace, other: Trace, count: int = 0, trials: int = 0) -> NondeterminismError:
    """The last output of `other` came `count` times in so many trials, where that is known."""
    finding = (
        f"The system is nondeterministic: it gave two answers to {show_briefly(usual.inputs)}."
    )
    if count:
        finding += (
            f" {_step(other)} gave another reply than {_reply(usual)}, such as {_reply(other)}, in "
            f"{count:,} of {trials:,} tries ({count / trials:.1%})."
        )
    runs = _runs(**{"One run": usual, "Another run": other})
    cause = _cause(usual, other, lasting=False)
    return NondeterminismError(f"{finding}\n\n{runs}\n\nLikely cause: {cause}", (usual, other))


def lasting_change(earlier: Trace, later: Trace) -> NondeterminismError:
    finding = (
        f"The system is nondeterministic: it gave two answers to {show_briefly(later.inputs)}."
    )
    runs, cause = _runs(Earlier=earlier, Later=later), _cause(earlier, later, lasting=True)
    return NondeterminismError(f"{finding}\n\n{runs}\n\nLikely cause: {cause}", (earlier, later))


def too_grave_for_noise(
    losing: Trace, winning: Trace, rules: Sequence[Any]
) -> NondeterminismError | None:
    """The error for a reply that lost its vote, if it broke a rule or ended the run."""
    if not rules and not losing.ends_gravely:
        return None
    runs = _runs(**{"That run": losing, "Other runs": winning})
    if rules:
        from blackbox_learn.rules.traces import rule_breaking

        if rule := rule_breaking(rules, losing, len(losing.inputs)):
            return RuleBrokenError(
                f"FAILS: {show(str(rule))}\nThe system broke this rule with {_reply(losing)}, "
                f"though not in every run of the same inputs.\n\n{runs}\n\n{_OTHER_KINDS}",
                (losing, winning),
            )
    if not losing.ends_gravely:
        return None
    return NondeterminismError(
        f"The system is nondeterministic: {_step(losing)} gave {_reply(losing)} in one run, "
        f"and not in the others. A crash, an exit or a hang-up is never taken for noise.\n\n{runs}"
        f"\n\nLikely cause: a crash or a race in the system. {_OTHER_KINDS}",
        (losing, winning),
    )


def outvoted(losers: Sequence[Trace]) -> tuple[str, ...]:
    """A summary, and a line for each reply that lost. Each is the last of its run."""
    if not losers:
        return ()
    summary = f"Noise: {len(losers):,} of the system's replies did not repeat, and were outvoted:"
    return summary, *(f"  {line}" for line in tallied(losers))


def tallied(traces: Sequence[Trace]) -> list[str]:
    """The commonest last steps of these runs."""
    counts = Counter((_step(trace), _reply(trace)) for trace in traces)
    lines = [
        f"{step} -> {reply} ({pluralise(count, 'time')})"
        for (step, reply), count in counts.most_common(_REPLIES_LISTED)
    ]
    if len(counts) > len(lines):
        lines.append(f"and {len(counts) - len(lines):,} other replies, which are in the journal")
    return lines


def is_cut_from(short: Trace, whole: Trace, position: int) -> bool:
    """Whether the first reply at the position may be the second one, read before it was over."""
    part, reply = short.outputs[position], whole.outputs[position]
    return part == SILENT or (type(part) is type(reply) is str and reply.startswith(part))


def _step(trace: Trace) -> str:
    return show(trace.inputs[-1]) if trace.inputs else "(start)"


def _reply(trace: Trace) -> str:
    text = show(trace.outputs[-1])
    return text[:_CHARACTERS_SHOWN] + "..." * (len(text) > _CHARACTERS_SHOWN)


def _runs(**traces: Trace) -> str:
    parts = []
    for title, trace in traces.items():
        lines = str(trace).split("\n")
        if (left_out := len(lines) - _LINES_SHOWN) > 1:
            lines[:left_out] = [f"... ({left_out:,} earlier steps)"]
        parts.append("\n".join([f"{title}:", *lines]))
    return "\n\n".join(parts)


def rule_for(first: Symbol, second: Symbol, inputs: Word) -> str:
    """An output rule that hides the number or id in which two replies to `inputs` differ."""
    if not (isinstance(first, str) and isinstance(second, str)):
        return ""
    # The word before the difference keeps the rule from touching other numbers, such as a status.
    context = re.search(r"[^\W\d]+\W{0,3}[ =](?=\S*$)", _common_start(first, second))
    anchored = [f"(?<={re.escape(context[0])}){_NUMBERED}"] if context else []
    for pattern in (*anchored, r"\d+", _NUMBERED):
        if re.sub(pattern, "N", first) == re.sub(pattern, "N", second):
            quoted = json.dumps(pattern) if re.search(r"['\n]", pattern) else f"'{pattern}'"
            only = f"\ninputs = {json.dumps([str(inputs[-1])])}" if inputs else ""
            return f'[[outputs]]\nmatch = {quoted}\nreplace = "N"{only}'
    return ""


def _cause(one: Trace, other: Trace, lasting: bool) -> str:
    first, second = one.outputs[-1], other.outputs[-1]
    if field := varying_field(first, second):
        return f"{field}\nOr else: {_SURVIVING}"
    rule = rule_for(first, second, one.inputs)
    if not rule and (is_cut_from(one, other, -1) or is_cut_from(other, one, -1)):
        return (
            "a reply that sometimes comes late. Say where a reply ends (a prompt or an end "
            f"pattern), or raise `quiet` in the adapter file.\nOr else: {_SURVIVING}"
            + (_WARMING if lasting else f"\n{_OTHER_KINDS}")
        )
    if rule or (type(first) is type(second) and type(first) in (int, float) and not lasting):
        fix = f"Hide it with a rule:\n\n{rule}\n" if rule else "Leave it out of the output."
        cause = f"a timestamp, a counter or an id in the reply. {fix}\nOr else: {_SURVIVING}"
        return cause + (_WARMING if lasting else f"\n{_OTHER_KINDS}")
    if lasting:
        return _SURVIVING + _WARMING
    return (
        "randomness or a race in the system. Seed it, or give both replies one name with an "
        f"output rule. {_OTHER_KINDS}\nOr else: {_SURVIVING}{_WARMING}"
    )


def _common_start(first: str, second: str) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return first[: len(list(pairs))]
