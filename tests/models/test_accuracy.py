"""The figures of docs/accuracy.md, less a little for rounding. A drop fails the build."""

import pytest

from benchmarks.accuracy import cross_validated_peer, on_other_topics, on_other_universities
from classifier import evaluate, train
from classifier.classify import classify
from classifier.corpus.read import read_corpus
from tests.support import shared


@pytest.mark.slow
@pytest.mark.parametrize(("method", "accuracy", "recall"), [("bayes", 0.93, 0.84), ("svm", 0.93, 0.84)])
def test_topics(odp_pages, method, accuracy, recall):
    model = train(odp_pages / "train.tsv", method)
    result = evaluate(odp_pages / "dev.tsv", model)
    assert result.figures.accuracy >= accuracy
    assert result.figures.recall_at_1_percent >= recall
    assert result.figures.calibration_error < 0.03
    assert model.about["held_out"]["accuracy"] == pytest.approx(result.figures.accuracy, abs=0.015)


@pytest.mark.slow
def test_pages_about_other_things_or_in_other_languages_get_no_label(odp_pages, modern_pages):
    model = train(odp_pages / "train.tsv")
    given = [one.confidence for one in on_other_topics(model, shared("data/site-texts.csv")) if one.label]
    assert len(given) <= 50
    assert sum(confidence > 0.9 for confidence in given) <= 14
    assert model.about["held_out"]["unsure"] < 0.06
    german = [row.label for row in classify(read_corpus(modern_pages, labelled=False), model) if row.language == "de"]
    assert sum(map(bool, german)) < 0.04 * len(german)


@pytest.mark.slow
def test_sites_unlike_the_training_ones(page_functions):
    assert on_other_universities(page_functions, "bayes") >= 0.938


@pytest.mark.slow
def test_indonesian_gambling_sites():
    corpus = shared("data/gambling-indonesian.csv")
    assert evaluate(corpus).figures.accuracy >= max(0.988, cross_validated_peer("LinearSVC", corpus).accuracy)


@pytest.mark.slow
def test_classify_agrees_with_evaluate_on_every_page(odp_pages):
    model, pages = train(odp_pages / "train.tsv"), list(read_corpus(odp_pages / "dev.tsv"))
    best = [max(row.scores, key=row.scores.get) for row in classify(pages, model)]
    right = sum((label,) == page.labels for label, page in zip(best, pages, strict=True))
    assert right / len(pages) == evaluate(pages, model).figures.accuracy
