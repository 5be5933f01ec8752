import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier import Document, Example, Model, Scorer, UserError, evaluate, train
from classifier.corpus.read import document_of
from classifier.model.file import METHODS
from classifier.training import Trainer, counts
from tests.models.corpus import COMMON, TOPICS, examples, text_on, texts


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_workers_make_no_difference(method):
    corpus = examples(200, share=0.1)
    assert train(corpus, method, workers=1).to_bytes() == train(corpus, method, workers=3).to_bytes()


@settings(max_examples=15)
@given(st.sampled_from(["bayes", "monson", "joachims"]), st.lists(st.integers(0, 45), max_size=3))
def test_training_in_parts_equals_training_at_once(method, cuts):
    corpus, trainer, ends = examples(15, share=0.1), Trainer(method, None, None, 1), sorted(cuts)
    for start, end in zip([0, *ends], [*ends, None], strict=True):
        trainer.add(corpus[start:end])
    parts, whole = (Scorer(model).score("the rose casino") for model in (trainer.model(), train(corpus, method)))
    assert parts.scores == pytest.approx(whole.scores, abs=1e-3)  # weights are rounded to half precision


@pytest.mark.parametrize("method", ["bayes", "svm"])
@pytest.mark.parametrize("per_label", [1, 2, 3, 10])
@pytest.mark.parametrize("url", ["", "http://127.0.0.1:8000/page"])
def test_a_tiny_corpus_gives_confident_right_answers(method, per_label, url):
    corpus = [Example(one.content, one.labels, url) for one in examples(per_label, words=25, share=0.5)]
    scorer = Scorer(train(corpus, method))
    for page in examples(5, seed=9, words=60, share=0.5):
        verdict = scorer.score(page.content)
        assert (verdict.label, verdict.confidence > 0.7) == (page.labels[0], True)


def test_examples_that_share_no_word():
    corpus = [("bet", "casino poker"), ("bet", "roulette odds"), ("grow", "rose soil"), ("grow", "lawn seed")]
    scorer = Scorer(train(texts(corpus)))
    assert [scorer.score(text).label for _, text in corpus] == ["bet", "bet", "grow", "grow"]
    assert scorer.score("nothing known").label is None


def test_labels_that_are_noise_give_no_confidence():
    rng = random.Random(0)
    model = train([Example(one.content, (rng.choice("ab"),), one.url) for one in examples(200)])
    assert model.about["held_out"]["accuracy"] < 0.58
    assert np.mean([Scorer(model).score(one.content).confidence for one in examples(10, seed=5)]) < 0.6


def test_a_label_a_hundred_times_rarer_is_still_found():
    corpus = examples(1000, labels=["garden"], share=0.15) + examples(10, 1, ["gambling"], share=0.15)
    gambling, garden = evaluate(examples(200, 2, ["garden", "gambling"], share=0.15), train(corpus)).figures.labels
    assert gambling.recall > 0.9
    assert garden.recall > 0.99


def test_the_zone_of_a_word_and_the_url_are_features():
    rng = random.Random(0)

    def page(label, n):
        words = rng.sample(["staff", "course"], 2) if label == "url" else sorted(["staff", "course"], key=label.__ne__)
        url = f"https://u{n}.test/{'projects' if label == 'url' else 'pages'}/"
        return Example(Document(f"{text_on('garden', rng, 60)} {words[1]}", title=words[0]), (label,), url)

    corpus = [page(label, n) for n in range(40) for label in ("staff", "course", "url")]
    assert train(corpus).about["held_out"]["accuracy"] > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("method", ["bayes", "monson"])
def test_a_false_positive_rate_is_met_on_new_pages(method):
    hard = {"words": 15, "share": 0.08}
    strict = train(examples(700, **hard), method, false_positive_rate=0.01)
    rates = [one.false_positive_rate for one in evaluate(examples(700, 1, **hard), strict).figures.labels]
    assert 0.003 < max(rates) < 0.02
    assert all(one["false_positive_rate"] <= 0.01 for one in strict.about["held_out"]["labels"])


def test_a_trained_model_reads_the_language_that_it_was_trained_on():
    russian = "казино покер ставки бонус рулетка выигрыш онлайн играть деньги слоты " * 8
    assert not Scorer(train(examples())).score(russian).readable
    assert Scorer(train(examples())).score(f"{TOPICS['garden']} and quite a few words never seen before").readable
    assert Scorer(train([*examples(), *texts([("gambling", russian)])])).score(russian).label == "gambling"


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["gambling"], {"gambling": 10, "other": 1}),
        (["gambling", "cooking"], {"gambling": 10, "cooking": 11}),
        (TOPICS, {"gambling": 10, "cooking": 10, "garden": 11}),
        (["garden", "cooking"], {"garden": 10, "cooking": 10}),
    ],
)
def test_a_page_that_only_lacks_a_label_gets_the_best_other_one(labels, expected):
    allowed = Example(Document("casino poker jackpot odds rose compost"), ("not:gambling",))
    assert train([*examples(10, labels=labels), allowed]).about["pages_by_label"] == expected


