"""The corpus as the linear methods see it: a culled vocabulary, and each page as a unit vector for each group."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from classifier.document import Document
from classifier.errors import UserError
from classifier.kernels.layout import GROUPS, PAIR, URL_PART
from classifier.model.tokens import Array, Tokeniser, groups_of
from classifier.training.blocks import Block, Spool
from classifier.training.counts import Counts

MOST_FEATURES = 400_000
MOST_WEIGHTS = 10_000_000
PADDING = np.full(GROUPS, 20.0)  # about the squared length of one rare word
# The emphasis on each group, wherever one must be assumed rather than fitted: TEXT, TITLE, META, HEADING, LEAD, ...
EMPHASIS = np.array([1.0, 0.3, 0.3, 0.2, 0.3, 0.4, 0.3, 0.4, 0.3, 0.1, 0.3], np.float32)


def frequencies(blocks: Iterator[Block], size: int) -> Array:
    """On how many pages each row occurs."""
    pages = np.zeros(size, np.int64)
    for block in blocks:
        np.add.at(pages, block.rows, 1)
    return pages


def _fewest_pages(groups: Array) -> Array:
    return np.where(np.isin(groups, (PAIR, URL_PART)), 2, 1)


def _culled(counts: Counts, seen: Array, labels: int) -> Array:
    """The rows worth keeping, by group."""
    groups = groups_of(counts.keys)
    schemes = Tokeniser(counts.reading).features(Document(url="http://www.\nhttps://www."))
    kept = np.flatnonzero(seen >= _fewest_pages(groups))
    kept = kept[~np.isin(counts.keys[kept], schemes)]
    if len(kept) > (most := min(MOST_FEATURES, MOST_WEIGHTS // labels)):
        kept = kept[seen[kept] > np.partition(seen[kept], -most)[-most]]
    if not len(kept):
        raise UserError("The corpus has no words to learn from.")
    return kept[np.argsort(groups[kept], kind="stable")]


class Vectors:
    def __init__(self, counts: Counts, folds: Array) -> None:
        self.counts, self.folds, self.targets = counts, folds, counts.targets()
        seen = frequencies(counts.blocks(), counts.size)
        kept = _culled(counts, seen, len(self.targets.labels))
        self.keys, self._seen = counts.keys[kept], seen[kept]
        self.groups = groups_of(self.keys)
        self.spans = [slice(*ends) for ends in pairwise(np.searchsorted(self.groups, range(GROUPS + 1)))]
        self.idf = _idf(self._seen, len(counts))
        renumbered = np.full(counts.size, -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        self._spools = {fold: (Spool(), Spool()) for fold in np.unique(folds).tolist()}
        members = {fold: folds == fold for fold in self._spools}
        for block in counts.blocks():
            for fold, (counted, normalised) in self._spools.items():
                part = block.select(members[fold], renumbered)
                counted.append(part)
                normalised.append(part.normalised(self.idf, self.groups, PADDING))

    def outside(self, fold: int | None) -> Iterator[Block]:
        """The vectors of the pages that are not in a fold."""
        for number, (_, normalised) in self._spools.items():
            if number != fold:
                yield from normalised.blocks()

    def counted(self, fold: int) -> Iterator[Block]:
        return self._spools[fold][0].blocks()

    def shared_with(self, fold: int) -> tuple[Array, Array]:
        """The rows of a fold's pages that a model trained without them would know, and their idf in that model."""
        inside = frequencies(self.counted(fold), len(self.keys))
        rows = np.flatnonzero(inside)
        outside = self._seen[rows] - inside[rows]
        known = outside >= _fewest_pages(self.groups[rows])
        return rows[known], _idf(outside[known], int((self.folds != fold).sum()))


def _idf(seen: Array, pages: int) -> Array:
    return np.asarray(1 + np.log((1 + pages) / (1 + seen)), np.float32)
