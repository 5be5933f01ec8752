"""Figures of merit, from each page's probabilities and its true labels."""

from collections.abc import Iterator, Sequence
from math import floor, nextafter
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from classifier.model.card import Card
from classifier.model.tokens import Array

BINS = 10
BARS = 20
_Z = 1.96


class Scored(NamedTuple):
    scores: Array  # by page and label
    truth: Array  # likewise
    weights: Array  # how many pages of the corpus each stands for
    readable: Array | None = None  # by page, if some are in a language that the model does not judge

    def only(self, pages: Array) -> "Scored":
        return Scored(*(array[pages] for array in self if array is not None))

    @property
    def known(self) -> Array:
        """Whether each page has any of the labels."""
        return np.asarray(self.truth.any(axis=1))

    def eligible(self, multi_label: bool) -> Array:
        """The scores, with -1 wherever no threshold would give the page that label."""
        scores = self.scores
        if not multi_label:
            scores = np.where(np.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True), scores, -1)
        return scores if self.readable is None else np.where(self.readable[:, None], scores, -1)

    def given(self, multi_label: bool, thresholds: float | Sequence[float]) -> Array:
        """What `Card.decide` does, for all pages at once."""
        passes = np.greater if multi_label else np.greater_equal
        return np.asarray(passes(self.eligible(multi_label), thresholds))


class LabelFigures(Struct, frozen=True):
    """At the threshold in use. A figure that has nothing to be measured on is None."""

    label: str
    pages: int
    precision: float | None
    recall: float | None
    false_positive_rate: float | None
    recall_at_1_percent: float | None  # of false positives: what `threshold_at_1_percent` gives
    threshold: float | None = None
    threshold_at_1_percent: float | None = None


class Figures(Struct, frozen=True):
    """Models store these, so a new field has a default."""

    pages: int
    accuracy: float  # of the best-scoring label, sure or not
    interval: tuple[float, float]  # 95%, Wilson's, with each site as one trial
    unsure: float
    accuracy_when_sure: float | None
    calibration_error: float
    recall_at_1_percent: float | None
    labels: list[LabelFigures]
    confusion: list[list[int]]  # by true label and best-scoring label
    sites: int | None = None  # a site and its mirrors count once
    divided: list[str] = []  # labels of so few sites that they were tested on sites that they were learnt from


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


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


def _wilson(share: float, trials: int) -> tuple[float, float]:
    middle, spread = share + _Z**2 / (2 * trials), _Z * (share * (1 - share) / trials + _Z**2 / (4 * trials**2)) ** 0.5
    return max(0.0, (middle - spread) / (1 + _Z**2 / trials)), min(1.0, (middle + spread) / (1 + _Z**2 / trials))


def thresholds_for(scored: Scored, rate: float, multi_label: bool) -> list[float]:
    """For each label, a threshold that gives it to at most `rate` of the pages that lack it, and loses no other page.

    It has the fewest digits that do so, because people copy it. It is 1 if even that lets too many through.
    """
    thresholds = []
    for own, chances in zip(scored.truth.T, scored.eligible(multi_label).T, strict=True):
        order = np.argsort(-chances[~own], kind="stable")
        wrong = scored.weights[~own][order].cumsum()
        allowed = np.searchsorted(wrong, rate * scored.weights[~own].sum() + 1e-9, side="right")
        refused = max(0.0, float(chances[~own][order[allowed]])) if allowed < len(order) else 0.0
        kept = chances[own & (chances > refused)].min(initial=1.0)
        least = max(refused, min(0.495, kept - 0.015))  # a lower one would gain no page
        rounded = ((floor(least * 10**digits) + 1) / 10**digits for digits in range(2, 16))
        thresholds.append(next((bar for bar in rounded if refused < bar < kept), min(1.0, nextafter(refused, 2))))
    return thresholds


def _by_label(card: Card, scored: Scored, given: Array) -> Iterator[LabelFigures]:
    strict = thresholds_for(scored, 0.01, card.multi_label)
    columns = zip(scored.truth.T, given.T, scored.given(card.multi_label, strict).T, strict=True)

    def share(part: Array, whole: Array) -> float | None:
        return ratio(scored.weights[part & whole].sum(), scored.weights[whole].sum())

    for number, (own, said, strictly) in enumerate(columns):
        is_measurable = own.any() and not own.all()
        is_met = is_measurable and (share(strictly, ~own) or 0) <= 0.01 + 1e-9
        yield LabelFigures(
            card.labels[number],
            int(own.sum()),
            precision=share(own, said),
            recall=share(said, own),
            false_positive_rate=share(said, ~own),
            recall_at_1_percent=share(strictly & is_met, own) if is_measurable else None,
            threshold=card.thresholds[number],
            threshold_at_1_percent=strict[number] if is_met else None,
        )


def measure(card: Card, scored: Scored, site_of: Array, divided: Sequence[str] = ()) -> Figures:
    """At the card's thresholds. A page with several true labels is right with any.

    A page with none of the labels can only be a false positive, so it counts in the figures by label alone.
    """
    given, known = scored.given(card.multi_label, card.thresholds), scored.known
    by_label = list(_by_label(card, scored, given))
    scores, truth, weights, _ = scored.only(known)
    right, best, sure = best_is_right(scores, truth), scores.argmax(axis=1), given[known].any(axis=1)
    confusion = np.zeros((len(card.labels), len(card.labels)), int)
    np.add.at(confusion, (np.where(right, best, truth.argmax(axis=1)), best), 1)
    recalls = [one.recall_at_1_percent for one in by_label if one.recall_at_1_percent is not None]
    total, sites = weights.sum(), len(np.unique(site_of[known]))
    accuracy = float(weights[right].sum() / total)
    gaps = sum(abs(claimed - found) * pages for claimed, found, pages in reliability(scores, truth, weights))
    return Figures(
        pages=len(scores),
        accuracy=accuracy,
        interval=_wilson(accuracy, sites),
        unsure=float(weights[~sure].sum() / total),
        accuracy_when_sure=ratio(weights[right & sure].sum(), weights[sure].sum()),
        calibration_error=float(gaps / total),
        recall_at_1_percent=ratio(sum(recalls), len(recalls)),
        labels=by_label,
        confusion=confusion.tolist(),
        sites=sites,
        divided=list(divided),
    )