def test_a_harvests_attribution_travels_into_the_model():
    class Harvest:
        def __init__(self):
            self.manifest = {"attribution": "From a directory (CC BY 3.0)."}

        def examples(self, keep_thin, splits):
            return examples(2, seed=7) if "test" in splits else examples(6 if keep_thin else 5)

    about = train([Harvest(), examples(1, seed=3)], keep_thin=True).about
    assert (about["attribution"], about["pages"]) == (["From a directory (CC BY 3.0)."], 21)
    assert about["test_pages"] == 6


def test_a_label_may_be_given_bare_and_in_any_case():
    corpus = [
        Example(TOPICS["gambling"], "Bet"),
        Example(Document("casino odds"), ["bet ", "BET"]),
        Example(f"<p class=x>{TOPICS['garden']}".encode(), 7),
    ]
    assert train(corpus).about["pages_by_label"] == {"7": 1, "bet": 2}


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("\ufeff\n<!doctype html><meta charset=latin1><style>p {}</style><p>Café", "Café"),
        ('<div class="casino">Roses &amp; soil', "Roses & soil"),
        ("Roses <a href=/poker>grow</a>", "Roses grow"),
        ("Put <script> in the head, if a < b", "Put <script> in the head, if a < b"),
        ("<me@a.test> wrote", "<me@a.test> wrote"),
    ],
)
def test_html_as_a_string_is_parsed_and_prose_is_not(page, text):
    assert document_of(Example(page)).text == text
    scorer = Scorer(train(examples(3)))
    assert scorer.score(page) == scorer.score(Document(text))


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "no examples"),
        (examples(labels=["garden"]), {}, "only one label, 'garden'"),
        (texts([("a", "red"), (" ", "blue")]), {}, "empty label"),
        (texts([("a", "..."), ("b", "")]), {}, "no words"),
        ([("text", "label"), 3], {}, "text cannot be read"),
        (texts((str(n), "red") for n in range(501)), {}, "501 labels"),
        ([3], {}, "A corpus is"),
        (examples(), {"method": "magic"}, "no method 'magic'"),
        (examples(), {"threshold": 0.5, "false_positive_rate": 0.1}, "not both"),
        (examples(), {"threshold": float("nan")}, "from 0 to 1"),
        (examples(1), {"false_positive_rate": 0.1}, "at least two"),
    ],
)
def test_wrong_input(corpus, options, message):
    with pytest.raises(UserError, match=message):
        train(corpus, **options)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_pages_counts(monkeypatch):
    monkeypatch.setattr(counts, "BLOCK_FEATURES", 20_000)
    monkeypatch.setattr("classifier.training.heldout.MOST_SCORES", 400)
    filler = " ".join(f"w{n}" for n in range(1000))

    def peak(pages):
        tracemalloc.start()
        train(
            (Example(Document(f"{COMMON} {filler} {n % 2}"), ("ab"[n % 2],), f"s{n}.test") for n in range(pages)),
            workers=1,
        )
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    assert (peak(2200) - peak(200)) / 2000 < 1000  # bytes a page; its counts alone take 8,000


ENGLISH = "{} is what we talk about here, and there is more of it for you to read on this page every day of the week"
GERMAN = "Die Rosen in unserem Garten werden im Frühling geschnitten, und der Boden wird mit Kompost verbessert. {}"
TRAVEL = "Book cheap flights and hotels for your summer holiday, with beach resorts, cruises and guided tours"


def in_prose(corpus, frame):
    return [Example(frame.format(one.content.body), one.labels, one.url) for one in corpus]


@pytest.mark.parametrize("method", ["bayes", "svm"])
def test_a_model_records_its_languages_and_judges_only_those(method):
    english, german = in_prose(examples(40), ENGLISH), in_prose(examples(5, 1, words=3, share=1), GERMAN)
    stray, both = train([*english, german[0]], method), train([*english, *german], method)
    assert (stray.card.languages, both.card.languages) == (("en",), ("de", "en"))
    page = GERMAN.format("rose")
    assert (Scorer(stray).score(page).readable, Scorer(both).score(page).label) == (False, "garden")


def test_a_page_unlike_every_label_is_unsure_unless_a_label_is_for_those():
    page, corpus = f"{TRAVEL} {TRAVEL} oven", examples(30)
    verdict = Scorer(Model.from_bytes(train(corpus).to_bytes())).score(page)
    assert (verdict.label, verdict.readable, max(verdict.scores, key=verdict.scores.get)) == (None, True, "cooking")
    assert sum(verdict.scores.values()) == pytest.approx(1)
    renamed = [Example(one.content, "other" if "cooking" in one.labels else one.labels, one.url) for one in corpus]
    assert Scorer(train(renamed)).score(page).label == "other"


def test_the_shape_of_a_number_is_a_feature():
    rng = random.Random(0)

    def page(label):
        number = f"cs{rng.randrange(100, 999)}" if label == "course" else f"x{rng.randrange(1000, 9999)}"
        return Example(f"{text_on('garden', rng, 60)} {number}", label)

    assert train([page(label) for label in ("course", "staff") * 40]).about["held_out"]["accuracy"] > 0.95
