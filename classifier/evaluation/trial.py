"""Score the test pages with the real scorer, fold after fold, and sum up."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from classifier.corpus.read import document_of
from classifier.document import Example
from classifier.errors import UserError
from classifier.evaluation.pages import Pages
from classifier.kernels.layout import TEXT
from classifier.model.papers import FORMULAS, softmax
from classifier.model.scorer import Scorers, Verdict
from classifier.model.tokens import Array
from classifier.model.weights import PAPERS, Model
from classifier.parallel import in_order
from classifier.training.metrics import BARS, Figures, Mistake, histogram, histograms, measure, reliability

KS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500)
THRESHOLDS = (0.01, *(step / 10 for step in range(1, 10)), 0.99)
CURVE_PAGES = 5000
MISTAKES = 10
STRONGEST = 20


class Curve(NamedTuple):
    """Each label against the rest, as in Monson's paper. The arrays are by step and label."""

    steps: Sequence[float]
    accuracy: Array
    false_positives: Array  # as a share of the pages that lack the label
    false_negatives: Array  # as a share of those that have it


@dataclass(frozen=True)
class Evaluation:
    title: str
    figures: Figures
    warnings: list[str]
    mistakes: list[Mistake]  # the most confident first
    strongest: dict[str, list[str]]  # the words that were most often evidence for a right answer
    reliability: list[tuple[float, float, float]]
    test_confidence: Array  # by label; own pages and others; bar
    training_confidence: Array  # likewise; all zero for a model that was not trained on pages
    word_confidence: Array  # by label and bar
    by_k: Curve | None
    by_threshold: Curve | None


def _word_confidences(model: Model) -> Array:
    """Each label's probability given one word alone, for each word of the vocabulary."""
    arrays = model.arrays
    if model.method in PAPERS:
        return FORMULAS[model.method](model).word_confidences(arrays["counts"])
    words = (arrays["groups"] == TEXT) & (arrays["rarity"] > 0)
    rarity = arrays["rarity"][words, None]
    scores = arrays["bias"] + model.weights[words] * rarity / np.sqrt(rarity**2 + arrays["shape"][TEXT])
    gates, own = arrays["gates"], scores[:, : len(model.labels)]
    ordinary = np.logaddexp.reduce(own[:, gates == 0], axis=1, keepdims=True)
    return softmax(np.where(gates, ordinary - np.logaddexp(-own, -scores[:, gates]), own))


def _plain(label: str) -> str:
    return label.casefold().replace(" ", "_")


