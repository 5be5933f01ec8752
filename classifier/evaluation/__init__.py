"""Test a model on a corpus, or cross-validate a method by site."""

from collections.abc import Iterator

import numpy as np

from classifier.errors import UserError
from classifier.evaluation.pages import Pages
from classifier.evaluation.results import Evaluation
from classifier.evaluation.trial import Options, Trial
from classifier.model.tokens import Array
from classifier.model.weights import Model
from classifier.training import Trainer, overlap, train
from classifier.training.corpora import TEST, Corpora, Corpus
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
    predictions: bool = False,
    workers: int | None = None,
) -> Evaluation:
    """Test `model`, or without one cross-validate `method`. `curves` adds the runs by k, and `predictions` the rows.

    `train_fraction` alone trains once, on that share of the sites, and tests on the rest. With `folds`, it thins each
    fold's training sites. A model that was trained on a harvest is tested on that harvest's `test` split alone.
    """
    if model and (method or folds or train_fraction):
        raise UserError("A model is tested as it is: a method, folds and a training fraction are for cross-validation.")
    if (folds is not None and folds < 2) or (train_fraction is not None and not 0 < train_fraction < 1):
        raise UserError("Cross-validation needs at least 2 folds, and a training fraction between 0 and 1.")
    method = method or "bayes"
    Trainer(method, threshold, None, workers)  # refuses wrong settings before the corpus is read
    corpora = Corpora(corpus, keep_thin)
    pages, options = Pages(corpora, workers, predictions), Options(threshold, top_k, curves, predictions, workers)
    if model:
        return _tested(model, pages, _named(corpora), options)
    pages.targets.require_several()
    trial = Trial(pages, pages.targets.labels, options)
    for training, testing in _splits(pages, folds, train_fraction):
        if len(np.unique(pages.targets.first[training])) < 2 or not testing.any():
            raise UserError("The corpus is too small to divide so: each label needs at least two different pages.")
        trial.test(train(pages.examples(training), method, workers=workers), testing)
    how = [f"{folds or FOLDS}-fold cross-validation by site"] * bool(folds or not train_fraction)
    how += [f"trained on {train_fraction:.0%} of the sites"] if train_fraction else []
    divided = [pages.targets.labels[label] for label in pages.groups.divided]
    return trial.result(", ".join([f"{method} on {_named(corpora)}", *how]), divided)


def _tested(model: Model, pages: Pages, name: str, options: Options) -> Evaluation:
    seen = overlap.seen(model, pages.identities, pages.hosts)
    wanted = np.isin(pages.splits, ("", TEST))
    if not seen[~wanted].any():
        wanted[:] = True
    elif not wanted.any():
        raise UserError(
            f"The model was trained on {name}, with no site in its test split: leave out --model to cross-validate."
        )
    trial = Trial(pages, model.labels, options)
    trial.test(model, wanted)
    result = trial.result(f"{model.card.id} on {'' if wanted.all() else 'the test split of '}{name}")
    if seen[wanted].any():
        result.warnings.append(
            f"{seen[wanted].sum():,} of the {wanted.sum():,} test pages are from sites that the model was trained on, "
            "or copies of its pages, so these figures are too good."
        )
    return result


def _named(corpora: Corpora) -> str:
    return ", ".join(corpora.names) or "the examples"


def _splits(pages: Pages, folds: int | None, fraction: float | None) -> Iterator[tuple[Array, Array]]:
    groups, numbers = pages.groups, np.arange(len(pages))

    def thinned(training: Array) -> Array:
        return np.isin(numbers, groups.portion(numbers[training].tolist(), fraction)) if fraction else training

    if fraction and not folds:
        training = thinned(np.ones(len(pages), bool))
        yield training, ~training
        return
    fold_of = np.array(groups.folds(folds or FOLDS))
    for fold in np.unique(fold_of):
        yield thinned(fold_of != fold), fold_of == fold
