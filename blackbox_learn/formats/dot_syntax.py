"""The DOT language, as https://graphviz.org/doc/info/lang.html defines it.

Graphviz's own parser prints its errors instead of returning them, forgets the order of edges, and
does not say whether a label was quoted or HTML. A reader of models needs all three.
"""

import re
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Final, NoReturn

from blackbox_learn.errors import FileError, LimitError

MAX_SUBGRAPH_DEPTH: Final = 50
MAX_EDGES: Final = 10_000_000

_GAP = r"(?:\s++|//[^\n]*+|\#[^\n]*+|/\*.*?\*/)*+"
_QUOTED = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_HTML = r"<(?:[^<>]++|<(?:[^<>]++|<[^<>]*+>)*+>)*+>"
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_BARE = rf"[{_LETTER}0-9.]++|-[0-9.]++"
_ID = rf"{_BARE}|{_QUOTED}(?:{_GAP}\+{_GAP}{_QUOTED})*+|{_HTML}"
# A whole list of attributes is one token, so a list that recurs is taken apart only once.
_LIST = rf'\[(?:[^\]\["<#/]++|{_QUOTED}|{_HTML}|//[^\n]*+|\#[^\n]*+|/\*.*?\*/)*+\]'
# What is no token swallows the rest of the text, so that no scan is ever repeated.
_TOKEN = re.compile(rf"{_GAP}({_ID}|->|{_LIST}|--|[{{}};,=:]|.++|\Z)", re.DOTALL)
_ATTRIBUTE = re.compile(rf"{_GAP}(?:({_ID}){_GAP}={_GAP}({_ID}){_GAP}[,;]?|\]\Z)", re.DOTALL)
_WHOLE_ID = re.compile(_ID, re.DOTALL)
_PIECE = re.compile(rf"{_GAP}\+?{_GAP}({_QUOTED})", re.DOTALL)
_ESCAPE = re.compile(r'\\(?:(")|\n)|(\\\\)')
_KEYWORDS = {"digraph", "edge", "graph", "node", "strict", "subgraph"}

Attributes = dict[str, str]


class Html(str):
    """A value that stood in angle brackets."""


@dataclass
class Graph:
    attributes: Attributes = field(default_factory=dict)
    nodes: dict[str, Attributes] = field(default_factory=dict)
    # Edges with the same attributes share one dictionary.
    edges: list[tuple[str, str, Attributes]] = field(default_factory=list)


def parse(text: str) -> Graph:
    return _Parser(text).whole()


