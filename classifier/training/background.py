"""What ordinary pages are like, so that a new label needs no negative examples."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from classifier.model.extension import Profile, summary
from classifier.model.file import BUILTIN
from classifier.model.tokens import Array
from classifier.model.weights import Model

BACKGROUND = BUILTIN.with_name("background.npz")
_RIDGE = 0.012
_MEANING, _TOPICS = 1.0, 0.6  # the spread that each part of a summary is given before the ridge is added
_ROWS, _ROW_FLOOR = 0.13, 2e-4  # what single rows count beside the summary, and the least variance of one


class Head(NamedTuple):
    """A linear score, in standard deviations of ordinary pages."""

    summary_weights: Array
    row_weights: Array
    bias: float

    def score(self, profile: Profile, meanings: Array) -> float:
        by_rows = profile.values @ self.row_weights[profile.rows]
        return float(summary(profile, meanings) @ self.summary_weights + by_rows + self.bias)


class Background(NamedTuple):
    digest: Array  # of the rows that the rest belongs to
    meanings: Array  # a vector for each row
    mean: Array
    covariance: Array
    row_means: Array
    row_variances: Array

    def fits(self, model: Model) -> bool:
        return bool(np.array_equal(self.digest, digest_of(model)))

    def head(self, pages: Sequence[Profile]) -> Head:
        """Fisher's discriminant between these pages and ordinary ones, with a naive one on single rows added."""
        size, variances = self.meanings.shape[1], np.diag(self.covariance)
        parts = np.split(variances, [size, (size + len(variances)) // 2])
        spreads = zip(parts, (_MEANING, _TOPICS, _TOPICS), strict=True)
        ridge = np.concatenate([np.full(len(part), _RIDGE * part.sum() / spread**2) for part, spread in spreads])
        apart = np.mean([summary(page, self.meanings) for page in pages], axis=0) - self.mean
        weights = np.linalg.solve(self.covariance + np.diag(ridge), apart)
        weights /= np.sqrt(weights @ self.covariance @ weights) + 1e-9
        rows = row_moment(pages, np.full(len(pages), 1 / len(pages)), 1, len(self.meanings)) - self.row_means
        rows /= np.sqrt(self.row_variances + _ROW_FLOOR)
        rows *= _ROWS / (np.sqrt(rows**2 @ (self.row_variances + _ROW_FLOOR / 10)) + 1e-9)
        return Head(weights, rows, float(-weights @ self.mean - rows @ self.row_means))


def row_moment(pages: Sequence[Profile], shares: Array, power: int, rows: int) -> Array:
    values = np.concatenate([share * page.values**power for page, share in zip(pages, shares, strict=True)])
    return np.bincount(np.concatenate([page.rows for page in pages]), values, rows)


def digest_of(model: Model) -> Array:
    return np.frombuffer(sha256(model.arrays["weights"].tobytes()).digest(), np.uint8)


@cache
def background(path: Path = BACKGROUND) -> Background:
    with np.load(path) as arrays:
        return Background(*(arrays[name] for name in Background._fields))
