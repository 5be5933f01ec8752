"""The discriminative alternative: scikit-learn's linear SVM as one more estimate to blend with Naïve Bayes."""

import warnings

import numpy as np

from classifier.errors import require
from classifier.model.tokens import Array
from classifier.training import bayes
from classifier.training.vectors import EMPHASIS, Vectors

BLEND = {name: share / 2 for name, share in bayes.BLEND.items()} | {"svm": 0.5}


def estimates(vectors: Vectors, fold: int | None, rows: Array) -> dict[str, Array]:
    """Not for two threads at once: LIBLINEAR has one random number generator."""
    svm, sparse = require("sklearn.svm", "svm"), require("scipy.sparse", "svm")
    emphasis, matrices, targets = EMPHASIS[vectors.groups], [], []
    for block in vectors.outside(fold):
        values = (block.values * emphasis[block.rows], block.rows, block.offsets.astype(np.int32))
        matrices.append(sparse.csr_matrix(values, (len(block.pages), len(emphasis)), np.float64))
        targets.append(vectors.targets.of(block.pages))
    pages, weights = sparse.vstack(matrices), np.zeros((len(rows), len(vectors.targets.labels)), np.float32)
    for label, own in enumerate(np.concatenate(targets).T):
        if own.any() and not own.all():
            with warnings.catch_warnings(action="ignore"):  # an unconverged machine is judged on held-out sites too
                machine = svm.LinearSVC(dual=True, tol=0.01, random_state=0).fit(pages, own)
            weights[:, label] = machine.coef_[0, rows] * emphasis[rows]
    return bayes.estimates(vectors, fold, rows) | {"svm": weights}
