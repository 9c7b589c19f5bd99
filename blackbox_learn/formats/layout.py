"""Lays a drawing out with the Graphviz that pygraphviz bundles.

Graphviz runs in a child process. It cannot be interrupted, its time is hard to foresee, it
prints its warnings, and a crash in it must not take a freshly learned model along.
"""

import subprocess
import sys
from collections.abc import Iterable
from html import escape
from typing import Final, Literal

from blackbox_learn.errors import FileError, LimitError
from blackbox_learn.formats.drawing import COLOURS, OTHERWISE, Drawing, Edge, Line, Mark, Node
from blackbox_learn.formats.sketch import sketch, table
from blackbox_learn.models import Model

MAX_DRAWN_EDGES: Final = 2_000
LAYOUT_SECONDS: Final = 20.0
# The page's style sheet finds replies and remarks by these colours.
_TEXT, _REPLY, _REMARK = "#1a1f29", "#0b6e5f", "#5b6472"

_CHILD = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""

Format = Literal["svg", "png"]


def picture(model: Model, format: Format, fold: bool, hide_sinks: bool, overview: bool) -> bytes:
    """The model's picture, or its table where it is too large to lay out."""
    try:
        return render(sketch(model, fold=fold, hide_sinks=hide_sinks, overview=overview), format)
    except LimitError as error:
        return render(table(model, str(error)), format)


def render(drawing: Drawing, format: Format, seconds: float | None = None) -> bytes:
    """Raises LimitError where the drawing is too large or its layout takes too long."""
    if len(drawing.edges) > MAX_DRAWN_EDGES:
        raise LimitError(f"A picture holds at most {MAX_DRAWN_EDGES:,} arrows.")
    seconds = seconds or LAYOUT_SECONDS
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _CHILD, format],
            input=_source(drawing, format).encode(),
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"The picture could not be laid out in {seconds:g} s.") from None
    if done.returncode < 0:
        raise LimitError("Graphviz could not lay the picture out.")
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise FileError(f"Cannot draw the picture: {last_words}. Reinstall pygraphviz.")
    return done.stdout


def _source(drawing: Drawing, format: Format) -> str:
    font = f'fontname="Helvetica", fontcolor="{_TEXT}"'
    # The size bounds a bitmap's memory: a larger picture is scaled down to fit.
    bitmap = ', dpi=120, size="50,50"' if format == "png" else ""
    lines = [
        "digraph model {",
        f"graph [{font}, fontsize=11, rankdir=LR, nodesep=0.2, ranksep=0.22, pad=0.2{bitmap}]",
        f'node [{font}, fontsize=11, shape=box, style="rounded,filled", margin="0.1,0.05", '
        "width=0.45, height=0.34]",
        f"edge [{font}, fontsize=11, arrowsize=0.7]",
    ]
    remarks = [_font(note, _REMARK) for note in drawing.notes]
    if drawing.otherwise:
        remarks.append(f"<b>{OTHERWISE}</b>")
        remarks += map(_line, drawing.otherwise)
    if remarks:
        lines.append(f"graph [labelloc=b, labeljust=l, label=<{_flush_left(remarks)}>]")
    for position, node in enumerate(drawing.nodes):
        lines.append(f"n{position} [id=n{position}, {_node(node)}]")
        if node.initial:
            greeting = _font(drawing.greeting, _REPLY) if drawing.greeting else " "
            lines += [
                f'start{position} [class=start, shape=point, width=0.1, color="{_REMARK}"]',
                f'start{position} -> n{position} [class=plain, color="{_REMARK}", weight=20, '
                f"label=<{greeting}>]",
            ]
    for position, edge in enumerate(drawing.edges):
        lines.append(f"n{edge.source} -> n{edge.target} [id=e{position}, {_edge(edge)}]")
    return "\n".join([*lines, "}"])


def _node(node: Node) -> str:
    stroke, fill = COLOURS[node.mark]
    label = f"<b>{_text(node.title)}</b>"
    if node.lines:
        label = _flush_left([label, *map(_line, node.lines)])
    return (
        f'class={node.mark}, color="{stroke}", fillcolor="{fill}", label=<{label}>, '
        f"peripheries={1 + node.accepting}, penwidth={1 if node.mark is Mark.PLAIN else 1.8}"
    )


def _edge(edge: Edge) -> str:
    first, *others = edge.lines or [Line(" ")]
    if first.reply and not others:
        label = f"{_text(first.inputs)}<br/>{_font(f'/ {first.reply}', _REPLY)}"
    else:
        label = _flush_left(map(_line, [first, *others]))
    # A heavy edge is kept short and straight, which makes the main path the picture's spine.
    weight = 20 if edge.mark is Mark.MAIN and edge.source < edge.target else 1
    return (
        f'class={edge.mark}, color="{COLOURS[edge.mark][0]}", label=<{label}>, weight={weight}, '
        f"penwidth={1 if edge.mark is Mark.PLAIN else 2.4}, "
        f"style={'dashed' if edge.mark is Mark.REMOVED else 'solid'}"
    )


def _line(line: Line) -> str:
    reply = _font(f" / {line.reply}", _REPLY) if line.reply else ""
    return _text(line.inputs) + reply + (_font(f" {line.leads}", _REMARK) if line.leads else "")


def _flush_left(lines: Iterable[str]) -> str:
    return "".join(f'{line}<br align="left"/>' for line in lines)


def _font(text: str, colour: str) -> str:
    return f'<font color="{colour}">{_text(text)}</font>'


def _text(text: str) -> str:
    """Text that Graphviz takes neither for markup nor for one of its backslash escapes."""
    return escape(text.replace("\\", "\\\\"), quote=False).replace("]", "&#93;") or " "
