"""Train `bayes` and `svm`: score each fold with what the others teach, blend on those scores, then learn from all."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import numpy as np

from classifier.kernels.layout import GROUPS, KINDS, TEXT
from classifier.model.papers import softmax
from classifier.model.tokens import Array
from classifier.model.weights import Model
from classifier.training import blend
from classifier.training.bayes import centred
from classifier.training.counts import Counts
from classifier.training.heldout import FOLDS, Fitted, sample, spread
from classifier.training.metrics import Scored
from classifier.training.vectors import EMPHASIS, PADDING, Vectors

Estimates = Callable[[Vectors, int | None, Array], dict[str, Array]]  # tables by feature and label

HINT = 0.5  # the size of a new page's scores, beside a training page's
LANGUAGE_SLACK = 3.0  # unfamiliar words that any text may have


def fit(
    method: str, counts: Counts, folds: Array, estimates: Estimates, start: Mapping[str, float], threads: int
) -> Fitted:
    vectors = Vectors(counts, folds)
    pages, weights = sample(counts, vectors.folds)
    labels, every_row = vectors.targets.labels, np.arange(len(vectors.keys), dtype=np.int32)
    scores, familiar = np.zeros((len(pages), len(labels), GROUPS, len(start)), "f4"), np.zeros(len(pages))

    def stacked(fold: int | None, rows: Array) -> Array:
        tables = estimates(vectors, fold, rows)
        return np.stack([tables[name] for name in start], axis=2)

    with ThreadPoolExecutor(threads) as pool:
        learning = pool.submit(stacked, None, every_row)
        score_fold = partial(_score_fold, vectors, stacked, pages, scores, familiar)
        list(pool.map(score_fold, np.unique(vectors.folds[pages]).tolist()))
    table = learning.result()

    sizes = _sizes(scores, table, vectors)
    present = np.array([span.stop > span.start for span in vectors.spans])
    prior = blend.Prior(np.outer(EMPHASIS * present, [*start.values()]).ravel(), len(labels), len(pages))
    parts = (scores / sizes.astype("f4")).reshape(len(pages), len(labels), sizes.size)
    evidence = blend.Evidence(parts, vectors.targets.shares(pages), weights / weights.mean() if len(pages) else weights)
    best = blend.fit(evidence, prior, prior.mean)
    factors = (best[: sizes.size].reshape(sizes.shape) / sizes).astype(np.float32)

    arrays = {
        "keys": vectors.keys,
        "rows": every_row,
        "groups": vectors.groups,
        "weights": centred(np.einsum("fle,fe->fl", table, factors[vectors.groups])).astype("f2"),
        "idf": vectors.idf,
        "familiarity": _is_word(vectors.keys),
        "bias": best[sizes.size :],
        "gates": np.zeros(len(labels), np.uint8),
        "shape": np.append(PADDING, 0.0),
        "language": np.array([_least_familiar(familiar, counts.words[pages]), LANGUAGE_SLACK]),
    }
    held_out = Scored(_tested(evidence, vectors.folds[pages], prior, best), vectors.targets.of(pages), weights)
    model = Model.new(method, counts.reading, labels, arrays)
    return Fitted(model, held_out, pages, _training_scores(model, vectors))


def _training_scores(model: Model, vectors: Vectors) -> Scored:
    wanted = np.isin(np.arange(len(vectors.folds)), spread(len(vectors.folds)))
    blocks = (block.select(wanted, model.arrays["rows"]) for block in vectors.outside(None))
    pages, scores = zip(
        *((block.pages, block.times(model.weights, vectors.groups).sum(axis=1)) for block in blocks), strict=True
    )
    truth = vectors.targets.of(np.concatenate(pages))
    return Scored(softmax(np.concatenate(scores) + model.arrays["bias"]), truth, np.ones(len(truth)))


def _is_word(keys: Array) -> Array:
    return np.asarray(keys & np.uint64(KINDS - 1) == TEXT, np.float32)


def _score_fold(
    vectors: Vectors, learn: Callable[[int, Array], Array], pages: Array, scores: Array, familiar: Array, fold: int
) -> None:
    """Fill in, for the fold's share of `pages`, each estimate's scores and the number of words that it knows."""
    rows, idf = vectors.shared_with(fold)
    table = learn(fold, rows)
    groups, words = vectors.groups[rows], _is_word(vectors.keys[rows])[:, None]
    wanted, renumbered = np.zeros(len(vectors.folds), bool), np.full(len(vectors.keys), -1, np.int32)
    wanted[pages], renumbered[rows] = True, np.arange(len(rows))
    for block in vectors.counted(fold):
        block = block.select(wanted, renumbered)
        places = np.searchsorted(pages, block.pages)
        found = block.normalised(idf, groups, PADDING).times(table, groups).swapaxes(1, 2)
        scores[places] = found - found.mean(axis=1, keepdims=True)
        familiar[places] = block.times(words, groups)[:, TEXT, 0]


def _sizes(scores: Array, table: Array, vectors: Vectors) -> Array:
    """The usual size of each estimate's scores in each group. Training pages give a hint, for when few are held out."""
    seen = np.concatenate([block.times(table, vectors.groups) for block in islice(vectors.outside(None), FOLDS)])
    hint = HINT**2 * seen.var(axis=2).mean(axis=0) + 1e-9
    return np.asarray(np.sqrt((np.square(scores).mean(axis=1).sum(axis=0) + hint) / (len(scores) + 1)))


def _tested(evidence: blend.Evidence, folds: Array, prior: blend.Prior, best: Array) -> Array:
    """Each page's probabilities under a blend that was not fitted to its fold either."""
    chances = np.zeros(evidence.shares.shape)
    for fold in np.unique(folds):
        own = blend.fit(evidence.only(folds != fold), prior, best)
        chances[folds == fold] = softmax(blend.logits(evidence.scores[folds == fold], own))
    return chances


def _least_familiar(familiar: Array, words: Array) -> float:
    """A share of known words that held-out pages easily reach, and text in another language does not."""
    shares = np.sort(np.minimum(1, (familiar + LANGUAGE_SLACK) / np.maximum(words, 1))[words > 0])
    if not len(shares):
        return 0.0
    trust = len(shares) / (len(shares) + 20)  # a few pages say little of what the next one may be like
    return float(trust * min(0.45 * np.median(shares), 0.8 * shares[len(shares) // 100]))
