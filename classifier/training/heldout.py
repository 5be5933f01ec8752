"""What a method says of pages whose sites it was not trained on."""

from typing import NamedTuple

import numpy as np

from classifier.model.tokens import Array
from classifier.model.weights import Model
from classifier.training.counts import Counts
from classifier.training.metrics import Scored

FOLDS = 5
TRAINING_SAMPLE = 2000
MOST_SCORES = 120_000  # pages times labels
FEWEST_PAGES = 5  # of a label, whatever that comes to


class Fitted(NamedTuple):
    model: Model
    held_out: Scored
    pages: Array  # the numbers of the held-out pages
    training: Scored  # a sample of the pages that it was trained on


def spread(pages: int) -> Array:
    """The numbers of a sample of the training pages."""
    return np.arange(0, pages, 1 + pages // TRAINING_SAMPLE)


def sample(counts: Counts, folds: Array) -> tuple[Array, Array]:
    """The pages to hold out in turn, and how many each stands for. In a large corpus, common labels are thinned."""
    first = counts.targets().first
    labels, sizes = np.unique(first, return_counts=True)
    most = int(sizes.max())
    while most > FEWEST_PAGES and np.minimum(sizes, most).sum() * len(labels) > MOST_SCORES:
        most = most * 9 // 10
    weights = np.zeros(len(first))
    for label in labels:
        own = np.flatnonzero(first == label)
        if len(np.unique(folds[own])) > 1:  # or there would be nothing left to learn it from
            chosen = np.random.default_rng(0).choice(own, most, replace=False) if len(own) > most else own
            weights[chosen] = len(own) / len(chosen)
    pages = np.flatnonzero(weights)
    return pages, weights[pages]
