"""The streaming scorer: count features as text arrives, and give a verdict at any moment."""

import threading

import numpy as np
from msgspec import Struct

from classifier.document import Document, Example, Zone, content_of
from classifier.errors import UserError
from classifier.kernels import kernel
from classifier.kernels.layout import CLUES, GROUPS, KINDS, SPELLING, TEXT
from classifier.model.papers import FORMULAS, posterior
from classifier.model.tokens import Array, Tokeniser
from classifier.model.weights import PAPERS, Model

EVIDENCE = 10  # words and signals in a verdict


class Verdict(Struct, frozen=True, gc=False):
    label: str | None  # None when the model is unsure, or cannot read the text
    labels: list[str]
    confidence: float
    scores: dict[str, float]
    evidence: list[str]
    readable: bool


class Scorer:
    """Scores one page or site at a time; `reset` it for the next. Not for two threads at once.

    Only features that the model knows are kept, so memory is bounded by its vocabulary, however long the text.
    """

    def __init__(self, model: Model | None = None, top_k: int | None = None) -> None:
        if top_k is not None and top_k < 1:
            raise UserError(f"top_k must be at least 1, not {top_k}.")
        self.model = model = model or Model.builtin()
        self.top_k = top_k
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

    def feed(self, text: str, zone: Zone = Zone.BODY) -> None:
        """Read more of a zone's text. It may stop anywhere, even inside a word."""
        self._count(text, zone, 1)

    def add(self, document: Document) -> None:
        """Read a whole page. Its last words do not run on into the next page's."""
        for text, zone in document.zones():
            if text or zone in self._tokeniser.tails:
                self._count(text + "\n", zone, 1)

    def reset(self) -> None:
        self._size = 0
        self._totals.fill(0)
        self._tokeniser.reset()

    def score(self, page: Document | str | bytes, threshold: float | None = None) -> Verdict:
        """The verdict on one page, as plain text, HTML or a document, whatever was read before."""
        if not isinstance(page, Document):
            from classifier.corpus.read import document_of  # the parser is loaded only for those who need it

            page = document_of(Example(content_of(page)))
        self.reset()
        self.add(page)
        return self.verdict(threshold)

    def verdict(self, threshold: float | None = None) -> Verdict:
        """The verdict if the text ended here. More can be fed afterwards, as if this had not been asked."""
        self._count_open_words(1)
        scores, found, readable = self._judge(self._size, self._totals, self.top_k)
        evidence = self._evidence(found)
        self._count_open_words(-1)
        card = self.model.card
        labels = card.decide(scores, threshold) if readable else []
        by_label = dict(zip(card.labels, scores, strict=True))
        return Verdict(labels[0] if labels else None, labels, max(scores), by_label, evidence, readable)

    def _count(self, text: str, zone: Zone, step: int) -> None:
        for block, found in self._tokeniser.read(text, zone):
            self._size = self._tally(block, found, self._size, step)

    def _count_open_words(self, step: int) -> None:
        """Count, or take back, the words that are still being read, and leave them open."""
        tokeniser = self._tokeniser
        if tokeniser.tails:
            streams, tails = tokeniser.streams.copy(), tokeniser.tails.copy()
            for zone in sorted(tails):
                self._count("\n", zone, step)
            tokeniser.streams[:], tokeniser.tails = streams, tails

    def _evidence(self, found: int) -> list[str]:
        text = str(self._text.data[: self._spell(found)], "utf-32-le", "replace").lower()
        clues = list(dict.fromkeys(text.replace("\t", "url:").split("\n")))[1 : EVIDENCE + 1]
        return clues if "".join(clues).isprintable() else list(map(_visible, clues))


def _visible(clue: str) -> str:
    """Without the soft hyphens and odd spaces that the page had."""
    return "".join(filter(str.isprintable, " ".join(clue.split())))


class Scorers(threading.local):
    """Gives each thread that asks its own `scorer`."""

    def __init__(self, model: Model, top_k: int | None = None) -> None:
        self.scorer = Scorer(model, top_k)


Judgement = tuple[list[float], int, bool]  # probabilities, the number of clues written, and whether it is readable


class _ByWeights:
    def __init__(self, model: Model, rows: Array, counts: Array, clues: Array) -> None:
        arrays, labels, width = model.arrays, len(model.labels), model.weights.shape[1]
        self.model, self.rows, self.counts = model, rows, counts
        self.least_familiar, self.slack = arrays["language"].tolist()
        self.scores = np.zeros(width + 1)
        self.weigh = kernel("weigh", "weigh").bind(
            model.weights, arrays["rarity"], arrays["groups"], arrays["familiarity"], arrays["bias"], arrays["gates"],
            arrays["shape"], labels, width, rows, counts, np.zeros(len(rows)), np.zeros(GROUPS + CLUES), self.scores,
            clues,
        )  # fmt: skip

    def __call__(self, size: int, totals: Array, top_k: int | None) -> Judgement:
        found = self.weigh(size)
        readable = self.scores.item(-1) + self.slack >= self.least_familiar * totals.item(TEXT)
        if top_k is not None and top_k < size:
            rows, counts = self.rows[:size], self.counts[:size].copy()
            utility = np.ptp(self.model.weights[rows], axis=1) * self.model.arrays["rarity"][rows]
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
