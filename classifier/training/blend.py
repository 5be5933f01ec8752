"""Choose how much each estimate counts, and calibrate, in one step: logistic regression on held-out scores."""

from typing import NamedTuple

import numpy as np

from classifier.model.papers import softmax
from classifier.model.tokens import Array

CONFIDENCE = 4.0  # how far apart the starting blend puts the labels, in log odds
SCALE_DOUBT, PART_DOUBT, BIAS_DOUBT = 0.2, 0.35, 0.8  # standard deviations of the prior


class Evidence(NamedTuple):
    scores: Array  # by page, label and part; each part has about unit size. Single precision: it can be large.
    shares: Array  # by page and label
    weights: Array  # how many pages each stands for

    def only(self, pages: Array) -> "Evidence":
        return Evidence(*(array[pages] for array in self))


def logits(scores: Array, blend: Array) -> Array:
    """A blend is a factor for each part, then a bias for each label."""
    pages, labels, parts = scores.shape
    sums = scores.reshape(-1, parts) @ blend[:parts].astype(scores.dtype)
    return np.asarray(sums.reshape(pages, labels) + blend[parts:])


class Prior:
    """With a few pages only the overall scale of the expected blend moves; with thousands, every part does."""

    def __init__(self, expected: Array, labels: int, pages: int) -> None:
        factors = CONFIDENCE * expected / expected.sum()
        self.mean = np.concatenate([factors, np.zeros(labels)])
        part_doubt = min(PART_DOUBT, 0.01 * np.sqrt(1 + pages))
        doubts = np.concatenate([np.full(len(factors), part_doubt), np.full(labels, BIAS_DOUBT)])
        self.precision = np.linalg.inv(np.diag(doubts**2) + SCALE_DOUBT**2 * np.outer(self.mean, self.mean))


def fit(evidence: Evidence, prior: Prior, blend: Array) -> Array:
    """The most probable blend, by Newton's method from `blend`."""

    def loss(candidate: Array) -> float:
        chances, away = softmax(logits(evidence.scores, candidate)), candidate - prior.mean
        surprise = -(evidence.shares * np.log(chances + 1e-300)).sum(axis=1)
        return float(evidence.weights @ surprise + away @ prior.precision @ away / 2)

    current = loss(blend)
    for _ in range(50):
        gradient, curvature = _slopes(evidence, blend)
        step = np.linalg.solve(curvature + prior.precision, gradient + prior.precision @ (blend - prior.mean))
        while (better := loss(blend - step)) > current + 1e-6:
            step /= 2
        blend, gain, current = blend - step, current - better, better
        if gain < 0.01 + 1e-3 * current:
            break
    return blend


def _slopes(evidence: Evidence, blend: Array) -> tuple[Array, Array]:
    scores, weights = evidence.scores, evidence.weights[:, None]
    flat = scores.reshape(-1, scores.shape[2])
    chances = softmax(logits(scores, blend))
    weighted, errors = (weights * np.stack([chances, chances - evidence.shares])).astype(scores.dtype)
    means = np.hstack([np.einsum("pl,plk->pk", chances.astype(scores.dtype), scores), chances])
    mixed = np.einsum("pl,plk->kl", weighted, scores)
    squares = np.block([[flat.T @ (flat * weighted.reshape(-1, 1)), mixed], [mixed.T, np.diag(weighted.sum(axis=0))]])
    return np.concatenate([errors.ravel() @ flat, errors.sum(axis=0)]), squares - means.T @ (weights * means)
