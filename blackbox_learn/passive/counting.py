"""State merging on a prefix tree that counts its runs, for the algorithms that weigh evidence.

A run is a sequence of keys. A key that is not negative leads to a child. A negative one is only
counted, as the end of a run or a word's label is.

The tree is built as far as it is looked at. The rest of a run waits at a node until that node is
settled, or is merged into a state, from where the run walks on through the states. So most steps
cost one count, and never become a node.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import add

from blackbox_learn.core.symbols import UNKNOWN, Codebook, Letters, Symbol
from blackbox_learn.passive.red_blue import Blue, MergeLoop, Rank
from blackbox_learn.passive.samples import Example, distinct_symbols, natural

Counts = dict[int, int]
# The keys that are left of a run, and how many runs are like it.
Rest = tuple[Iterator[int], int]


class ReplyKeys:
    """Keys for examples that have outputs. A key holds a *slot* and an output's code.

    Slot 0 is a node's own label, and slot `a + 1` the reply to letter `a`. If `branching`, a letter
    and its reply are one key, which leads to a child. Otherwise the letter alone leads there.
    """

    def __init__(self, examples: Sequence[Example], state_outputs: bool, branching: bool) -> None:
        self.branching = branching
        self._state_outputs = state_outputs
        self.outputs = Codebook()
        seen = distinct_symbols([example.outputs for example in examples])
        self.outputs.codes(sorted((s for s in seen if s is not UNKNOWN), key=natural))
        self.width = len(self.outputs.symbols)

    def slot(self, key: int) -> int:
        return (~key if key < 0 else key) // self.width

    def code(self, key: int) -> int:
        return (~key if key < 0 else key) % self.width

    def output(self, key: int) -> Symbol:
        return self.outputs.symbols[self.code(key)]

    def runs(self, examples: Sequence[Example]) -> Counter[Letters]:
        runs: Counter[Letters] = Counter()
        width, symbols = self.width, self.outputs.symbols
        letters = max(set().union(*(example.word for example in examples)), default=0) + 1
        slot = list(range(width, (letters + 1) * width, width)).__getitem__
        # A plain dictionary is far quicker, but takes 1 and True for the same key.
        plain = {symbol: code for code, symbol in enumerate(symbols)}
        code = plain.__getitem__ if len(plain) == width else self.outputs.code
        for example in examples:
            greeting, *outputs = example.all_outputs()
            steps: Iterator[int] = (
                map(add, map(slot, example.word), map(code, outputs))
                if self.branching
                else self._plain_steps(example.word, outputs)
            )
            run = tuple(steps) if greeting is UNKNOWN else (~code(greeting), *steps)
            runs[run] = runs.get(run, 0) + example.times
        return runs

    def _plain_steps(self, word: Letters, outputs: Sequence[Symbol]) -> Iterator[int]:
        code, width = self.outputs.code, self.width
        for letter, output in zip(word, outputs, strict=True):
            if output is UNKNOWN:
                yield letter
            elif self._state_outputs:
                yield from (letter, ~code(output))
            else:
                yield from (~((letter + 1) * width + code(output)), letter)


class CountedMerging(MergeLoop):
    """Takes the blue node with the most runs, and merges it where the evidence is strongest."""

    def __init__(self, runs: Mapping[Letters, int]) -> None:
        super().__init__([{}])
        self.counts: list[Counts] = [{}]
        # Sorted, so that the order of the samples cannot decide a tie.
        self._waiting: list[list[Rest]] = [[(iter(run), runs[run]) for run in sorted(runs)]]
        self._steps = 0

    @abstractmethod
    def evidence(self, red: int, blue: int) -> float | None:
        """How strongly the runs say that the two are one state. None if they say that it is not."""

    def candidates(self, blue: int) -> Sequence[int]:
        """The states that are worth weighing."""
        return self.reds

    def rank(self, blue: Blue) -> Rank:
        return -self.counts[blue.parent][blue.word[-1]], len(blue.word), blue.word

    def done(self) -> float:
        return self._steps / (self._steps + len(self.queue) or 1)

    def make_red(self, node: int, word: Letters) -> None:
        self.settled(node)
        super().make_red(node, word)

    def choose(self) -> tuple[Blue, Sequence[int]]:
        blue, most = self.queue[0], 0.0
        best: list[int] = []
        edges, letter = self.nodes[blue.parent], blue.word[-1]
        for red in self.candidates(blue.node):
            edges[letter] = red
            evidence = self.evidence(red, blue.node)
            if evidence is not None and (not best or evidence > most):
                best, most = [red], evidence
        edges[letter] = blue.node
        self._steps += 1
        return blue, best

    def settled(self, node: int) -> Counts:
        """The node's counts, once the runs that wait there have moved on to its children."""
        counts, waiting = self.counts[node], self._waiting
        if rests := waiting[node]:
            waiting[node], children = [], self.nodes[node]
            for rest in rests:
                for key in rest[0]:
                    counts[key] = counts.get(key, 0) + rest[1]
                    if key >= 0:
                        waiting[
                            children[key] if key in children else self._child(node, key)
                        ].append(rest)
                        break
        return counts

    def merge(self, red: int, blue: Blue) -> bool:
        nodes, counts, reds = self.nodes, self.counts, self.access
        nodes[blue.parent][blue.word[-1]] = red
        grown: set[tuple[int, int]] = set()
        pairs = [(red, blue.node)]
        for kept, folded in pairs:
            ours, children = counts[kept], nodes[kept]
            for key, count in counts[folded].items():
                ours[key] = ours.get(key, 0) + count
            for key, child in nodes[folded].items():
                if children.setdefault(key, child) != child:
                    pairs.append((children[key], child))
                if kept in reds and children[key] not in reds:
                    grown.add((kept, key))
        for kept, folded in pairs:
            if kept in reds:
                self._walk(kept, self._waiting[folded], grown)
            else:
                self._waiting[kept] += self._waiting[folded]
            self._waiting[folded] = []
        for parent, key in grown:
            self.enqueue(parent, key)
        return True

    def _walk(self, start: int, rests: list[Rest], grown: set[tuple[int, int]]) -> None:
        """Count the runs through the states, each up to its end or to a blue node."""
        nodes, counts, reds = self.nodes, self.counts, self.access
        for rest in rests:
            state, count = start, rest[1]
            for key in rest[0]:
                row = counts[state]
                try:
                    row[key] += count
                except KeyError:
                    row[key] = count
                    if key >= 0:
                        self._child(state, key)
                if key >= 0:
                    child = nodes[state][key]
                    if child not in reds:
                        self._waiting[child].append(rest)
                        grown.add((state, key))
                        break
                    state = child

    def _child(self, parent: int, key: int) -> int:
        child = self.nodes[parent][key] = len(self.nodes)
        self.nodes.append({})
        self.counts.append({})
        self._waiting.append([])
        return child
