"""The classifier as a scikit-learn estimator. It needs no scikit-learn itself."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from classifier.corpus.read import document_of
from classifier.document import Document, Example, content_of, plain_label
from classifier.errors import UserError
from classifier.model.scorer import Scorers, Verdict
from classifier.model.tokens import Array
from classifier.model.weights import Model
from classifier.parallel import in_order
from classifier.training import Trainer

Input = str | bytes | Path | Document | Example  # plain text or HTML, a file, or what is already read
_PARAMETERS = ("method", "threshold", "false_positive_rate", "top_k", "n_jobs")
_MISSING: Any = object()


def _example(item: Input, labels: tuple[str, ...] = ()) -> Example:
    if isinstance(item, Example):
        return Example(item.content, labels, item.url, item.source)
    if not isinstance(item, str | bytes | Path | Document):
        raise UserError(f"Each item of X is text, HTML, a Path, a Document or an Example, not {item!r:.60}.")
    return Example(content_of(item) if isinstance(item, str | bytes) else item, labels)


def _items(pages: Iterable[Input]) -> Iterable[Input]:
    if isinstance(pages, str | bytes) or getattr(pages, "ndim", 1) != 1:
        raise UserError("X is a list or a single column of pages, not one page or a table.")
    return pages


class PageClassifier:
    """`fit`, `partial_fit`, `predict` and `predict_proba` over texts or pages. `model_` is an ordinary `Model`."""

    def __init__(
        self,
        method: str = "bayes",
        *,
        threshold: float | None = None,
        false_positive_rate: float | None = None,
        top_k: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method, self.threshold, self.false_positive_rate = method, threshold, false_positive_rate
        self.top_k, self.n_jobs = top_k, n_jobs
        self._trainer: Trainer | None = None
        self._model: Model | None = None
        self._classes: dict[str, Any] = {}  # by the name that the model has for each; the first spelling stands

    def __repr__(self) -> str:
        return f"PageClassifier(method={self.method!r})"

    def fit(self, X: Iterable[Input], y: Iterable[Any]) -> Self:
        self._trainer, self._model, self._classes = None, None, {}
        self._model = self.partial_fit(X, y).model_
        return self

    def partial_fit(self, X: Iterable[Input], y: Iterable[Any], classes: object = None) -> Self:
        """Add examples. The result is that of one `fit` on all of them, so `classes` need not be given."""
        if self._trainer is None:
            if self._model:
                raise UserError("A pickled estimator has lost its counts, so it cannot go on: call fit.")
            self._trainer = Trainer(self.method, self.threshold, self.false_positive_rate, self._workers)
        self._model = None
        self._trainer.add(self._examples(X, y))
        return self

    @property
    def model_(self) -> Model:
        if self._model is None:
            if self._trainer is None:
                raise AttributeError("This PageClassifier is not fitted yet: call fit first.")
            self._model = self._trainer.model()
        return self._model

    @property
    def classes_(self) -> Array:
        return np.array(sorted(self._classes[label] for label in self.model_.labels))

    def verdicts(self, X: Iterable[Input]) -> Iterator[Verdict]:
        """With the evidence, and with no label where the model is unsure."""
        scorers = Scorers(self.model_, self.top_k)
        found = in_order(lambda item: scorers.scorer.score(document_of(_example(item))), _items(X), self._workers)
        return map(self._as_given, found)

    def predict_proba(self, X: Iterable[Input]) -> Array:
        labels = [str(one) for one in sorted(self._classes[label] for label in self.model_.labels)]
        return np.array([[one.scores[label] for label in labels] for one in self.verdicts(X)]).reshape(-1, len(labels))

    def predict(self, X: Iterable[Input]) -> Array:
        """The best label of each page, sure or not."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def score(self, X: Iterable[Input], y: Iterable[Any]) -> float:
        truth = (self._classes.get(plain_label(str(label)), label) for label in y)
        return float(np.mean([guess == label for guess, label in zip(self.predict(X), truth, strict=True)]))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - _PARAMETERS:
            raise UserError(f"PageClassifier has no parameter '{min(unknown)}'.")
        vars(self).update(parameters)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_trainer": None, "_model": self.model_ if self._trainer else self._model}

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self._trainer or self._model)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)

    @property
    def _workers(self) -> int | None:
        return self.n_jobs if self.n_jobs and self.n_jobs > 0 else None

    def _as_given(self, verdict: Verdict) -> Verdict:
        labels = [str(self._classes[label]) for label in verdict.labels]
        scores = {str(self._classes[label]): score for label, score in verdict.scores.items()}
        return replace(verdict, label=labels[0] if labels else None, labels=labels, scores=scores)

    def _examples(self, X: Iterable[Any], y: Iterable[Any]) -> Iterator[Example]:
        for item, target in zip_longest(_items(X), y, fillvalue=_MISSING):
            if item is _MISSING or target is _MISSING:
                raise UserError("X and y differ in length.")
            labels = {
                plain_label(str(one)): one for one in (target if isinstance(target, list | tuple | set) else [target])
            }
            if any(one is None or one != one for one in labels.values()):  # NaN is how pandas spells an empty cell
                raise UserError("y has an empty label.")
            self._classes = labels | self._classes
            yield _example(item, tuple(labels))