class Trial:
    def __init__(
        self, pages: Pages, labels: Sequence[str], threshold: float | None, top_k: int | None, curves: bool,
        workers: int | None,
    ) -> None:  # fmt: skip
        self.pages, self.labels, self.threshold, self.top_k, self.workers = (
            pages,
            list(labels),
            threshold,
            top_k,
            workers,
        )
        spelt = {_plain(label): label for label in labels}
        self.meant = {own: own if own in labels else spelt.get(_plain(own)) for own in pages.targets.labels}
        if not any(self.meant.values()):
            raise UserError(f"The corpus has none of the model's labels, which are {', '.join(labels)}.")
        self.truth = np.array([self._marks([self.meant[label] for label in own]) for own in pages.labels])
        self.scores, self.given = np.zeros(self.truth.shape), np.zeros_like(self.truth)
        self.tested = np.zeros(len(pages), bool)
        self.sampled = (np.arange(len(pages)) % (1 + len(pages) // CURVE_PAGES) == 0) & curves
        self.steps: dict[int, list[list[bool]]] = {}  # for a sampled page, its labels at each k and then each threshold
        self.training = np.zeros((len(labels), 2, BARS), int)
        self.words = np.zeros((len(labels), BARS), int)
        self.clues: dict[str, Counter[str]] = {label: Counter() for label in labels}
        self.mistakes: list[Mistake] = []
        self.warnings: list[str] = []

    def test(self, model: Model, wanted: Array, held_out: bool = False) -> None:
        numbers, columns = np.flatnonzero(wanted).tolist(), [self.labels.index(label) for label in model.labels]
        items = zip(self.pages.examples(wanted), self.sampled[wanted].tolist(), strict=True)
        results = in_order(partial(self._judge, Scorers(model)), items, self.workers)
        for page, (source, verdict, steps) in zip(numbers, results, strict=True):
            self.scores[page, columns], self.given[page] = list(verdict.scores.values()), self._marks(verdict.labels)
            self._note(page, source, verdict)
            if steps:
                self.steps[page] = list(map(self._marks, steps))
        self.tested |= wanted
        self.training[columns] += np.array(model.about.get("training_confidence", 0))
        self.words[columns] = [histogram(chances) for chances in _word_confidences(model).T]
        seen = np.isin(self.pages.sites[wanted], model.arrays.get("sites", np.zeros(0, np.uint64))).sum()
        if seen and held_out:
            self.warnings.append("Some labels come from fewer than three sites and were split by page, which flatters.")
        elif seen:
            self.warnings.append(
                f"{seen:,} of the {len(numbers):,} test pages are from sites that the model was trained on, "
                "so these figures are too good."
            )

    def result(self, title: str) -> Evaluation:
        scores, truth, given = (array[self.tested] for array in (self.scores, self.truth, self.given))
        if unknown := [own for own, meant in self.meant.items() if not meant]:
            names = ", ".join(unknown)
            self.warnings.append(f"The model lacks some labels, whose pages count only as false positives: {names}.")
        known = truth.any(axis=1)
        return Evaluation(
            title=title,
            figures=measure(self.labels, scores, truth, given, np.ones(len(truth))),
            warnings=list(dict.fromkeys(self.warnings)),
            mistakes=sorted(self.mistakes, reverse=True),
            strongest={
                label: [word for word, _ in clues.most_common(STRONGEST)] for label, clues in self.clues.items()
            },
            reliability=reliability(scores[known], truth[known], np.ones(known.sum())),
            test_confidence=histograms(scores, truth),
            training_confidence=self.training,
            word_confidence=self.words,
            by_k=self._curve(KS, 0),
            by_threshold=self._curve(THRESHOLDS, len(KS)),
        )

    def _marks(self, labels: Sequence[str | None]) -> list[bool]:
        return [label in labels for label in self.labels]

    def _judge(self, scorers: Scorers, item: tuple[Example, bool]) -> tuple[str, Verdict, list[list[str]]]:
        example, sampled = item
        scorer, steps = scorers.scorer, []
        scorer.top_k = self.top_k
        verdict = scorer.score(document_of(example), self.threshold)
        if sampled:
            for k in KS:
                scorer.top_k = k
                steps.append(scorer.verdict(self.threshold).labels)
            scores = list(verdict.scores.values())
            steps += [scorer.model.card.decide(scores, bar) if verdict.readable else [] for bar in THRESHOLDS]
        return example.source or example.url, verdict, steps

    def _note(self, page: int, source: str, verdict: Verdict) -> None:
        best = int(self.scores[page].argmax())
        if self.truth[page, best]:
            self.clues[self.labels[best]].update(verdict.evidence)
        elif self.truth[page].any():
            labels = self.pages.labels[page]
            mistake = Mistake(
                verdict.confidence, source or f"example {page + 1}", labels, self.labels[best], verdict.evidence
            )
            self.mistakes = heapq.nlargest(MISTAKES, [*self.mistakes, mistake])

    def _curve(self, steps: Sequence[float], start: int) -> Curve | None:
        if not self.steps:
            return None
        given = np.array(list(self.steps.values()))[:, start : start + len(steps)]
        truth = self.truth[list(self.steps)][:, None]
        return Curve(
            steps,
            (given == truth).mean(axis=0),
            (given & ~truth).sum(axis=0) / np.maximum(1, (~truth).sum(axis=0)),
            (~given & truth).sum(axis=0) / np.maximum(1, truth.sum(axis=0)),
        )