def _value(token: str) -> str:
    if token[0] == "<":
        return Html(token[1:-1])
    if token[0] != '"':
        return token
    text = "".join(p[1:-1] for p in _PIECE.findall(token)) if "+" in token else token[1:-1]
    return _ESCAPE.sub(r"\1\2", text) if "\\" in text else text


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[str] = [*_TOKEN.findall(text), "", ""]
        self.at = 0
        self.graph = Graph()
        self.names: dict[str, str] = {}
        self.lists: dict[str, Attributes] = {}

    def whole(self) -> Graph:
        strict = self._takes("strict")
        if not self._takes("digraph"):
            self._fail("'digraph'")
        if self.tokens[self.at] != "{":
            self._identifier()
        self._block({}, {}, 0)
        if self.tokens[self.at]:
            self._fail("the end of the file, which holds one graph")
        if strict:
            merged: dict[tuple[str, str], Attributes] = {}
            for source, target, attributes in self.graph.edges:
                merged.setdefault((source, target), {}).update(attributes)
            self.graph.edges = [(*ends, attributes) for ends, attributes in merged.items()]
        return self.graph

    def _block(self, of_nodes: Attributes, of_edges: Attributes, depth: int) -> list[str]:
        """Read statements in braces, with these defaults, and give the nodes that they name."""
        if depth > MAX_SUBGRAPH_DEPTH:
            raise LimitError(f"Subgraphs are nested deeper than the limit of {MAX_SUBGRAPH_DEPTH}.")
        if not self._takes("{"):
            self._fail("'{'")
        tokens, edges, names, lists = self.tokens, self.graph.edges, self.names, self.lists
        named: dict[str, None] = {}
        while (token := tokens[self.at]) != "}":
            if token == ";":
                self.at += 1
            elif (
                # Nearly every statement is one edge between known nodes, with known attributes.
                tokens[self.at + 1] == "->"
                and not depth
                and not of_edges
                and token in names
                and tokens[self.at + 2] in names
                and tokens[self.at + 3] in lists
                and tokens[self.at + 4][:1] != "["
            ):
                edges.append((names[token], names[tokens[self.at + 2]], lists[tokens[self.at + 3]]))
                self.at += 5 if tokens[self.at + 4] == ";" else 4
            elif self._takes("node"):
                of_nodes = of_nodes | self._attributes()
            elif self._takes("edge"):
                of_edges = of_edges | self._attributes()
            elif self._takes("graph") or tokens[self.at + 1] == "=":
                setting = self._attributes() if token.lower() == "graph" else self._setting()
                self.graph.attributes.update({} if depth else setting)
            else:
                named.update(dict.fromkeys(self._chain(of_nodes, of_edges, depth)))
        self.at += 1
        return list(named)

    def _setting(self) -> Attributes:
        name = self._identifier()
        self.at += 1
        return {name: self._identifier()}

    def _chain(self, of_nodes: Attributes, of_edges: Attributes, depth: int) -> list[str]:
        ends = [self._end(of_nodes, of_edges, depth)]
        while self.tokens[self.at] == "->":
            self.at += 1
            ends.append(self._end(of_nodes, of_edges, depth))
        attributes = self._attributes()
        if len(ends) == 1:
            for name in ends[0]:
                self.graph.nodes[name].update(attributes)
        attributes = of_edges | attributes if of_edges else attributes
        for sources, targets in pairwise(ends):
            if len(self.graph.edges) + len(sources) * len(targets) > MAX_EDGES:
                raise LimitError(f"The graph has more than the limit of {MAX_EDGES:,} edges.")
            self.graph.edges += [(s, t, attributes) for s in sources for t in targets]
        return [name for end in ends for name in end]

    def _end(self, of_nodes: Attributes, of_edges: Attributes, depth: int) -> list[str]:
        if self.tokens[self.at] not in self.names:
            if self._takes("subgraph") and self.tokens[self.at] != "{":
                self._identifier()
            if self.tokens[self.at] == "{":
                return self._block(of_nodes, of_edges, depth + 1)
        listed = [self._node(of_nodes)]
        while self.tokens[self.at] == ",":
            self.at += 1
            listed.append(self._node(of_nodes))
        return listed

    def _node(self, defaults: Attributes) -> str:
        token = self.tokens[self.at]
        if token in self.names:
            self.at += 1
        else:
            self.names[token] = str(self._identifier())
            self.graph.nodes.setdefault(self.names[token], dict(defaults))
        while self.tokens[self.at] == ":":  # a port only says where an arrow touches the node
            self.at += 1
            self._identifier()
        return self.names[token]

    def _attributes(self) -> Attributes:
        found: Attributes = {}
        while (token := self.tokens[self.at])[:1] == "[":
            if token not in self.lists:
                self.lists[token] = self._list(token)
            found = found | self.lists[token] if found else self.lists[token]
            self.at += 1
        return found

    def _list(self, token: str) -> Attributes:
        attributes: Attributes = {}
        position = 1
        while (match := _ATTRIBUTE.match(token, position)) and match[1]:
            attributes[_value(match[1])] = _value(match[2])
            position = match.end()
        if not match:
            self._fail('attributes such as [name="value"], with every quote and bracket closed')
        return attributes

    def _identifier(self) -> str:
        token = self.tokens[self.at]
        if not _WHOLE_ID.fullmatch(token) or token.lower() in _KEYWORDS:
            self._fail("a name")
        self.at += 1
        return _value(token)

    def _takes(self, word: str) -> bool:
        taken = self.tokens[self.at].lower() == word
        self.at += taken
        return taken

    def _fail(self, expected: str) -> NoReturn:
        token = self.tokens[self.at]
        if not token:
            line = self.text.rstrip().count("\n") + 1
            raise FileError(f"line {line}: the graph is cut short. Restore the file.")
        place = next(islice(_TOKEN.finditer(self.text), self.at, None)).start(1)
        line, found = self.text.count("\n", 0, place) + 1, token.partition("\n")[0][:40]
        raise FileError(f"line {line}: expected {expected}, but found {found!r}. Mend the line.")
