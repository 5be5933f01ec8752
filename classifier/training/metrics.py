"""Figures of merit, from each page's probabilities and its true labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from classifier.model.card import Card
from classifier.model.tokens import Array

BINS = 10
BARS = 20
_Z = 1.96


class LabelFigures(Struct, frozen=True):
    """At the threshold. A figure that has nothing to be measured on is None."""

    label: str
    pages: int
    precision: float | None
    recall: float | None
    false_positive_rate: float | None
    recall_at_1_percent: float | None  # of false positives, ranking pages by the margin over the next label


class Figures(Struct, frozen=True):
    pages: int
    accuracy: float  # of the best-scoring label, sure or not
    interval: tuple[float, float]  # 95%, Wilson's
    unsure: float
    accuracy_when_sure: float | None
    calibration_error: float
    recall_at_1_percent: float | None
    labels: list[LabelFigures]
    confusion: list[list[int]]  # by true label and best-scoring label


class Mistake(NamedTuple):
    confidence: float
    source: str
    labels: tuple[str, ...]
    guess: str
    evidence: list[str]


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def decisions(card: Card, scores: Array, threshold: float | None = None) -> Array:
    """For each page and label, whether the model gives it that label."""
    given = np.zeros(scores.shape, bool)
    for page, row in enumerate(scores.tolist()):
        for label in card.decide(row, threshold):
            given[page, card.labels.index(label)] = True
    return given


def best_is_right(scores: Array, truth: Array) -> Array:
    return np.asarray(truth[np.arange(len(scores)), scores.argmax(axis=1)])


def reliability(scores: Array, truth: Array, weights: Array) -> list[tuple[float, float, float]]:
    """For each tenth of confidence that has pages: their mean confidence, their accuracy and their number."""
    confidence, right = scores.max(axis=1), best_is_right(scores, truth)
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    sums = zip(*(np.bincount(bins, weights * values, BINS).tolist() for values in (confidence, right, 1)), strict=True)
    return [(claimed / pages, found / pages, pages) for claimed, found, pages in sums if pages]


def histogram(chances: Array) -> Array:
    return np.bincount(np.minimum((chances * BARS).astype(int), BARS - 1), minlength=BARS)


def histograms(scores: Array, truth: Array) -> Array:
    """For each label, how its probability is distributed over its own pages and over the others."""
    columns = zip(scores.T, truth.T, strict=True)
    return np.array([[histogram(chances[own]), histogram(chances[~own])] for chances, own in columns])


def _wilson(share: float, pages: int) -> tuple[float, float]:
    middle, spread = share + _Z**2 / (2 * pages), _Z * (share * (1 - share) / pages + _Z**2 / (4 * pages**2)) ** 0.5
    return (middle - spread) / (1 + _Z**2 / pages), (middle + spread) / (1 + _Z**2 / pages)


def _recall_at_1_percent(scores: Array, label: int, own: Array, weights: Array) -> float | None:
    if own.all() or not own.any():
        return None
    logs = np.log(scores + 1e-300)
    margins = logs[:, label] - np.delete(logs, label, axis=1).max(axis=1)
    bar = np.quantile(margins[~own], 0.99, weights=weights[~own], method="inverted_cdf")
    return ratio(weights[own & (margins > bar)].sum(), weights[own].sum())


def measure(labels: Sequence[str], scores: Array, truth: Array, given: Array, weights: Array) -> Figures:
    """`scores`, `truth` and `given` are by page and label. A page with several true labels is right with any.

    A page with none of the labels can only be a false positive, so it counts in the figures by label alone.
    """
    by_label = [
        LabelFigures(
            label,
            int(own.sum()),
            ratio(weights[own & said].sum(), weights[said].sum()),
            ratio(weights[own & said].sum(), weights[own].sum()),
            ratio(weights[~own & said].sum(), weights[~own].sum()),
            _recall_at_1_percent(scores, number, own, weights),
        )
        for number, (label, own, said) in enumerate(zip(labels, truth.T, given.T, strict=True))
    ]
    scores, truth, given, weights = (array[truth.any(axis=1)] for array in (scores, truth, given, weights))
    right, best, sure, total = best_is_right(scores, truth), scores.argmax(axis=1), given.any(axis=1), weights.sum()
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, (np.where(right, best, truth.argmax(axis=1)), best), 1)
    recalls = [one.recall_at_1_percent for one in by_label if one.recall_at_1_percent is not None]
    accuracy = float(weights[right].sum() / total)
    gaps = sum(abs(claimed - found) * pages for claimed, found, pages in reliability(scores, truth, weights))
    return Figures(
        pages=len(scores),
        accuracy=accuracy,
        interval=_wilson(accuracy, len(scores)),
        unsure=float(weights[~sure].sum() / total),
        accuracy_when_sure=ratio(weights[right & sure].sum(), weights[sure].sum()),
        calibration_error=float(gaps / total),
        recall_at_1_percent=ratio(sum(recalls), len(recalls)),
        labels=by_label,
        confusion=confusion.tolist(),
    )
