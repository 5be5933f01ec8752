"""Test a model on a corpus, or cross-validate a method by site."""

from collections.abc import Iterator

import numpy as np

from classifier.errors import UserError
from classifier.evaluation.pages import Pages
from classifier.evaluation.trial import Evaluation, Trial
from classifier.model.tokens import Array
from classifier.model.weights import Model
from classifier.training import Trainer, train
from classifier.training.corpora import Corpora, Corpus
from classifier.training.heldout import FOLDS


def evaluate(
    corpus: Corpus,
    model: Model | None = None,
    *,
    method: str | None = None,
    folds: int | None = None,
    train_fraction: float | None = None,
    keep_thin: bool = False,
    threshold: float | None = None,
    top_k: int | None = None,
    curves: bool = False,
    workers: int | None = None,
) -> Evaluation:
    """Test `model`, or without one cross-validate `method`. `curves` adds the runs by k and by threshold.

    `train_fraction` alone trains once, on that share of the sites, and tests on the rest. With `folds`, it thins each
    fold's training sites.
    """
    if model and (method or folds or train_fraction):
        raise UserError("A model is tested as it is: a method, folds and a training fraction are for cross-validation.")
    if (folds is not None and folds < 2) or (train_fraction is not None and not 0 < train_fraction < 1):
        raise UserError("Cross-validation needs at least 2 folds, and a training fraction between 0 and 1.")
    method = method or "bayes"
    Trainer(method, threshold, None, workers)  # refuses wrong settings before the corpus is read
    corpora = Corpora(corpus, keep_thin)
    pages = Pages(corpora, workers)
    trial = Trial(pages, model.labels if model else pages.targets.labels, threshold, top_k, curves, workers)
    if model:
        trial.test(model, np.ones(len(pages), bool))
        return trial.result(f"{model.card.id} on {_named(corpora)}")
    pages.targets.require_several()
    for training, testing in _splits(pages, folds, train_fraction):
        if len(np.unique(pages.targets.first[training])) < 2 or not testing.any():
            raise UserError("The corpus is too small to divide so: each label needs at least two different pages.")
        trial.test(train(pages.examples(training), method, workers=workers), testing, held_out=True)
    how = [f"{folds or FOLDS}-fold cross-validation by site"] * bool(folds or not train_fraction)
    how += [f"trained on {train_fraction:.0%} of the sites"] if train_fraction else []
    return trial.result(", ".join([f"{method} on {_named(corpora)}", *how]))


def _named(corpora: Corpora) -> str:
    return ", ".join(corpora.names) or "the examples"


def _splits(pages: Pages, folds: int | None, fraction: float | None) -> Iterator[tuple[Array, Array]]:
    groups, numbers = pages.groups(), np.arange(len(pages))

    def thinned(training: Array) -> Array:
        return np.isin(numbers, groups.portion(numbers[training].tolist(), fraction)) if fraction else training

    if fraction and not folds:
        training = thinned(np.ones(len(pages), bool))
        yield training, ~training
        return
    fold_of = np.array(groups.folds(folds or FOLDS))
    for fold in np.unique(fold_of):
        yield thinned(fold_of != fold), fold_of == fold
