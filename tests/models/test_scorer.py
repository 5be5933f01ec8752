import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier import Document, Example, Model, Scorer, UserError, Zone, train
from classifier.document import joined
from classifier.model.file import METHODS
from tests.models.corpus import TOPICS, examples

PIECES = [
    "casino", "Poker", "free spins", "online  casino", "rose", "compost", "oven", "ca\xadsino", "日本語", "語", "น้ำดี",
    "cafe\u0301", "किताब", "$50", "x" * 50, " ", " ", " ", "-", ". ", "\n", "😀", "\ud800", "http://a.test/",
]  # fmt: skip
TEXT = st.lists(st.sampled_from(PIECES), max_size=90).map("".join)


@pytest.fixture(scope="module", params=["builtin", "bayes", "monson", "joachims"])
def scorer(request):
    if request.param == "builtin":
        return Scorer(Model.builtin())
    rng = random.Random(1)
    pages = [Document(*("".join(rng.choices(PIECES, k=15)) for _ in Zone)) for _ in range(60)]
    return Scorer(train([Example(page, ("abc"[n % 3],)) for n, page in enumerate(pages)], request.param))


def cut(text, rng):
    ends = sorted(rng.choices(range(len(text) + 1), k=rng.choice([1, 5, len(text)])))
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]


@given(text=TEXT, rng=st.randoms())
def test_the_verdict_does_not_depend_on_cuts_or_on_looking(scorer, text, rng):
    whole = scorer.score(text)
    scorer.reset()
    for chunk in cut(text, rng):
        scorer.feed(chunk)
        if rng.random() < 0.3:
            scorer.verdict()
    assert scorer.verdict() == whole


@given(page=st.builds(Document, TEXT, TEXT, TEXT, TEXT, TEXT), seed=st.integers())
def test_zones_may_be_interleaved(scorer, page, seed):
    rng, whole = random.Random(seed), scorer.score(page)
    chunks = {zone: cut(text, rng) for text, zone in page.zones()}
    turns = [zone for zone in chunks for _ in chunks[zone]]
    rng.shuffle(turns)
    scorer.reset()
    for zone in turns:
        scorer.feed(chunks[zone].pop(0), zone)
    assert scorer.verdict().scores == pytest.approx(whole.scores, abs=1e-12)


def test_text_longer_than_a_block(scorer):
    text = "casino rose 日本語 free spins " * 3000
    whole = scorer.score(text)
    scorer.reset()
    for start in range(0, len(text), 1001):
        scorer.feed(text[start : start + 1001])
    assert scorer.verdict() == whole


def test_pages_do_not_run_into_each_other_or_survive_a_reset(scorer):
    pages = [Document("rose online", "cas"), Document("casino oven", "ino")]
    scorer.feed("poker unfinish")
    scorer.reset()
    for page in pages:
        scorer.add(page)
    assert scorer.verdict().scores == pytest.approx(Scorer(scorer.model).score(joined(pages)).scores, abs=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("top_k", [None, 2])
def test_evidence_is_the_pages_own_words(method, top_k):
    verdict = Scorer(train(examples(), method), top_k).score("The ROULETTE and the Jack\xadpot, unheard-of poker today")
    assert verdict.label == "gambling"
    assert {"roulette", "jackpot", "poker"} >= set(verdict.evidence[:2])
    assert len(verdict.evidence) >= 2


def test_top_k_keeps_the_most_telling_words_and_leaves_the_counts_alone():
    scorer = Scorer(Model.builtin())
    whole = scorer.score(text := "flights " + "page view share post link thing " * 3)
    scorer.top_k = 1
    assert scorer.score(text).evidence == ["flights"]
    scorer.top_k = None
    assert scorer.verdict() == whole
    with pytest.raises(UserError, match="at least 1"):
        Scorer(top_k=0)


def test_a_threshold_turns_a_label_into_unsure():
    scorer = Scorer(train(examples()))
    assert scorer.score(TOPICS["garden"]).labels == ["garden"]
    assert (scorer.verdict(threshold=1).label, scorer.verdict(threshold=1).labels) == (None, [])
    assert (scorer.score("").label, scorer.verdict().evidence) == (None, [])
