"""Recorded examples: labelled words and traces, in the one form that the algorithms take."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any, Final, NamedTuple

from blackbox_learn.core.symbols import (
    UNKNOWN,
    Alphabet,
    Codebook,
    Letters,
    Symbol,
    Unknown,
    Word,
    same_symbol,
    show,
    show_word,
    symbol_key,
)
from blackbox_learn.core.traces import Trace
from blackbox_learn.errors import BlackboxError, FileError, UsageError
from blackbox_learn.models import DFA, DeterministicModel, Mealy, Model, Moore
from blackbox_learn.models.probabilistic import ProbabilisticAutomaton

Sample = tuple[Word, Symbol] | Trace

_YES = "1 + true t yes y accept accepted accepting positive pos valid"
_NO = "0 - false f no n reject rejected rejecting negative neg invalid"
_VERDICTS: Final = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
# As in 1.0 and 1.00e+00, which is how numerical libraries save a label.
_ZERO_FRACTION: Final = re.compile(r"\.0{1,20}(e\+0+)?$")


class Example(NamedTuple):
    """A distinct sample."""

    word: Letters
    # The last outputs: one for a labelled word, and all of them for a trace.
    outputs: Word
    times: int = 1
    # The position of the first sample that is like it.
    number: int = 0

    def all_outputs(self) -> Word:
        return (UNKNOWN,) * (len(self.word) + 1 - len(self.outputs)) + self.outputs


def verdict(label: Symbol) -> bool | None:
    """Whether the label says that a word is accepted. None if it says something else."""
    if type(label) is bool:
        return label
    return _VERDICTS.get(_ZERO_FRACTION.sub("", str(label).casefold()))


class Origin(NamedTuple):
    sample: Sample
    # The line of each step, or one for all.
    lines: Sequence[int]
    # How many runs the sample stands for.
    times: int
    # The name that the log gives to the run.
    case: Symbol


class SampleFile(list[Sample]):
    """The samples of a file. It knows their lines, so that a message can name them."""

    def __init__(self, path: str) -> None:
        self.path = path
        # By identity, since the list may be changed.
        self.origins: dict[int, Origin] = {}
        # What stood between the symbols of a word that was written as text.
        self.separator: str | None = None
        # What the user should know about the reading, such as the lines that did not fit.
        self.notes: list[str] = []
        self.skipped = 0

    def add(
        self, sample: Sample, lines: Sequence[int], times: int = 1, case: Symbol = None
    ) -> None:
        self.append(sample)
        self.origins[id(sample)] = Origin(sample, lines, times, case)

    def times(self) -> list[int]:
        """How many runs each sample stands for."""
        return [origin.times if (origin := self.origins.get(id(s))) else 1 for s in self]


class Examples:
    """Words, each with its last outputs: one for a labelled word, and all of them for a trace.

    A bare word is a run that happened, so its label is True. `events_only` says that they are
    expected, which settles that ('open', 'close') is no word and label. `unlabelled` lets
    every output be UNKNOWN.
    """

    def __init__(
        self, samples: Iterable[Any], events_only: bool = False, unlabelled: bool = False
    ) -> None:
        if isinstance(samples, str) or not isinstance(samples, Iterable):
            raise UsageError(
                f"{show(samples)} holds no samples. Pass (word, label) pairs or traces; "
                "read_samples(path) reads them from a file."
            )
        self._file = samples if isinstance(samples, SampleFile) else None
        self.words: list[Word] = []
        self.outputs: list[Word] = []
        listed = list(samples.items() if isinstance(samples, Mapping) else samples)
        if self._file is None and are_bare_words(listed, events_only):
            self.words, self.outputs = list(map(tuple, listed)), [(True,)] * len(listed)
            listed = []
        for sample in listed:
            if isinstance(sample, Trace):
                word, outputs = sample.inputs, tuple(sample.outputs)
            else:
                try:
                    word, label = iter(()) if type(sample) is str else sample
                    word = tuple(word)
                except (TypeError, ValueError):
                    raise UsageError(
                        f"Sample {len(self.words) + 1} is {sample!r:.80}. Give a (word, label) "
                        "pair, such as (('open', 'close'), True), or a Trace."
                    ) from None
                outputs = self._stepwise(word, label) if type(label) is list else (label,)
            self.words.append(tuple(word))
            self.outputs.append(outputs)
        if not unlabelled and all(o is UNKNOWN for o in chain.from_iterable(self.outputs)):
            raise self.error("There is no labelled word and no trace. Give at least one.")

    def _stepwise(self, word: Word, outputs: list[Symbol]) -> Word:
        if len(outputs) != len(word):
            raise UsageError(
                f"Sample {len(self.words) + 1} has {len(word)} inputs but {len(outputs)} outputs. "
                "A list must hold one output for each input; give a tuple for a single label."
            )
        return UNKNOWN, *outputs

    def has_traces(self) -> bool:
        """Whether an output was recorded before the end of some word."""
        longer = (outputs[:-1] for outputs in self.outputs if len(outputs) > 1)
        return any(output is not UNKNOWN for output in chain.from_iterable(longer))

    def only_positive(self) -> bool:
        if self.has_traces():
            return False
        labels = distinct_symbols([outputs[-1:] for outputs in self.outputs])
        return all(label is UNKNOWN or verdict(label) for label in labels)

    def natural_kind(self) -> type[DeterministicModel]:
        """A DFA for words that are accepted or not, Moore for other labels, Mealy for traces."""
        if self.only_positive():
            return ProbabilisticAutomaton
        if _only_bools(self.outputs) and all(o[0] is not UNKNOWN for o in self.outputs):
            return DFA
        if self.has_traces():
            return Mealy
        labels = [outputs[-1] for outputs in self.outputs]
        others = [n for n, o in enumerate(labels) if verdict(o) is None and o is not UNKNOWN]
        if not others:
            return DFA
        # In a file, a third label beside yes and no may be a slip, a gap or a row of totals.
        distinct = {str(label) for label in labels if label is not UNKNOWN}
        classes = distinct == set(map(str, range(len(distinct))))
        if self._file and not classes and set(map(verdict, distinct)) >= {True, False}:
            raise self.error(
                f"The label {show(labels[others[0]])} in {self.place(others[0])} stands among "
                "labels that accept or reject. Correct it, or ask for the kind moore (--kind)."
            )
        return Moore

    def prepare_for(self, kind: type[Model]) -> None:
        """Turn every output into True or False, if the kind accepts words."""
        if not kind.acceptor or _only_bools(self.outputs):
            return
        for number, outputs in enumerate(self.outputs):
            verdicts = tuple([o if o is UNKNOWN else verdict(o) for o in outputs])
            if None in verdicts:
                position = verdicts.index(None)
                raise self.error(
                    f"The label {show(outputs[position])} in "
                    f"{self.place(number, len(outputs) - 1 - position)} neither accepts nor "
                    "rejects, as a DFA or an NFA needs. Use true and false, or learn a Moore or "
                    "Mealy machine with rpni or edsm."
                )
            self.outputs[number] = verdicts

    def encode(self, inputs: Iterable[Symbol] | None) -> tuple[Alphabet, list[Example]]:
        """The alphabet, sorted unless given so that no order matters, and the distinct examples."""
        words, used, symbol_of = _comparable(self.words)
        keys: Sequence[object] = words
        if self.outputs.count(self.outputs[0]) < len(words) or not _only_bools(self.outputs):
            keys = list(zip(words, _comparable(self.outputs)[0], strict=True))
        first: dict[object, int] = {}
        times = Counter(map(first.setdefault, keys, range(len(keys))))
        for number, count in enumerate(self._file.times() if self._file else ()):
            if count > 1:
                times[first[keys[number]]] += count - 1
        symbols = sorted(map(symbol_of, used), key=natural)
        alphabet = Alphabet(symbols if inputs is None else inputs)
        if not alphabet:
            raise self.error("No word holds an input. Give longer words.")
        alphabet.encode(symbols)  # names the same stranger under every hash seed
        letter = {key: alphabet.position(symbol_of(key)) for key in used}.__getitem__
        return alphabet, [
            Example(tuple(map(letter, words[n])), self.outputs[n], count, n)
            for n, count in times.items()
        ]

    def place(self, number: int, from_end: int = 0) -> str:
        if self._file is None or id(self._file[number]) not in self._file.origins:
            return f"sample {number + 1}"
        lines = self._file.origins[id(self._file[number])].lines
        return f"line {lines[max(0, len(lines) - 1 - from_end)]}"

    def error(self, message: str) -> BlackboxError:
        if self._file is None:
            return UsageError(message)
        return FileError(f"{self._file.path}: {message}")

    def conflict(self, word: Word, noise: float) -> BlackboxError:
        """The error for a word that the samples give two outputs."""
        length, key, found = len(word), symbol_key(word), []
        for number, (other, outputs) in enumerate(zip(self.words, self.outputs, strict=True)):
            from_end = len(other) - length
            if from_end < len(outputs) and symbol_key(other[:length]) == key:
                found.append((outputs[-1 - from_end], self.place(number, from_end)))
        first, *rest = (entry for entry in found if entry[0] is not UNKNOWN)
        second = next(entry for entry in rest if not same_symbol(entry[0], first[0]))
        shown = show_word(word) if length <= 30 else f"..., {show_word(word[-30:])}"
        return self.error(
            f"The word [{shown}] gives {first[0]!r} in {first[1]} but {second[0]!r} in "
            f"{second[1]}. "
            + (
                f"They disagree too often for --noise {noise:g}. Give a larger share."
                if noise
                else "To let the majority decide, give the share that is wrong: --noise 0.01."
            )
            + (" If replies really vary, give --kind stochastic." if self.has_traces() else "")
        )


def are_bare_words(samples: Sequence[Any], expected: bool) -> bool:
    """Whether these are sequences of events, and not (word, label) pairs or traces."""
    if not {str, list, tuple}.issuperset(map(type, samples)):
        return False
    pairs = [sample for sample in samples if len(sample) == 2]
    if any(type(word) in (list, tuple) or type(label) in (bool, list) for word, label in pairs):
        return False
    if len(pairs) < len(samples):
        return True
    return expected and not all(verdict(sample[1]) is not None for sample in samples)


def _types(sequences: Iterable[Word]) -> set[type]:
    return set(map(type, chain.from_iterable(sequences))) - {Unknown}


def _only_bools(sequences: Iterable[Word]) -> bool:
    return _types(sequences) == {bool}


def _comparable(sequences: list[Word]) -> tuple[list[Word], set[Any], Callable[[Any], Symbol]]:
    """Stand-ins that are equal only where the symbols are, their items, and the way back."""
    with suppress(TypeError):
        used = set().union(*set(sequences))
        # Text is equal to nothing but text, which spares a look at every symbol's type.
        if not _types([tuple(used)]) - {str} or _types(sequences) - {str} in ({int}, {bool}):
            return sequences, used, lambda symbol: symbol
    book = Codebook()
    coded = [tuple(book.codes(sequence)) for sequence in sequences]
    return coded, set(range(len(book.symbols))), book.symbols.__getitem__


def distinct_symbols(sequences: list[Word]) -> list[Symbol]:
    _, used, symbol_of = _comparable(sequences)
    return list(map(symbol_of, used))


def natural(symbol: Symbol) -> tuple[str, int, str]:
    """Orders symbols of any types, and numbers by value even when they are text."""
    text = symbol if type(symbol) is str else repr(symbol)
    return type(symbol).__name__, len(text) if text.isdigit() else 0, text


def accuracy(model: Model, samples: Iterable[Any]) -> float:
    """The share of the samples whose every recorded output the model predicts, or allows."""
    examples = Examples(samples, isinstance(model, ProbabilisticAutomaton))
    examples.prepare_for(type(model))
    right = total = 0
    counts = samples.times() if isinstance(samples, SampleFile) else repeat(1)
    for word, outputs, times in zip(examples.words, examples.outputs, counts, strict=False):
        if any(output is not UNKNOWN for output in outputs):
            total += times
            right += times * _allows(
                model, word, (UNKNOWN,) * (len(word) + 1 - len(outputs)) + outputs
            )
    return right / total


def _allows(model: Model, word: Word, outputs: Word) -> bool:
    if outputs[0] is not UNKNOWN and not same_symbol(outputs[0], model.greeting):
        return False
    states = {model.start}
    for number, (symbol, seen) in enumerate(zip(word, outputs[1:], strict=True), 1):
        letter = model.inputs.position(symbol) if symbol in model.inputs else None
        # An acceptor rejects all that follows a step which it lacks.
        if letter is None or not any(model.choices(state, letter) for state in states):
            return all(o is UNKNOWN or (model.acceptor and not o) for o in outputs[number:])
        if not (states := following(model, states, letter, seen)):
            return False
    return True


def following(model: Model, states: Iterable[int], letter: int, output: Symbol) -> set[int]:
    """The view states after a step from any of these. An UNKNOWN output may be any."""
    return {
        choice.target
        for state in states
        for choice in model.choices(state, letter)
        if output is UNKNOWN or same_symbol(choice.output, output)
    }
