"""Score the test pages with the real scorer, fold after fold, and sum up."""

import heapq
import pickle
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from classifier.classify import row_of
from classifier.corpus.given import LIST_SEPARATOR
from classifier.document import plain_label
from classifier.errors import UserError
from classifier.evaluation.pages import Entry, Pages, keep
from classifier.evaluation.results import Curve, Evaluation, Mistake, Outcome, Prediction, Predictions
from classifier.evaluation.words import word_confidences
from classifier.model.card import Card
from classifier.model.scorer import Scorers, Verdict
from classifier.model.tokens import Array
from classifier.model.weights import Model
from classifier.parallel import in_order
from classifier.training.blocks import Spool
from classifier.training.metrics import BARS, Scored, best_is_right, histogram, histograms, measure, ratio, reliability

KS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500)
THRESHOLDS = (0.01, *(step / 10 for step in range(1, 10)), 0.95, 0.99)
CURVE_PAGES = 5000
MISTAKES = 100
STRONGEST = 20


class Options(NamedTuple):
    threshold: float | None
    top_k: int | None
    curves: bool
    predictions: bool
    workers: int | None


class _Judged(NamedTuple):
    verdict: Verdict
    by_k: list[list[str]]  # the labels at each of `KS`, for a sample of the pages
    mistake: Mistake  # if it is one
    prediction: bytes


def _loose(label: str) -> str:
    return plain_label(label).replace(" ", "_")


