"""The experiments of the NL* paper (Bollig et al. 2008), and what the default NL* saves.

python -m benchmarks.nlstar                 Tables 4 and 5, and Figures 5 to 7 as one picture
python -m benchmarks.nlstar savings         membership queries, the paper's NL* over the default
python -m benchmarks.nlstar defaults        how often a run with no teacher ends exact
python -m benchmarks.nlstar --regexes FILE  any of these on the expressions in a file
"""

import argparse
import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random
from statistics import geometric_mean, mean
from typing import NamedTuple

import blackbox_learn as bl
from benchmarks.expressions import stratified_languages
from blackbox_learn.adapters.base import AdapterSystem
from blackbox_learn.adapters.transports.python.objects import as_adapter
from blackbox_learn.core.symbols import Word
from blackbox_learn.learning.deterministic import learners
from blackbox_learn.learning.deterministic.learners.table import ObservationTable
from blackbox_learn.learning.deterministic.membership import MembershipOracle
from blackbox_learn.models import DFA, NFA, Model
from blackbox_learn.models.graph import explore, shortest_word

NAMES = {"nlstar-paper": "NL*", "lstar-classic": "L*", "lstar-col": "L*col"}
# Won, lost and tied, in percent, from Tables 4 (two letters) and 5 (three).
PUBLISHED = {
    ("lstar-classic", "states"): {2: (95.78, 0, 4.22), 3: (95.91, 0, 4.09)},
    ("lstar-classic", "membership"): {2: (77.04, 22.01, 0.95), 3: (81.92, 16.95, 1.13)},
    ("lstar-classic", "equivalence"): {2: (89.64, 2.24, 8.12), 3: (90.16, 2.20, 7.64)},
    ("lstar-col", "states"): {2: (95.78, 0, 4.22), 3: (95.91, 0, 4.09)},
    ("lstar-col", "membership"): {2: (88.85, 7.87, 3.28), 3: (89.71, 7.08, 3.21)},
    ("lstar-col", "equivalence"): {2: (65.10, 13.32, 21.58), 3: (64.34, 14.06, 21.60)},
}


class Counts(NamedTuple):
    states: int
    # Distinct words asked. `cells` is the other way to count them: the size of the last table.
    membership: int
    equivalence: int
    cells: int


def textbook_run(algorithm: str, target: DFA) -> tuple[Counts, ObservationTable, list[Word]]:
    """A learner and a teacher alone. `learn` would save queries by reusing earlier answers."""
    kind = NFA if algorithm.startswith("nlstar") else DFA
    system = as_adapter(target.accepts, kind)
    _, make_learner = learners.choose(algorithm, kind, final_output_only=True)
    learner = make_learner(
        MembershipOracle(AdapterSystem(system), target.inputs, acceptor=True), kind
    )
    given = []
    while (word := target.differing_word(learner.hypothesis())) is not None:
        learner.refine(target.inputs.encode(word))
        given.append(word)
    table = learner.table
    # The paper counts the empty residual as a state.
    states = len(table.primes() if kind is NFA else learner.access)
    cells = (len(table.upper) + len(table.lower)) * len(table.columns)
    return Counts(states, system.resets, len(given) + 1, cells), table, given


def tables(targets: list[DFA], picture: Path) -> None:
    for letters in sorted({len(target.inputs) for target in targets}):
        chosen = [target for target in targets if len(target.inputs) == letters]
        runs = {name: [textbook_run(name, target)[0] for target in chosen] for name in NAMES}
        print(f"\n{letters} letters, {len(chosen)} languages: won/lost/tied, in percent")
        print(f"{'NL* against':28}{'here':12}paper")
        for rival in list(NAMES)[1:]:
            for count in Counts._fields:
                pairs = zip(runs["nlstar-paper"], runs[rival], strict=True)
                leads = [getattr(theirs, count) - getattr(ours, count) for ours, theirs in pairs]
                outcomes = [(lead > 0, lead < 0, lead == 0) for lead in leads]
                here = [100 * mean(column) for column in zip(*outcomes, strict=True)]
                paper = PUBLISHED.get((rival, count), {}).get(letters, ())
                ours, theirs = ("/".join(f"{x:.0f}" for x in row) for row in (here, paper))
                print(f"{NAMES[rival] + ', ' + count:28}{ours:12}{theirs}", flush=True)
    plot(chosen, runs, picture)
    print(f"\nThe plots for {letters} letters are in {picture}.")


