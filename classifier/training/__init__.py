"""From labelled examples to a model. Every method starts from the same counts and ends in the same kind of file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike

import msgspec
import numpy as np

from classifier.corpus.read import document_of
from classifier.corpus.splits import Groups
from classifier.document import Example
from classifier.errors import UserError, require
from classifier.model.file import METHODS
from classifier.model.scope import usual_threshold
from classifier.model.scorer import Scorer
from classifier.model.tokens import Reading
from classifier.model.weights import PAPERS, Model
from classifier.parallel import usable_cores
from classifier.training import bayes, exact, linear, overlap, scope, svm
from classifier.training.corpora import Corpora, Corpus
from classifier.training.counts import Counts, labels_of
from classifier.training.extend import DENIAL, OTHER, extended
from classifier.training.heldout import FOLDS, Fitted
from classifier.training.metrics import Scored, histograms, measure, thresholds_for
from classifier.training.words import Words


def train(
    corpus: Corpus = (),
    method: str = "bayes",
    *,
    base: Model | str | PathLike[str] | None = None,
    words: Words = (),
    threshold: float | None = None,
    false_positive_rate: float | None = None,
    keep_thin: bool = False,
    workers: int | None = None,
) -> Model:
    """Train on a folder, a table, a harvest's run, an iterable of `Example`, or a list of any of these.

    The held-out figures are in the model's `about["held_out"]`. A harvest's `test` split is left out, and so are its
    thin pages without `keep_thin`. With a `base`, such as "builtin", the corpus and `words` add to that model.
    """
    if base is not None:
        if method != "bayes" or false_positive_rate is not None:
            raise UserError("A base keeps its own method, and has no pages to measure a false-positive rate on.")
        corpora = Corpora(corpus, keep_thin)
        model = extended(base, corpora.for_training(), words, threshold)
        credits = list(dict.fromkeys([*model.about.get("attribution", []), *corpora.attribution]))
        return replace(model, about=model.about | corpora.about | {"attribution": credits})
    if words:
        raise UserError("Words add a label to a base: also give --base builtin.")
    trainer, corpora = Trainer(method, threshold, false_positive_rate, workers), Corpora(corpus, keep_thin)
    trainer.add(corpora.for_training())
    try:
        model = trainer.model()
    except UserError as error:
        if corpora.test_pages:
            raise UserError(f"{error} The test split, with {corpora.test_pages:,} more, is not learnt from.") from error
        raise
    return replace(model, about=model.about | corpora.about)


class Trainer:
    """Takes examples in any number of parts, and makes a model of all that it has been given so far."""

    def __init__(self, method: str, threshold: float | None, rate: float | None, workers: int | None) -> None:
        if method not in METHODS:
            raise UserError(f"There is no method '{method}': choose from {', '.join(METHODS)}.")
        if threshold is not None and rate is not None:
            raise UserError("Give a threshold or a false-positive rate, not both.")
        if not all(value is None or 0 <= value <= 1 for value in (threshold, rate)):
            raise UserError("A threshold or a false-positive rate is a number from 0 to 1.")
        if method == "svm":
            require("sklearn", "svm")  # before the corpus is read, which may take long
        np.empty(30 << 20, np.uint8)  # once this is freed, glibc reuses large blocks instead of mapping each afresh
        self._method, self._threshold, self._rate = method, threshold, rate
        self._workers = workers or usable_cores()
        self._counts = Counts(Reading.PAPERS if method in PAPERS else Reading.FORMS)
        self._denials: list[Example] = []

    def add(self, examples: Iterable[Example]) -> None:
        self._counts.add(self._affirmed(examples), self._workers)

    def model(self) -> Model:
        self._settle_denials()
        targets, groups = self._counts.targets(), self._counts.groups()
        model, held_out, pages, training = self._fit(groups)
        if self._method not in PAPERS:
            arrays, held_out = scope.topic_test(self._counts, np.array(groups.folds(FOLDS)), pages, held_out)
            card = msgspec.structs.replace(model.card, languages=scope.languages(self._counts))
            model = replace(model, card=card, arrays=model.arrays | arrays)
        model = model.with_thresholds(self._thresholds(model, held_out))
        about = {
            "pages": len(self._counts),
            "pages_by_label": dict(zip(targets.labels, targets.sizes.tolist(), strict=True)),
            "false_positive_rate": self._rate,
            "training_confidence": histograms(training.scores, training.truth).tolist(),
            "held_out": None,
        }
        if len(pages):
            divided = [targets.labels[label] for label in groups.divided]
            figures = measure(model.card, held_out, np.array(groups.site_of)[pages], divided)
            about["held_out"] = msgspec.json.decode(msgspec.json.encode(figures))
        return replace(model, arrays=model.arrays | overlap.record(self._counts.identities), about=about)

    def _fit(self, groups: Groups) -> Fitted:
        folds = np.array(groups.folds(FOLDS))
        if self._method in PAPERS:
            return exact.fit(self._method, self._counts, folds)
        if self._method == "svm":
            return linear.fit("svm", self._counts, folds, svm.estimates, svm.BLEND, threads=1)
        return linear.fit("bayes", self._counts, folds, bayes.estimates, bayes.BLEND, self._workers)

    def _thresholds(self, model: Model, held_out: Scored) -> list[float]:
        labels = len(model.labels)
        if self._rate is None:
            usual = 0.5 if self._method in PAPERS else usual_threshold(labels)
            return [usual if self._threshold is None else self._threshold] * labels
        if not held_out.truth.any(axis=0).all():
            raise UserError("A false-positive rate is measured on held-out pages: each label needs at least two.")
        return thresholds_for(held_out, self._rate, model.card.multi_label)

    def _affirmed(self, examples: Iterable[Example]) -> Iterator[Example]:
        for example in examples:
            given = labels_of(example)
            if labels := tuple(label for label in given if not label.startswith(DENIAL)):
                yield msgspec.structs.replace(example, labels=labels)
            else:
                self._denials.append(msgspec.structs.replace(example, labels=given))

    def _settle_denials(self) -> None:
        """Give each page that only lacks a label the best of the others. A label unknown here teaches nothing."""
        labels, denials, self._denials = self._counts.targets().labels, self._denials, []
        denials = [example for example in denials if any(DENIAL + label in example.labels for label in labels)]
        scorer = Scorer(self._fit(self._counts.groups()).model) if denials and len(labels) > 2 else None
        settled = []
        for example in denials:
            allowed = [label for label in labels if DENIAL + label not in example.labels] or [OTHER]
            scores = scorer.score(document_of(example)).scores if scorer else {}
            _, best = max((scores.get(label, 0), label) for label in allowed)
            settled.append(msgspec.structs.replace(example, labels=(best,)))
        self._counts.add(settled, self._workers)
