"""L* (Angluin 1987) with the counterexample analysis of Rivest and Schapire (1993).

Invariant: the rows of the states all differ, so the table is always consistent. A counterexample
adds one column. The kinds differ only in the first columns: the empty word where states have
outputs, and each input for a Mealy machine.
"""

from blackbox_learn.learners.base import MachineLearner
from blackbox_learn.models import Machine, Model
from blackbox_learn.oracles.membership import MembershipOracle
from blackbox_learn.traces import Letters
from blackbox_learn.tree import ROOT


class LStar(MachineLearner):
    def __init__(self, oracle: MembershipOracle, kind: type[Model]) -> None:
        super().__init__(oracle, kind)
        self.columns: list[Letters] = [()] if kind.state_outputs else [(a,) for a in self.letters]
        self._rows: dict[int, tuple[int, ...]] = {}

    def hypothesis(self) -> Machine:
        if not self.nodes:
            self.add_state(self.oracle.ask(()))
        states = {self._row(node): state for state, node in enumerate(self.nodes)}
        for state, node in enumerate(self.nodes):
            children = [self.tree.grow((letter,), node)[-1] for letter in self.letters]
            self.oracle.prefetch(
                self.tree.word(child) + column
                for child in children
                for column in self._lacking(child)
            )
            for letter, child in enumerate(children):
                row = self._row(child)
                if row not in states:
                    states[row] = self.add_state(child)
                self.connect(state, letter, states[row])
        return self.machine(self.next)

    def refine(self, counterexample: Letters) -> None:
        _, _, suffix = self.wrong_transition(counterexample)
        self.columns.append(suffix)

    def _lacking(self, node: int) -> list[Letters]:
        return self.columns[len(self._rows.get(node, ())) :]

    def _row(self, node: int = ROOT) -> tuple[int, ...]:
        cells = [self.oracle.output(column, node) for column in self._lacking(node)]
        row = self._rows[node] = (*self._rows.get(node, ()), *cells)
        return row
