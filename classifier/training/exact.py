"""Train the papers' methods, which is only to count."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from classifier.errors import UserError
from classifier.model.papers import FORMULAS, posterior
from classifier.model.tokens import Array, groups_of
from classifier.model.weights import Model
from classifier.training.counts import Counts
from classifier.training.heldout import Fitted, sample, spread
from classifier.training.metrics import Scored


def fit(method: str, counts: Counts, folds: Array) -> Fitted:
    targets = counts.targets()
    model = _counted(method, counts, np.ones(len(counts), bool))
    if label := _label_without_contrast(model):
        raise UserError(f"The label '{label}' has no words, or all of them: {method} cannot be trained on that.")
    pages, weights = sample(counts, folds)
    scores, scored = np.zeros((len(pages), len(targets.labels))), np.zeros(len(pages), bool)
    for fold in np.unique(folds[pages]):
        others, inside = _counted(method, counts, folds != fold), folds[pages] == fold
        if not _label_without_contrast(others):
            scores[inside], scored[inside] = list(_scores(others, counts, pages[inside])), True
    seen = spread(len(counts))
    training = Scored(np.array(list(_scores(model, counts, seen))), targets.of(seen), np.ones(len(seen)))
    return Fitted(model, Scored(scores[scored], targets.of(pages[scored]), weights[scored]), pages[scored], training)


def _counted(method: str, counts: Counts, wanted: Array) -> Model:
    targets, rows = counts.targets(), np.arange(counts.size, dtype=np.int32)
    table, pages = np.zeros((counts.size, len(targets.labels) + 1), np.int64), np.zeros(len(targets.labels), np.int64)
    for block in counts.blocks():
        block = block.select(wanted, rows)
        own, times, lengths = targets.of(block.pages), block.values.astype(np.int64), np.diff(block.offsets)
        pages += own.sum(axis=0)
        np.add.at(table[:, -1], block.rows, times)
        for label in np.flatnonzero(own.any(axis=0)):
            inside = np.repeat(own[:, label], lengths)
            np.add.at(table[:, label], block.rows[inside], times[inside])
    arrays = {
        "keys": counts.keys.copy(),
        "rows": rows,
        "groups": groups_of(counts.keys),
        "counts": table,
        "pages": pages,
    }
    return Model.new(method, counts.reading, targets.labels, arrays)


def _label_without_contrast(model: Model) -> str | None:
    *totals, everything = model.arrays["counts"].sum(axis=0)
    return next((label for label, total in zip(model.labels, totals, strict=True) if total in (0, everything)), None)


def _scores(model: Model, counts: Counts, pages: Array) -> Iterator[Array]:
    formula, wanted = FORMULAS[model.method](model), np.isin(np.arange(len(counts)), pages)
    for block in counts.blocks():
        block = block.select(wanted, model.arrays["rows"])
        for start, end in pairwise(block.offsets):
            times = block.values[start:end].astype(np.int64)
            yield posterior(formula, block.rows[start:end], times, int(times.sum()), None)
