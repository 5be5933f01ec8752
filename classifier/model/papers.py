"""The two papers' formulas, from whole-number counts, in double precision.

A model has `counts`, a row for each word: how often it occurred in each label's pages, and last in all pages.
"""

from itertools import pairwise

import numpy as np

from classifier.model.tokens import Array
from classifier.model.weights import Model


def _logistic(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


class Monson:
    """Each label against the rest, by equations 8 and 9 of "Naïve Bayes Text Classification". Scores are -λ."""

    def __init__(self, model: Model) -> None:
        self.counts = model.arrays["counts"]
        totals = self.counts.sum(axis=0)
        self.prior = np.log(totals[:-1]) - np.log(totals[-1] - totals[:-1])  # ln W_c - ln W_¬c

    def word_odds(self, counts: Array) -> Array:
        return np.asarray(np.log(counts[:, :-1] + 0.01) - np.log(counts[:, -1:] - counts[:, :-1] + 0.01))

    def terms(self, counts: Array) -> Array:
        """What one occurrence of each word adds to each label's score."""
        return np.asarray(self.word_odds(counts) - self.prior)

    def word_confidences(self, counts: Array) -> Array:
        return _logistic(self.word_odds(counts))

    def utilities(self, counts: Array) -> Array:
        """In the order of |p(C|w) - 0.5|, but without its rounding near 0 and 1."""
        return np.asarray(np.abs(self.word_odds(counts)))

    def probabilities(self, scores: Array) -> Array:
        """Long pages round several labels to exactly 1 or 0. The last bits are then set so as to keep their order."""
        chances: Array = np.maximum(_logistic(scores), 1e-300)
        for better, worse in pairwise(np.argsort(-scores, kind="stable").tolist()):
            if chances[worse] >= chances[better] and not 1e-300 < chances[worse] < 0.999:
                chances[worse] = np.nextafter(chances[better], 0)
        return chances

    def support(self, counts: Array, label: int) -> Array:
        return self.terms(counts)[:, label]


class Joachims:
    """The multinomial model of "Text Classification: Intro and Naïve Bayes". Scores are ln P(Y) P(X|Y)."""

    def __init__(self, model: Model) -> None:
        self.counts = model.arrays["counts"]
        self.lengths = self.counts.sum(axis=0)[:-1]
        self.prior = np.log(model.arrays["pages"] / model.arrays["pages"].sum())

    def terms(self, counts: Array) -> Array:
        return np.asarray(np.log((counts[:, :-1] + 1) / (self.lengths + 2)))

    def word_confidences(self, counts: Array) -> Array:
        return self.probabilities(self.prior + self.terms(counts))

    def utilities(self, counts: Array) -> Array:
        """Labels are compared with each other here, so all of them must see the same words."""
        return np.asarray(self.word_confidences(counts).max(axis=1, keepdims=True))

    def probabilities(self, scores: Array) -> Array:
        return softmax(scores)

    def support(self, counts: Array, label: int) -> Array:
        terms = self.terms(counts)
        return np.asarray(terms[:, label] - terms.mean(axis=1))


FORMULAS: dict[str, type[Monson | Joachims]] = {"monson": Monson, "joachims": Joachims}


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def posterior(formula: Monson | Joachims, rows: Array, times: Array, words: int, top_k: int | None) -> Array:
    """Each label's probability for a page of `words` words, among which the known `rows` occur so many `times`."""
    counts = np.vstack([formula.counts[rows], np.zeros_like(formula.counts, shape=formula.counts.shape[1])])
    times = np.append(times, words - times.sum())[:, None]  # unseen words count, as one word that never occurred
    if top_k is not None:
        order = np.argsort(-formula.utilities(counts), axis=0, kind="stable")
        ranked = times[order, 0]
        times = np.empty_like(ranked)
        np.put_along_axis(times, order, np.clip(min(top_k, words) - ranked.cumsum(axis=0) + ranked, 0, ranked), axis=0)
    return formula.probabilities(formula.prior + (times * formula.terms(counts)).sum(axis=0))
