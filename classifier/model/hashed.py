"""Scoring by a table of hashed features, as every trained model has."""

import numpy as np

from classifier.document import Zone
from classifier.kernels import kernel
from classifier.kernels.layout import CLUES, GROUPS, KINDS, SPELLING, TEXT
from classifier.model.papers import FORMULAS, posterior
from classifier.model.tokens import Array, Tokeniser
from classifier.model.weights import PAPERS, Model


class HashedScorer:
    """Only features that the model knows are kept, so memory is bounded by its vocabulary, however long the text."""

    def __init__(self, model: Model) -> None:
        self._tokeniser = tokeniser = Tokeniser(model.reading)
        groups = model.arrays["groups"]
        self._size = 0  # so many of the model's rows have occurred; the next three arrays list them
        rows, counts = np.zeros(len(groups), np.int32), np.zeros(len(groups), np.int64)
        spellings = np.zeros((len(groups), 1 + SPELLING), np.uint32)  # a length, then code points
        self._totals = np.zeros(KINDS, np.int64)  # all features, known or not
        self._tally = kernel("tokens", "tally").bind(
            model.slots, len(model.slots) - 1, tokeniser.keys, tokeniser.spans, self._totals,
            np.zeros(len(groups), np.int32), rows, counts, spellings,
        )  # fmt: skip
        clues, self._text = np.zeros(CLUES + 1, np.int32), np.zeros(CLUES * (SPELLING + 2), np.uint32)
        self._judge = (_ByFormula if model.method in PAPERS else _ByWeights)(model, rows, counts, clues)
        self._spell = kernel("weigh", "spell").bind(spellings, rows, groups, clues, self._text)

    @property
    def tails(self) -> dict[Zone, str]:
        return self._tokeniser.tails

    def reset(self) -> None:
        self._size = 0
        self._totals.fill(0)
        self._tokeniser.reset()

    def judge(self, top_k: int | None) -> tuple[list[float], str, bool]:
        self._count_open_words(1)
        scores, found, readable = self._judge(self._size, self._totals, top_k)
        clues = str(self._text.data[: self._spell(found)], "utf-32-le", "replace")
        self._count_open_words(-1)
        return scores, clues, readable

    def count(self, text: str, zone: Zone, step: int = 1) -> None:
        for block, found in self._tokeniser.read(text, zone):
            self._size = self._tally(block, found, self._size, step)

    def _count_open_words(self, step: int) -> None:
        """Count, or take back, the words that are still being read, and leave them open."""
        tokeniser = self._tokeniser
        if tokeniser.tails:
            streams, tails = tokeniser.streams.copy(), tokeniser.tails.copy()
            for zone in sorted(tails):
                self.count("\n", zone, step)
            tokeniser.streams[:], tokeniser.tails = streams, tails


Judgement = tuple[list[float], int, bool]  # probabilities, the number of clues written, and whether it is readable


class _ByWeights:
    def __init__(self, model: Model, rows: Array, counts: Array, clues: Array) -> None:
        arrays, labels, width = model.arrays, len(model.labels), model.weights.shape[1]
        self.model, self.rows, self.counts = model, rows, counts
        self.least_familiar, self.slack = arrays["language"].tolist()
        self.scores = np.zeros(width + 1)
        shape = np.insert(arrays["shape"], -1, np.zeros(GROUPS + 1 - len(arrays["shape"])))  # format 1 has fewer groups
        self.weigh = kernel("weigh", "weigh").bind(
            model.weights, arrays["idf"], arrays["groups"], arrays["familiarity"], arrays["bias"], arrays["gates"],
            shape, labels, width, rows, counts, np.zeros(len(rows)), np.zeros(GROUPS + CLUES), self.scores, clues,
        )  # fmt: skip

    def __call__(self, size: int, totals: Array, top_k: int | None) -> Judgement:
        found = self.weigh(size)
        readable = self.scores.item(-1) + self.slack >= self.least_familiar * totals.item(TEXT)
        if top_k is not None and top_k < size:
            rows, counts = self.rows[:size], self.counts[:size].copy()
            utility = np.ptp(self.model.weights[rows], axis=1) * self.model.arrays["idf"][rows]
            utility[self.model.arrays["groups"][rows] != TEXT] = -1
            self.counts[np.lexsort((rows, -utility))[min(top_k, (utility >= 0).sum()) :]] = 0
            found = self.weigh(size)
            self.counts[:size] = counts
        return self.scores.tolist()[: len(self.model.labels)], found, readable


class _ByFormula:
    """The papers' methods give an answer for any text, so everything is readable to them."""

    def __init__(self, model: Model, rows: Array, counts: Array, clues: Array) -> None:
        self.formula, self.rows, self.counts, self.clues = FORMULAS[model.method](model), rows, counts, clues

    def __call__(self, size: int, totals: Array, top_k: int | None) -> Judgement:
        rows, times = self.rows[:size], self.counts[:size]
        scores = posterior(self.formula, rows, times, int(totals.sum()), top_k)
        support = times * self.formula.support(self.formula.counts[rows], int(scores.argmax()))
        strongest = np.lexsort((rows, -support))[:CLUES]
        self.clues[: len(strongest)] = strongest
        return scores.tolist(), int((support[strongest] > 0).sum()), True
