import csv
import tomllib
from pathlib import Path

import numpy as np
import pytest

from classifier import Model, Scorer
from classifier.classify import classify
from classifier.corpus.read import read_corpus
from tests.support import shared
from tools.build_builtin import build

GUARDED = ("adult", "gambling")
CLASSES = {
    "Travel": {"travel"}, "Sports": {"sports"}, "Games": {"games"}, "Food": {"food_and_drink"},
    "News": {"news_and_media"}, "E-Commerce": {"shopping"}, "Law and Government": {"law_and_government"},
    "Health and Fitness": {"health", "beauty_and_fitness"},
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
        "Spielen Sie jetzt im besten Online Casino mit Bonus, Poker und Live Roulette. Sichere Auszahlung und Support.",
        "Bienvenido a nuestra tienda online. Descubre las mejores ofertas en software y marketing digital.",
        "Découvrez nos services et notre collection de photos. Contact, blog, newsletter: tout est sur le site.",
        "Welkom in onze online shop. Bekijk het nieuwste aanbod van laptops en computers, met gratis service.",
        "Situs slot online terpercaya dengan bonus new member dan jackpot terbesar. Daftar di live casino kami.",
        "Benvenuti nel nostro hotel sul mare, con camere moderne, ristorante e piscina. Prenota online il tuo weekend.",
        "Tervetuloa verkkokauppaamme. Meiltä löydät laajan valikoiman tuotteita kotiin ja puutarhaan edullisesti.",
        "Лучшее online casino с бонусами за регистрацию и быстрым выводом денег на карту",
        "オンラインカジノで遊ぼう。Casino bonus と入金方法を紹介します。",
        "यह वेबसाइट आपको ताज़ा समाचार और cricket की जानकारी देती है",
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


def test_the_script_rebuilds_the_shipped_model():
    built, shipped = build(shared("data/category-words.tsv")), Model.builtin()
    assert len(shipped.labels) == 25
    assert (built.labels, built.card.thresholds) == (shipped.labels, shipped.card.thresholds)
    for name, array in shipped.arrays.items():
        assert np.array_equal(built.arrays[name], array), name
