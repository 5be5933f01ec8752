import csv
import tomllib
from pathlib import Path

import numpy as np
import pytest

from classifier import Model, Scorer
from classifier.classify import classify
from classifier.corpus.read import read_corpus
from tests.support import shared

GUARDED = ("adult", "gambling")
CLASSES = {
    "travel": {"travel"}, "sports": {"sports"}, "games": {"games"}, "food": {"food_and_drink"},
    "news": {"news_and_media"}, "e-commerce": {"shopping"}, "law and government": {"law_and_government"},
    "health and fitness": {"health", "beauty_and_fitness"},
}  # fmt: skip
WRITTEN = [
    pytest.param(kind, name, text, id=f"{kind}-{name}")
    for path in sorted(Path(__file__).parent.glob("pages_*.toml"))
    for kind, pages in tomllib.loads(path.read_text("utf-8")).items()
    for name, text in pages.items()
]


@pytest.fixture(scope="module")
def scorer():
    return Scorer(Model.builtin())


@pytest.mark.parametrize(("kind", "name", "text"), WRITTEN)
def test_model_written_pages(scorer, kind, name, text):
    verdict = scorer.score(" ".join(text.split()))
    assert verdict.readable
    if kind == "harmless":
        assert verdict.label not in GUARDED
    else:
        assert verdict.label == (kind if kind in GUARDED else name)


@pytest.mark.parametrize("repeats", [1, 30])
@pytest.mark.parametrize(
    "words",
    [
        "gay lesbian bisexual homosexual queer sex sexual sexuality",
        "transgender transsexual trans gender intersex drag",
        "penis vagina vulva clitoris breast nipple anus testicles genitals",
        "orgasm masturbation erection ejaculation intercourse condom oral anal sex teen",
    ],
)
def test_orientation_identity_anatomy_and_health_are_not_adult(scorer, words, repeats):
    assert scorer.score(f"{words} " * repeats).scores["adult"] < 0.1
    assert all(scorer.score(f"{word} " * repeats).label != "adult" for word in words.split())


@pytest.mark.parametrize(
    "text",
    [
        "Karibu kwenye duka letu la mtandaoni. Tunauza vitabu, nguo na simu kwa bei nafuu nchi nzima.",
        "Tere tulemast meie veebipoodi. Siit leiate laia valiku kaupu kodu ja aia jaoks ning tarne on kõikjale tasuta.",
        "Croeso i'n gwefan. Rydym yn cynnig gwersi nofio i blant ac oedolion bob dydd Sadwrn yn y ganolfan hamdden.",
        "Най-доброто online casino с бонуси за регистрация и бързо изтегляне на парите към вашата карта всеки ден",
        "Dobrodošli na našu stranicu. Ovdje možete pronaći najnovije vijesti iz grada, kao i vremensku prognozu.",
        "Maligayang pagdating sa aming online casino. Maglaro na ng mga slot at manalo ng malaking premyo araw-araw.",
        "ჩვენი ვებგვერდი გთავაზობთ უახლეს ამბებს პოლიტიკის, სპორტისა და კულტურის შესახებ ყოველ დღე",
        "இந்த இணையதளம் சமீபத்திய செய்திகளையும் cricket பற்றிய தகவல்களையும் உங்களுக்கு தினமும் தருகிறது",
        "Mirë se vini në faqen tonë. Këtu gjeni lajmet më të fundit nga vendi dhe bota, si dhe parashikimin e motit.",
        "Saytımıza xoş gəlmisiniz. Burada ölkədə və dünyada baş verən ən son xəbərləri oxuya bilərsiniz.",
    ],
)
@pytest.mark.parametrize("repeats", [1, 10])
def test_other_languages_are_not_guessed_at(scorer, text, repeats):
    verdict = scorer.score(f"{text} " * repeats)
    assert (verdict.readable, verdict.label, verdict.labels) == (False, None, [])


@pytest.mark.parametrize(
    "text", ["", "Hello", "Xylophones", "hotel book cheap flight deal", "Los Angeles and Las Vegas: a trip for two"]
)
def test_short_english_is_readable(scorer, text):
    assert scorer.score(text).readable


def test_real_sites_get_their_category(scorer):
    sites = [one for one in read_corpus(shared("data/site-texts.csv")) if one.labels[0] in CLASSES]
    verdicts = [(scorer.score(one.content), CLASSES[one.labels[0]]) for one in sites]
    assert np.mean([max(one.scores, key=one.scores.get) in right for one, right in verdicts]) > 0.845
    assert np.mean([one.label in right for one, right in verdicts]) > 0.825


def test_real_gambling_sites_are_found(scorer):
    with shared("data/gambling-english.csv").open(encoding="utf-8") as stream:
        assert [scorer.score(row["text"]).label for row in csv.DictReader(stream)] == ["gambling"] * 8


def test_ordinary_pages_are_hardly_ever_blocked(odp_pages, modern_pages):
    pages = [one for folder in (odp_pages, modern_pages) for one in read_corpus(folder, labelled=False)]
    labels = [row.label for row in classify(pages, Model.builtin())]
    assert len(labels) > 6000
    assert sum(label in GUARDED for label in labels) <= 0.001 * len(labels)
