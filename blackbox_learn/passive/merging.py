"""RPNI and EDSM: one red-blue merge loop, and two ways to choose its next step.

Oncina and García, *Inferring regular languages in polynomial updated time*, 1992. Lang,
Pearlmutter and Price, *Results of the Abbadingo One DFA learning competition and a new
evidence-driven state merging algorithm*, 1998.

Invariant: the automaton agrees with every example. Red nodes are its states so far. A node that
follows a red one and is not red is blue, and is the root of a tree.

Departures: a merge is tried in place and undone. Merging only adds constraints, so a pair that
failed is never tried again. A node's weight is the number of recorded outputs below it. Among blue
nodes of one depth RPNI takes the heaviest, not the first in the alphabet, as a wrong merge is then
likelier to be noticed. EDSM goes from heavy to light and stops at a blue node that is too light to
beat the best merge so far, so such a node becomes red only in its turn.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from blackbox_learn.passive.prefix_tree import Node
from blackbox_learn.traces import Letters

# The transitions and outputs that a merge added, as (node, key).
Additions = list[tuple[int, int]]


@dataclass(slots=True, eq=False)
class Blue:
    node: int
    parent: int
    word: Letters
    # The evidence for each red node that could take it after so many merges and reds.
    options: dict[int, int] = field(default_factory=dict)
    merges_seen: int = 0
    reds_seen: int = 0


class Fringe:
    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        self.weights = weights = [0] * len(nodes)
        for number in reversed(range(len(nodes))):
            for entry in nodes[number].values():
                weights[number] += weights[entry] if entry > 0 else 1
        self.reds: list[int] = []
        self.blues: dict[int, Blue] = {}
        self._access: dict[int, Letters] = {}
        self._merges = 0
        self._make_red(0, ())

    def evidence(self, red: int, blue: Blue) -> int | None:
        """How many outputs a merge would match, or None if two would clash. Changes nothing."""
        nodes = self.nodes
        parent, letter = nodes[blue.parent], blue.word[-1]
        added: Additions = []
        parent[letter] = red
        matched = self._fold([(red, blue.node)], added)
        parent[letter] = blue.node
        for node, key in added:
            del nodes[node][key]
        return matched

    def options(self, blue: Blue) -> dict[int, int]:
        """The evidence for each red node that can take the blue one."""
        untried = self.reds[blue.reds_seen :]
        if blue.merges_seen != self._merges:
            untried, blue.options = [*blue.options, *untried], {}
        blue.merges_seen, blue.reds_seen = self._merges, len(self.reds)
        for red in untried:
            if (matched := self.evidence(red, blue)) is not None:
                blue.options[red] = matched
        return blue.options

    def merge(self, red: int, blue: Blue) -> int:
        """Make the merge, and return how many nodes it folded away."""
        self.nodes[blue.parent][blue.word[-1]] = red
        del self.blues[blue.node]
        pairs = [(red, blue.node)]
        added: Additions = []
        self._fold(pairs, added)
        weights = self.weights
        for kept, folded in pairs:
            weights[kept] += weights[folded]
        for node, key in added:
            if key >= 0 and node in self._access:
                self._make_blue(node, key)
        self._merges += 1
        return len(pairs)

    def promote(self, blue: Blue) -> None:
        del self.blues[blue.node]
        self._make_red(blue.node, blue.word)

    def _fold(self, pairs: list[tuple[int, int]], added: Additions) -> int | None:
        # Breadth-first, because short words are the likeliest to be labelled and so to clash.
        nodes, matched = self.nodes, 0
        for kept, folded in pairs:
            node = nodes[kept]
            for key, theirs in nodes[folded].items():
                if key not in node:
                    node[key] = theirs
                    added.append((kept, key))
                elif key >= 0:
                    pairs.append((node[key], theirs))
                elif node[key] == theirs:
                    matched += 1
                else:
                    return None
        return matched

    def _make_red(self, node: int, word: Letters) -> None:
        self.reds.append(node)
        self._access[node] = word
        for key in self.nodes[node]:
            if key >= 0:
                self._make_blue(node, key)

    def _make_blue(self, parent: int, letter: int) -> None:
        node = self.nodes[parent][letter]
        self.blues[node] = Blue(node, parent, (*self._access[parent], letter))


# The blue node to deal with next, and the red one to merge it into, or None to make it red.
Choice = tuple[Blue, int | None]
Strategy = Callable[[Fringe], Choice]


def rpni(fringe: Fringe) -> Choice:
    """The heaviest of the shallowest blue nodes, and the first red one that can take it."""
    weights = fringe.weights
    blue = min(fringe.blues.values(), key=lambda b: (len(b.word), -weights[b.node], b.word))
    return blue, next((red for red in fringe.reds if fringe.evidence(red, blue) is not None), None)


def edsm(fringe: Fringe) -> Choice:
    """A blue node that no red one can take, or else the merge that matches the most outputs."""
    weights = fringe.weights
    blues = sorted(fringe.blues.values(), key=lambda b: (-weights[b.node], len(b.word), b.word))
    best: Choice = blues[0], None
    most = -1
    for blue in blues:
        if weights[blue.node] <= most:
            break
        evidence = fringe.options(blue)
        if not evidence:
            return blue, None
        red = max(evidence, key=evidence.__getitem__)
        if evidence[red] > most:
            best, most = (blue, red), evidence[red]
    return best


def merge_all(
    nodes: list[Node], choose: Strategy, report: Callable[[int, float], None]
) -> list[int]:
    """Merge the prefix tree in place, and return the nodes that are left as states."""
    fringe = Fringe(nodes)
    settled = 1
    while fringe.blues:
        blue, red = choose(fringe)
        if red is None:
            fringe.promote(blue)
            settled += 1
        else:
            settled += fringe.merge(red, blue)
        report(len(fringe.reds), settled / len(nodes))
    return fringe.reds