def plot(targets: list[DFA], runs: dict[str, list[Counts]], picture: Path) -> None:
    from matplotlib.figure import Figure

    titles = {
        "states": "States",
        "membership": "Membership queries",
        "equivalence": "Equivalence queries",
    }
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    for axes, (count, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        for (name, counts), style in zip(runs.items(), ("o-", "s--", "^:"), strict=True):
            bands = defaultdict(list)
            for target, run in zip(targets, counts, strict=True):
                bands[(len(target.states) - 1) // 20 * 20 + 10].append(getattr(run, count))
            sizes = sorted(bands)
            axes.plot(sizes, [mean(bands[size]) for size in sizes], style, label=NAMES[name])
        axes.set(title=f"{title} (mean)", xlabel="States of the minimal DFA", ylim=0)
        axes.legend()
    figure.savefig(picture, dpi=80)


def long_counterexamples(target: DFA, random: Random) -> Callable[[Model], Word | None]:
    """A teacher whose words have 30 to 60 letters, unless no such word is a counterexample."""
    letters = range(len(target.inputs))

    def teacher(hypothesis: Model) -> Word | None:
        dfa = hypothesis.minimise()
        walk = explore([(0, 0)], lambda at: zip(target.next[at[0]], dfa.next[at[1]], strict=True))
        pairs, moves = zip(*walk, strict=True)
        # For each length, the pairs from which a word of that length shows a difference.
        able = [{n for n, (p, q) in enumerate(pairs) if target.label(p) != dfa.label(q)}]
        for _ in range(60):
            able.append({n for n, row in enumerate(moves) if not able[-1].isdisjoint(row)})
        lengths = [length for length in range(30, 61) if 0 in able[length]]
        if not lengths:
            return target.differing_word(dfa)
        word, pair = [], 0
        for left in reversed(range(random.choice(lengths))):
            word.append(random.choice([a for a in letters if moves[pair][a] in able[left]]))
            pair = moves[pair][word[-1]]
        return target.inputs.decode(word)

    return teacher


def savings(targets: list[DFA], seed: int) -> None:
    teachers = {
        "shortest": lambda target: target.differing_word,
        "30 to 60 letters": lambda target: long_counterexamples(target, Random(seed)),
    }
    print(f"Membership queries on {len(targets)} languages, geometric means")
    for lengths, teacher_for in teachers.items():
        queries = defaultdict(list)
        for target in targets:
            for name in "nlstar-paper", "nlstar":
                # With a limit on states, `learn` spends no queries on looking for endless growth.
                options = {"equivalence": teacher_for(target), "max_states": 10_000}
                result = bl.learn(target.accepts, target.inputs, "nfa", name, **options)
                assert result.model == bl.canonical_rfsa(target)
                queries[name].append(result.resets)
        paper, default = map(geometric_mean, queries.values())
        print(
            f"{lengths:18} paper {paper:,.0f}, default {default:,.0f}: {paper / default:.2f} times",
            flush=True,
        )


def accepted_words(target: DFA, number: int, random: Random) -> list[str]:
    """Random walks that avoid the dead end, and stop at an accepting state one time in five.

    Where too few get there by chance, further ones head for it after their twentieth letter.
    """
    dead, words = target.sinks - target.accepting, set()

    @cache
    def away(state: int) -> int:
        return len(shortest_word(target.next, state, target.accepting.__contains__))

    for attempt in range(200 * number):
        state, word = 0, ""
        while len(word) < 60 and len(words) < number:
            live = [letter for letter, to in enumerate(target.next[state]) if to not in dead]
            if state in target.accepting and (not live or random.random() < 0.2):
                words.add(word)
                break
            if attempt >= 100 * number and len(word) >= 20 and state not in target.accepting:
                live = [a for a in live if away(target.next[state][a]) < away(state)]
            letter = random.choice(live)
            state, word = target.next[state][letter], word + target.inputs[letter]
    return sorted(words)


def defaults(targets: list[DFA], seed: int, effort: float, taught: bool, examples: int) -> None:
    """Each language has a seed of its own: `seed` to `seed` + 4 in turn."""
    runs, started = [], time.process_time()
    for number, target in enumerate(targets):
        result = bl.learn(
            target.accepts,
            target.inputs,
            "nfa",
            seed=seed + number % 5,
            effort=effort,
            equivalence=target.differing_word if taught else None,
            hints=accepted_words(target, examples, Random(number)),
        )
        exact = result.model.equivalent(target)
        runs.append((len(target.inputs), exact, result.partial, result.resets))
        print(number, *map(int, runs[-1]), len(target.states), file=sys.stderr, flush=True)
    for letters in (*sorted({run[0] for run in runs}), "all"):
        _, exact, partial, resets = zip(*(r for r in runs if letters in (r[0], "all")), strict=True)
        print(
            f"{letters} letters: {sum(exact)} of {len(exact)} exact, {sum(partial)} partial; "
            f"queries {geometric_mean(resets):,.0f} (geometric mean), {mean(resets):,.0f} (mean)"
        )
    print(f"{(time.process_time() - started) / len(runs):.1f} s of CPU each")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", nargs="?", choices=["tables", "savings", "defaults"])
    parser.add_argument("--each", type=int, default=3, help="languages for each ten DFA sizes")
    parser.add_argument("--regexes", type=Path, help="a JSON file of expressions to use instead")
    parser.add_argument("--every", type=int, default=1, help="take only every nth language")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--teacher", action="store_true", help="defaults, with an exact teacher")
    parser.add_argument("--examples", type=int, default=0, help="accepted words given as hints")
    parser.add_argument("--picture", type=Path, default=Path("nlstar.png"))
    options = parser.parse_args()
    if options.regexes:
        cases = json.loads(options.regexes.read_text(encoding="utf-8"))["regexes"]
        targets = [bl.from_regex(case["regex"], case["alphabet"]).minimise() for case in cases]
    else:
        groups = (stratified_languages(options.seed, x, options.each) for x in ("ab", "abc"))
        targets = [language.dfa for group in groups for language in group]
    targets = targets[:: options.every]
    if options.part == "savings":
        savings(targets, options.seed)
    elif options.part == "defaults":
        defaults(targets, options.seed, options.effort, options.teacher, options.examples)
    else:
        tables(targets, options.picture)


if __name__ == "__main__":
    main()
