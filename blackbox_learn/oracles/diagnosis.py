"""Words a contradiction for the user: both runs, the likely cause, and the fix."""

import json
import re
from itertools import takewhile

from blackbox_learn.errors import NondeterminismError
from blackbox_learn.traces import SILENT, Symbol, Trace, show, show_word

_LONGEST_REPLY_SHOWN = 300


def nondeterminism(first: Trace, second: Trace, lasting: bool) -> NondeterminismError:
    """`lasting` says that the system gave the first answer for a while, and then the second."""
    parts = [f"The system is nondeterministic: it gave two answers to {show_word(first.inputs)}."]
    titles = ("Earlier", "Later") if lasting else ("One run", "Another run")
    for title, trace in zip(titles, (first, second), strict=True):
        raw = f"\nraw reply: {trace.raw[-1][:_LONGEST_REPLY_SHOWN]!r}" if trace.raw else ""
        parts.append(f"{title}:\n{trace}{raw}")
    parts.append(f"Likely cause: {_cause(first.outputs[-1], second.outputs[-1], lasting)}")
    return NondeterminismError("\n\n".join(parts), (first, second))


def rule_for(first: Symbol, second: Symbol) -> str:
    """An output rule that gives one name to two replies which differ in a number or an id."""
    if not (isinstance(first, str) and isinstance(second, str)):
        return ""
    before = re.sub(r"[\w.:-]*\d[\w.:-]*$|\w+$", "", _common_start(first, second))
    rests = [text[len(before) :] for text in (first, second)]
    after = re.sub(r"^[\w.:-]+", "", _common_start(*(rest[::-1] for rest in rests))[::-1])
    if not all(re.search(r"\d", rest.removesuffix(after)) for rest in rests):
        return ""
    if before or after:
        fixed = (re.sub(r"\d+", r"\\d+", re.escape(text)) for text in (before, after))
        pattern = "^{}(?s:.*){}$".format(*fixed)
    else:
        pattern = r"^[\w.:-]*\d[\w.:-]*$"
    name = " ".join(re.findall(r"[^\W\d]+", before + " " + after)[:3]) or "number"
    return f"[[outputs]]\nmatch = {json.dumps(pattern)}\nname = {json.dumps(name)}"


def _cause(first: Symbol, second: Symbol, lasting: bool) -> str:
    answers = show(first), show(second)
    cut_off = _common_start(*answers) in answers and not rule_for(first, second)
    if not lasting and (SILENT in answers or cut_off):
        return (
            "a reply that sometimes comes late. Say where a reply ends (a prompt or an end "
            "pattern), or raise `quiet` in the adapter file."
        )
    surviving = (
        "state that survives the reset, such as a file, a database or a global variable. Make the "
        "reset restore it, for example by keeping files in {tmp} or by restarting the server."
    )
    if all(re.search(r"\d", answer) for answer in answers) and (
        len({re.sub(r"[\da-f]*\d[\da-f]*", "0", answer) for answer in answers}) == 1
    ):
        rule = rule_for(first, second)
        fix = f"Give such replies one name:\n\n{rule}\n" if rule else "Leave it out of the output."
        return f"a timestamp, a counter or an id in the reply. {fix}\nOr else: {surviving}"
    if lasting:
        return surviving
    return (
        "randomness or a race in the system. Seed it, or give both replies one name with an "
        f"output rule.\nOr else: {surviving}"
    )


def _common_start(first: str, second: str) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return first[: len(list(pairs))]