class Trial:
    def __init__(self, pages: Pages, labels: Sequence[str], options: Options) -> None:
        self.pages, self.labels, self.options = pages, tuple(labels), options
        self.columns = {label: column for column, label in enumerate(labels)}
        spelt = {_loose(label): label for label in labels}
        self.meant = {own: own if own in labels else spelt.get(_loose(own)) for own in pages.targets.labels}
        self.truth = np.array([self._marks([self.meant[label] for label in own]) for own in pages.labels])
        self.scores = np.zeros(self.truth.shape)
        self.tested, self.readable = np.zeros((2, len(pages)), bool)
        self.sampled = (np.arange(len(pages)) % (1 + len(pages) // CURVE_PAGES) == 0) & options.curves
        self.by_k: dict[int, Array] = {}
        self.card = Card("", self.labels, (0.0,) * len(labels))
        self.training = np.zeros((len(labels), 2, BARS), int)
        self.words = np.zeros((len(labels), BARS), int)
        self.clues: dict[str, Counter[str]] = {label: Counter() for label in labels}
        self.mistakes: list[Mistake] = []  # a heap
        self.predictions = Spool()
        self.predicted: list[int] = []

    def test(self, model: Model, wanted: Array) -> None:
        """A fold's model may lack some of the labels."""
        numbers, columns = np.flatnonzero(wanted).tolist(), [self.columns[label] for label in model.labels]
        items = zip(self.pages.entries(wanted), self.sampled[wanted].tolist(), strict=True)
        results = in_order(partial(self._judge, Scorers(model)), items, self.options.workers)
        for page, judged in zip(numbers, results, strict=True):
            self.scores[page, columns] = list(judged.verdict.scores.values())
            self._note(page, judged)
        self.tested |= wanted
        bars = {label: model.card.threshold(label, self.options.threshold) for label in model.labels}
        thresholds = tuple(bars.get(label, bars[model.labels[0]]) for label in self.labels)
        self.card = replace(self.card, thresholds=thresholds, multi_label=model.card.multi_label)
        self.training[columns] += np.array(model.about.get("training_confidence", 0))
        if self.options.curves:
            self.words[columns] = [histogram(chances) for chances in word_confidences(model).T]

    def result(self, title: str, divided: Sequence[str] = ()) -> Evaluation:
        scored = Scored(self.scores, self.truth, np.ones(len(self.truth)), self.readable).only(self.tested)
        known, multi_label = scored.only(scored.known), self.card.multi_label
        if not len(known.truth):
            raise UserError(f"The corpus has none of the model's labels, which are {', '.join(self.labels)}.")
        by_k = np.array(list(self.by_k.values()))
        return Evaluation(
            title=title,
            figures=measure(self.card, scored, np.array(self.pages.groups.site_of)[self.tested], divided),
            warnings=self._warnings(),
            mistakes=sorted(self.mistakes, reverse=True),
            predictions=Predictions(self.predictions, self.predicted),
            outcomes=[self._outcome(scored, bar) for bar in THRESHOLDS[1:]],
            strongest={
                label: [word for word, _ in clues.most_common(STRONGEST)] for label, clues in self.clues.items()
            },
            reliability=reliability(known.scores, known.truth, known.weights),
            test_confidence=histograms(scored.scores, scored.truth),
            training_confidence=self.training,
            word_confidence=self.words,
            by_k=Curve.of(KS, iter(by_k.swapaxes(0, 1)), self.truth[list(self.by_k)]) if self.by_k else None,
            by_threshold=Curve.of(THRESHOLDS, (scored.given(multi_label, bar) for bar in THRESHOLDS), scored.truth),
        )

    def _outcome(self, scored: Scored, threshold: float) -> Outcome:
        sure = scored.given(self.card.multi_label, threshold).any(axis=1)
        right = best_is_right(scored.scores, scored.truth)
        return Outcome(threshold, float(sure.mean()), ratio((right & sure).sum(), sure.sum()))

    def _warnings(self) -> list[str]:
        warnings = []
        if unknown := [own for own, meant in self.meant.items() if not meant]:
            names = ", ".join(unknown[:10]) + f" and {len(unknown) - 10} more" * (len(unknown) > 10)
            warnings.append(f"The model lacks some labels, whose pages count only as false positives: {names}.")
        if (unread := (self.tested & ~self.readable).sum()) > self.tested.sum() / 20:
            warnings.append(f"The model does not read the language of {unread:,} of the pages, which count as unsure.")
        return warnings

    def _marks(self, labels: Sequence[str | None]) -> Array:
        marks = np.zeros(len(self.labels), bool)
        marks[[self.columns[label] for label in labels if label is not None]] = True
        return marks

    def _judge(self, scorers: Scorers, item: tuple[Entry, bool]) -> _Judged:
        (entry, sampled), scorer, by_k, pickled = item, scorers.scorer, [], b""
        scorer.top_k, document = self.options.top_k, entry.page.document
        verdict = scorer.score(document, self.options.threshold)
        for scorer.top_k in KS if sampled else ():
            by_k.append(scorer.verdict(self.options.threshold).labels)
        if self.options.predictions:
            scores = dict.fromkeys(self.labels, 0.0) | verdict.scores
            row = row_of(
                entry.source, entry.page, replace(verdict, scores=scores), scorer.model.card, self.options.threshold
            )
            given = LIST_SEPARATOR.join(self.meant[label] or label for label in entry.labels)
            pickled = pickle.dumps(Prediction(**asdict(row), given_label=given))
        guess, title = max(verdict.scores, key=verdict.scores.__getitem__), document.title or document.body
        mistake = Mistake(
            verdict.confidence, entry.source, entry.labels, guess, verdict.evidence, entry.address, title[:100]
        )
        return _Judged(verdict, by_k, mistake, pickled)

    def _note(self, page: int, judged: _Judged) -> None:
        verdict, mistake = judged.verdict, judged.mistake
        self.readable[page] = verdict.readable
        if judged.by_k:
            self.by_k[page] = np.array(list(map(self._marks, judged.by_k)))
        if judged.prediction:
            keep(self.predictions, judged.prediction)
            self.predicted.append(page)
        if self.truth[page, self.columns[mistake.guess]]:
            self.clues[mistake.guess].update(verdict.evidence)
        elif self.truth[page].any() and verdict.readable:
            push = heapq.heappush if len(self.mistakes) < MISTAKES else heapq.heappushpop
            push(self.mistakes, mistake._replace(source=mistake.source or f"example {page + 1}"))
