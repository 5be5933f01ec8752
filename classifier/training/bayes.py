"""Several Naïve Bayes estimates from one table of counts. Each is linear in a page's vector, and so is a blend."""

import numpy as np

from classifier.kernels.layout import GROUPS
from classifier.model.papers import softmax
from classifier.model.tokens import Array
from classifier.training.blocks import Spool
from classifier.training.vectors import EMPHASIS, Vectors

SMOOTHING = 0.1
FOCUS = 2.0  # how sharply the second count prefers the pages that the first found hard
# The blend to start from, in the order of `estimates`. Held-out sites move it as far as they have evidence for.
BLEND = (0.25, 0.1, 0.35, 0.3)


class _Table:
    """Each feature's mass in each label, as if all labels had equally many pages."""

    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        self.mass = np.zeros((len(vectors.keys), len(vectors.targets.labels)), np.float32)
        self.pages = np.ones(self.mass.shape[1])

    def logs(self, rows: Array, complement: bool) -> Array:
        """ln P(feature | label), or -ln P(feature | any other label), each group being a multinomial of its own."""
        balance = (self.pages.mean() / self.pages).astype(np.float32)
        mass = self.mass.take(rows, axis=0) * balance
        totals = np.array([np.einsum("fl->l", self.mass[span]) for span in self.vectors.spans]) * balance
        if complement:
            mass, totals = (np.maximum(np.einsum("fl->f", part)[:, None] - part, 0) for part in (mass, totals))
        sizes = np.array([[max(1, span.stop - span.start)] for span in self.vectors.spans], np.float32)
        logs = np.log(mass + SMOOTHING) - np.log(totals + SMOOTHING * sizes).take(self.vectors.groups[rows], axis=0)
        return np.asarray(-logs if complement else logs)

    def lengths(self) -> Array:
        """Of each label's column, in each group."""
        squares = [np.einsum("fl,fl->l", self.mass[span], self.mass[span]) for span in self.vectors.spans]
        return np.asarray(np.sqrt(np.array(squares) + 1e-9))


def estimates(vectors: Vectors, fold: int | None, rows: Array) -> list[Array]:
    """Weights for some rows, learnt from the pages outside a fold.

    They are: complement and multinomial Naïve Bayes; each label's mean page, which lets common words speak; and
    complement Naïve Bayes again, with each page counted by how badly those means place it.
    """
    table = _Table(vectors)
    for block in vectors.outside(fold):
        shares = vectors.targets.shares(block.pages)
        block.add_to(table.mass, shares)
        table.pages += shares.sum(axis=0)
    lengths = table.lengths()
    means = table.mass.take(rows, axis=0) / lengths.take(vectors.groups[rows], axis=0)
    hard = _hard_pages(vectors, fold, table.mass, EMPHASIS.reshape(GROUPS, 1) ** 2 / lengths)
    return [table.logs(rows, True), table.logs(rows, False), means, hard.logs(rows, True)]


def _hard_pages(vectors: Vectors, fold: int | None, mass: Array, scales: Array) -> _Table:
    spool, squares, size = Spool(), 1e-12, 1e-12
    for block in vectors.outside(fold):
        scores = np.einsum("pgl,gl->pl", block.times(mass, vectors.groups), scales)
        scores -= scores.mean(axis=1, keepdims=True)
        spool.append([scores])
        squares, size = squares + float(np.square(scores).sum()), size + scores.size
    table = _Table(vectors)
    for block, (scores,) in zip(vectors.outside(fold), spool, strict=True):
        shares = vectors.targets.shares(block.pages) * (1 - softmax(scores * FOCUS / np.sqrt(squares / size)))
        block.add_to(table.mass, shares)
        table.pages += shares.sum(axis=0)
    return table
