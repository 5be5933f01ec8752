"""The figures of docs/accuracy.md, less a little for rounding. A drop fails the build."""

import pytest

from benchmarks.accuracy import cross_validated_peer
from classifier import evaluate, train
from classifier.classify import classify
from classifier.corpus.read import read_corpus
from tests.support import shared


@pytest.mark.parametrize(("method", "accuracy", "recall"), [("bayes", 0.928, 0.87), ("svm", 0.93, 0.87)])
def test_topics(odp_pages, method, accuracy, recall):
    model = train(odp_pages / "train.tsv", method)
    result = evaluate(odp_pages / "dev.tsv", model)
    assert result.figures.accuracy >= accuracy
    assert result.figures.recall_at_1_percent >= recall
    assert result.figures.calibration_error < 0.03
    assert model.about["held_out"]["accuracy"] == pytest.approx(result.figures.accuracy, abs=0.015)


def test_indonesian_gambling_sites():
    corpus = shared("data/gambling-indonesian.csv")
    assert evaluate(corpus).figures.accuracy >= max(0.988, cross_validated_peer("LinearSVC", corpus).accuracy)


def test_classify_agrees_with_evaluate_on_every_page(odp_pages):
    model, pages = train(odp_pages / "train.tsv"), list(read_corpus(odp_pages / "dev.tsv"))
    best = [max(row.scores, key=row.scores.get) for row in classify(pages, model)]
    right = sum((label,) == page.labels for label, page in zip(best, pages, strict=True))
    assert right / len(pages) == evaluate(pages, model).figures.accuracy
