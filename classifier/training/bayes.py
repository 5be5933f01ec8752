"""Several Naïve Bayes estimates, all from tables of counts. Each is linear in a page's vector, and so is a blend."""

from collections.abc import Iterable, Iterator

import numpy as np

from classifier.kernels.layout import GROUPS
from classifier.model.papers import softmax
from classifier.model.tokens import Array
from classifier.training.blocks import Spool
from classifier.training.vectors import EMPHASIS, Vectors

ALPHA = 0.1  # additive smoothing
ERROR_ALPHA = 0.3  # the same, for the counts of errors
TEMPERATURE = 0.5  # of the softmax that turns standardised scores into a page's errors
LEARNING_RATE = 0.5  # how far the first round of counting errors moves the scores
RIVALS = 3  # the wrong labels that a page is counted against
# The blend to start from. Held-out sites move it as far as they have evidence for.
BLEND = {"complement": 0.25, "multinomial": 0.1, "weighted": 0.25, "boosted": 0.25, "discriminative": 0.15}


class _Multinomials:
    """One for each label and group of features, as if all labels had equally many pages."""

    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        self.feature_counts = np.zeros((len(vectors.keys), len(vectors.targets.labels)), np.float32)
        self.class_counts = np.ones(self.feature_counts.shape[1])

    def log_probabilities(self, rows: Array, complement: bool = False) -> Array:
        """ln P(feature | label), or -ln P(feature | any other label)."""
        balance = (self.class_counts.mean() / self.class_counts).astype(np.float32)
        counts = self.feature_counts.take(rows, axis=0) * balance
        totals = np.array([np.einsum("fl->l", self.feature_counts[span]) for span in self.vectors.spans]) * balance
        if complement:
            counts, totals = (np.maximum(np.einsum("fl->f", part)[:, None] - part, 0) for part in (counts, totals))
        sizes = np.array([[max(1, span.stop - span.start)] for span in self.vectors.spans], np.float32)
        logs = np.log(counts + ALPHA) - np.log(totals + ALPHA * sizes).take(self.vectors.groups[rows], axis=0)
        return np.asarray(-logs if complement else logs)

    def norms(self) -> Array:
        """The length of each label's column, in each group."""
        parts = (self.feature_counts[span] for span in self.vectors.spans)
        return np.asarray(np.sqrt(np.array([np.einsum("fl,fl->l", part, part) for part in parts]) + 1e-9))


def centred(table: Array) -> Array:
    return np.asarray(table - np.einsum("fl->f", table)[:, None] / table.shape[1])


def estimates(vectors: Vectors, fold: int | None, rows: Array) -> dict[str, Array]:
    """Weights for some rows, learnt from the pages outside a fold.

    `weighted` is the multinomial estimate, with each feature weighted by how far apart the labels' centroids are in it.
    `boosted` is the complement one, with each page counted by how badly the centroids place it. `discriminative` sets
    a label's missed pages against those mistaken for it, so a word gains nothing from pages that others explain.
    """
    plain, missed = _Multinomials(vectors), _Multinomials(vectors)
    for block in vectors.outside(fold):
        shares = vectors.targets.shares(block.pages)
        block.add_to(plain.feature_counts, shares)
        plain.class_counts += shares.sum(axis=0)
    norms, mistaken = plain.norms(), np.zeros_like(plain.feature_counts)
    centroids = plain.feature_counts.take(rows, axis=0) / norms.take(vectors.groups[rows], axis=0)
    multinomial, complement = plain.log_probabilities(rows), plain.log_probabilities(rows, complement=True)

    scores = _Scores(vectors, fold, plain.feature_counts, 1 / norms)
    scores.count_errors(missed, mistaken)
    boosted = missed.log_probabilities(rows, complement=True)
    ratios = np.log((missed.feature_counts + ERROR_ALPHA) / (mistaken + ERROR_ALPHA))
    _Scores(vectors, fold, ratios, np.ones_like(norms), scores).count_errors(missed, mistaken)
    for_label, against = (table.take(rows, axis=0) + 2 * ERROR_ALPHA for table in (missed.feature_counts, mistaken))

    apart = centred(centroids)
    return {
        "complement": complement,
        "multinomial": multinomial,
        "weighted": centred(multinomial) * np.sqrt(np.einsum("fl,fl->f", apart, apart))[:, None],
        "boosted": boosted,
        "discriminative": np.log(for_label / against),
    }


class _Scores:
    """Of the training pages under a table of weights, or under earlier scores and a step of that table."""

    def __init__(
        self, vectors: Vectors, fold: int | None, table: Array, scales: Array, earlier: "_Scores | None" = None
    ) -> None:
        self._vectors, self._fold, scales = vectors, fold, scales * EMPHASIS.reshape(GROUPS, 1) ** 2
        blocks = vectors.outside(fold)
        self._keep(centred(np.einsum("pgl,gl->pl", block.times(table, vectors.groups), scales)) for block in blocks)
        if earlier:
            self._keep(old + LEARNING_RATE * new for old, new in zip(earlier.standard(), self.standard(), strict=True))

    def _keep(self, blocks: Iterable[Array]) -> None:
        spool, squares, size = Spool(), 1e-12, 1e-12
        for scores in blocks:
            spool.append([scores])
            squares, size = squares + float(np.square(scores).sum()), size + scores.size
        self._spool, self._deviation = spool, (squares / size) ** 0.5

    def standard(self) -> Iterator[Array]:
        return (scores / self._deviation for (scores,) in self._spool)

    def count_errors(self, missed: _Multinomials, mistaken: Array) -> None:
        """Count each page for its label by what that lacks of certainty, and against its rivals by what they get."""
        for block, scores in zip(self._vectors.outside(self._fold), self.standard(), strict=True):
            shares, chances = self._vectors.targets.shares(block.pages), softmax(scores / TEMPERATURE)
            lacking, wrong = shares * (1 - chances), chances * (shares == 0)
            np.put_along_axis(wrong, np.argsort(wrong, axis=1)[:, :-RIVALS], 0, axis=1)
            block.add_to(missed.feature_counts, lacking)
            block.add_to(mistaken, wrong)
            missed.class_counts += lacking.sum(axis=0)
