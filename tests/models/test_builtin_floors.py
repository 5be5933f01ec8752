"""The built-in model on real pages, at its default thresholds. docs/builtin.md gives the figures."""

import csv
from collections import defaultdict

import numpy as np
import pytest

from benchmarks.builtin import is_right, scored, share, where
from classifier import Example, Model
from classifier.classify import classify
from classifier.corpus.read import read_corpus
from classifier.page.language import language_of
from classifier.state import State
from tests.support import shared

pytestmark = pytest.mark.slow

GUARDED = ("adult", "gambling")
CLASSES = {
    "Travel": "travel", "Sports": "sports", "Games": "games", "Food": "food_and_drink", "News": "news_and_media",
    "E-Commerce": "shopping", "Law and Government": "law_and_government",
    "Health and Fitness": "health|beauty_and_fitness",
}  # fmt: skip


@pytest.fixture(scope="module")
def english(web_data):
    return scored(web_data / "english.csv")


@pytest.fixture(scope="module")
def languages(web_data):
    return scored(web_data / "languages.csv")


def test_topics_in_32_languages(web_data):
    right = defaultdict(list)
    for row in scored(web_data / "topics.csv"):
        right[row["language"]].append(is_right(row))
    accuracies = list(map(np.mean, right.values()))
    assert set(right) == set(Model.builtin().card.languages)
    assert len(accuracies) == 32
    assert np.mean(accuracies) >= 0.87
    assert min(accuracies) >= 0.72


def test_english_topics(english):
    assert np.mean([is_right(row) for row in english if row["topics"]]) >= 0.68


def test_a_topics_confidence_is_about_how_often_it_is_right(english):
    rows = [row for row in english if row["topics"] and row["verdict"].label]
    confidences, right = np.array([row["verdict"].confidence for row in rows]), np.array(list(map(is_right, rows)))
    for band in np.array_split(np.argsort(confidences), 5):
        assert right[band].mean() == pytest.approx(confidences[band].mean(), abs=0.06)


def test_english_adult_and_gambling(english):
    assert share(where(english, label="adult"), "adult") >= 0.42
    assert share(where(english, plain="1"), "adult") >= 0.85
    assert share(where(english, label="gambling"), "gambling") >= 0.85
    assert share([row for row in english if row["label"] not in GUARDED], *GUARDED) <= 0.001


def test_english_gambling_sites():
    assert share(scored(shared("data/gambling-english.csv")), "gambling") == 1


def test_indonesian_gambling():
    rows = [row for row in scored(shared("data/gambling-indonesian.csv")) if len(row["text"].split()) >= 30]
    assert share(where(rows, label="gambling"), "gambling") >= 0.85
    assert share(where(rows, label="other"), *GUARDED) <= 0.003


def test_chinese_gambling(web_data):
    """The aim is 0.75. This holds what has been reached."""
    assert share(scored(web_data / "gambling-chinese.csv"), "gambling") >= 0.69


def test_ordinary_pages_in_26_languages(languages):
    assert share(languages, *GUARDED) <= 0.002
    assert share(where(languages, label="look_alike"), *GUARDED) <= 0.05
    assert np.mean([row["verdict"].readable for row in languages]) >= 0.99


def test_the_language_of_a_page(languages):
    assert np.mean([language_of(row["text"], "en") == row["language"] for row in languages]) >= 0.99


def test_real_sites_get_their_category():
    rows = scored(shared("data/site-texts.csv"))
    assert (
        np.mean([is_right(row | {"topics": CLASSES[row["label"]]}) for row in rows if row["label"] in CLASSES]) > 0.845
    )


def test_ordinary_pages_are_hardly_ever_listed(odp_pages, modern_pages, web_data):
    with (web_data / "home-pages.csv").open(encoding="utf-8") as stream:
        homes = [Example(web_data / row["file"]) for row in csv.DictReader(stream) if row["label"] == "ordinary"]
    odp, modern = (list(read_corpus(folder, labelled=False)) for folder in (odp_pages, modern_pages))
    for pages in (odp, modern, homes):
        rows = list(classify(pages, Model.builtin()))
        assert sum(row.state is State.SCORED for row in rows) > 0.8 * len(rows) > 200
        assert sum(row.label in GUARDED for row in rows) <= 0.001 * len(rows)
        assert sum(row.state is State.UNSUPPORTED_LANGUAGE for row in rows) < 0.03 * len(rows)
        doubts = [Model.builtin().card.doubts(list(row.scores.values())) for row in rows if row.scores]
        assert sum(map(bool, doubts)) < 0.03 * len(rows)
