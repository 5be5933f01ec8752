"""Both papers' methods against their formulas, worked out here with nothing from the product."""

import re
from collections import Counter
from fractions import Fraction
from math import exp, log, prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier import Document, Example, Scorer, UserError, train
from tests.models.corpus import texts

WORDS = st.sampled_from(["Poker", "poker", "$5", "#fff", "don't", "rose", "ROSE,", "naïve", "a_b", "7", "oven", "x-y"])
PAGES = st.lists(WORDS, min_size=1, max_size=12).map(" ".join)
CORPORA = st.lists(st.tuples(st.sampled_from("abc"), PAGES), min_size=2, max_size=8).filter(
    lambda corpus: len({label for label, _ in corpus}) > 1
)
UNSEEN = st.lists(WORDS | st.sampled_from(["never", "seen"]), max_size=15).map(" ".join)


def tokens(text):
    return re.findall(r"(?:[^\W_]|[$#])+", text.lower())


def bag(corpus, wanted):
    return Counter(word for label, text in corpus if wanted(label) for word in tokens(text))


def monson(corpus, label, words, k=None):
    inside, outside = bag(corpus, label.__eq__), bag(corpus, label.__ne__)

    def utility(word):
        return abs(Fraction(100 * inside[word] + 1, 100 * (inside[word] + outside[word]) + 2) - Fraction(1, 2))

    first_seen = sorted(words, key=words.index)
    words = sorted(first_seen, key=utility, reverse=True)[:k]
    exponent = (1 - len(words)) * (log(outside.total()) - log(inside.total()))
    exponent += sum(log(outside[word] + 0.01) - log(inside[word] + 0.01) for word in words)
    return 1 / (1 + exp(exponent))


@given(CORPORA, UNSEEN, st.none() | st.integers(1, 6))
def test_monson(corpus, page, k):
    verdict = Scorer(train(texts(corpus), "monson"), k).score(page)
    expected = {label: monson(corpus, label, tokens(page), k) for label, _ in corpus}
    assert verdict.scores == pytest.approx(expected, rel=1e-10)
    assert set(verdict.labels) == {label for label, score in verdict.scores.items() if score > 0.5}


@given(CORPORA, UNSEEN)
def test_joachims(corpus, page):
    joint = {}
    for label, pages in Counter(label for label, _ in corpus).items():
        counts = bag(corpus, label.__eq__)
        likelihood = prod(Fraction(counts[word] + 1, counts.total() + 2) for word in tokens(page))
        joint[label] = Fraction(pages, len(corpus)) * likelihood
    expected = {label: float(chance / sum(joint.values())) for label, chance in joint.items()}
    assert Scorer(train(texts(corpus), "joachims")).score(page).scores == pytest.approx(expected, rel=1e-10)


def test_monson_gives_several_labels_or_none():
    scorer = Scorer(train(texts([("a", "red red"), ("b", "blue blue"), ("c", "green green")]), "monson"))
    assert scorer.score("red red blue blue green").labels == []
    assert sorted(scorer.score("red blue " + "unseen " * 3).labels) == ["a", "b"]


def test_the_better_of_two_certain_labels_comes_first():
    scorer = Scorer(train(texts([("a", "red blue"), ("b", "red red red blue"), ("c", "green " * 99)]), "monson"))
    assert scorer.score("red " * 200).labels == ["b", "a"]


def test_a_page_with_two_labels_counts_for_both_and_against_neither():
    corpus = [Example(Document("red"), ("a", "b")), *texts([("a", "blue"), ("c", "green green")])]
    scores = Scorer(train(corpus, "monson")).score("red").scores
    assert scores == pytest.approx({"a": 1.01 / 1.02, "b": 1.01 / 1.02, "c": 0.01 / 1.02})


@pytest.mark.parametrize("method", ["monson", "joachims"])
def test_title_and_meta_count_once_and_the_url_not_at_all(method):
    scorer = Scorer(train(texts([("a", "red red blue"), ("b", "blue green")]), method))
    page = Document("red", title="blue", meta="green", headings="red", url="http://red.test/")
    assert scorer.score(page).scores == scorer.score("red blue green").scores
    assert scorer.score("Ни одного знакомого слова " * 50).readable


def test_a_label_with_no_words_is_refused():
    with pytest.raises(UserError, match="'b' has no words"):
        train(texts([("a", "red"), ("b", "..."), ("c", "blue")]), "monson")
