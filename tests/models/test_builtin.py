import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from classifier import Document, Example, Model, Scorer, train
from classifier.model.file import BUILTIN
from classifier.page.language import language_of
from classifier.page.words import count_words
from classifier.state import FULL_PAGE, State
from tests.models.corpus import examples
from tests.support import ROOT
from tools.builtin.lists import listed

GUARDED = ("adult", "gambling")
WRITTEN = [
    pytest.param(kind, name, text, id=f"{kind}-{name}")
    for path in sorted(Path(__file__).parent.glob("pages_*.toml"))
    for kind, pages in tomllib.loads(path.read_text("utf-8")).items()
    for name, text in pages.items()
]
HERE = Path(__file__).parent
PAGES = [
    pytest.param(page, id=f"{path.stem}-{number}")
    for path in [HERE / "offers_and_mentions.toml", *sorted(HERE.glob("multilingual/*.toml"))]
    for number, page in enumerate(tomllib.loads(path.read_text("utf-8"))["page"])
]
FOOTBALL = (
    "Die Mannschaft war im Finale der Bundesliga stark, und der Stürmer schoss vor den Fans im Stadion drei Tore."
)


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


def is_judged_rightly(scorer, page):
    """A page of few words is judged as a crawl would judge an age gate or a script shell."""
    document = Document(page["text"], page["title"])
    verdict, words = scorer.score(document), count_words(document.text, FULL_PAGE)
    labels = scorer.model.card.labels_of(
        list(verdict.scores.values()), State.THIN if words < 30 else State.SCORED, words
    )
    wanted = [page["label"]] * (page["label"] in GUARDED)
    return verdict.readable and [label for label in labels if label in GUARDED] == wanted


@pytest.mark.parametrize("page", PAGES)
def test_an_offer_is_listed_and_a_mention_is_not(scorer, page):
    assert is_judged_rightly(scorer, page)


def test_pages_written_without_sight_of_the_word_lists(scorer):
    pages = [page for path in HERE.glob("hard_cases/*.toml") for page in tomllib.loads(path.read_text("utf-8"))["page"]]
    right = Counter(page["label"] for page in pages if is_judged_rightly(scorer, page))
    assert right >= Counter(gambling=31, adult=16, none=44)


@pytest.mark.parametrize("language", Model.builtin().card.languages)
def test_no_languages_neutral_words_are_adult(scorer, language):
    words = listed(language)["adult"]["neutral"]
    for text in (", ".join(words), ", ".join(words * 20), *(f"{word}, " * 30 for word in words)):
        assert scorer.score(text).scores["adult"] < 0.1, text[:40]


def test_a_word_counts_as_it_does_in_the_pages_language(scorer):
    def effect_of_war(text):
        before, after = (scorer.score(text.format(word)).scores for word in ("", "war"))
        return sum(abs(after[label] - before[label]) for label in before)

    assert scorer.score(FOOTBALL).label == "sports"
    english, german = (
        "This is a story of the {} by a man who is with us.",
        "Das {} eine Geschichte von einem Mann bei uns.",
    )
    assert effect_of_war(english) > 5 * effect_of_war(german)


def test_a_mixed_page_is_judged_on_all_that_it_says(scorer):
    menu = "Home. About us. Contact. Privacy policy. All rights reserved. "
    verdict = scorer.score(menu + FOOTBALL + " 这场足球比赛的冠军")
    assert verdict.label == "sports"
    assert {"stadion", "冠军"} <= set(verdict.evidence)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("足球比赛的冠军", "足球比賽的冠軍"),
        ("Ποδόσφαιρο και αγώνας", "ΠΟΔΟΣΦΑΙΡΟ ΚΑΙ ΑΓΩΝΑΣ"),
        ("Stürmer", "Stu\u0308rmer"),
    ],
)
def test_spellings_of_a_word_are_one(scorer, one, other):
    assert scorer.score(one).evidence
    assert scorer.score(one).scores == scorer.score(other).scores


def test_a_phrase_replaces_its_words(scorer):
    evidence = scorer.score("Our new sports betting app has free spins and a welcome bonus.").evidence
    assert "free spins" in evidence
    assert "spins" not in evidence


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        (FOOTBALL, "en", "de"),
        ("আজকের খেলায় আমাদের দল তিন গোলে জিতেছে এবং সবাই খুব খুশি হয়েছে", "en", "bn"),
        ("Днес нашият отбор спечели мача с три гола и всички бяха много щастливи", "ru", "bg"),
        ("Wakati wa masika tunapanda mboga bustanini na kumwagilia maua kila siku", "sw-KE", "sw"),
        ("Kami menjual buku dan pakaian dengan harga yang murah untuk semua orang", "ms", "ms"),
    ],
)
def test_the_words_tell_the_language(text, declared, language):
    assert language_of(text, declared) == language


def test_a_trained_model_judges_only_the_languages_that_it_met():
    english = "The team is in the final, and we will watch it with all of the family at home."
    pages = [(f"{one.content.body} {english}", one.labels) for one in examples()]
    scorer = Scorer(train([Example(*page) for page in pages]))
    assert scorer.model.card.languages == ("en",)
    assert scorer.score(pages[0][0]).readable
    assert not scorer.score(f"{FOOTBALL} " * 2 + "in team the final").readable


def test_a_page_with_more_terms_than_are_kept_is_still_read(scorer):
    text = " ".join(chr(0x4E00 + n % 2500) + chr(0x4E00 + n * 7 % 2503) for n in range(200_000))
    words = " ".join(
        term for code in scorer.model.card.languages for terms in listed(code)["gambling"].values() for term in terms
    )
    assert sum(scorer.score(Document(f"{words} {text}")).scores.values()) == pytest.approx(1)


def test_the_model_is_small():
    assert sum(path.stat().st_size for path in BUILTIN.parent.iterdir()) < 15_000_000
    assert Model.builtin().card.id.startswith("builtin-")


def test_a_scorer_adds_little_memory():
    code = (
        "import psutil, classifier.model.scorer as s; before = psutil.Process().memory_info().rss; "
        "scorer = s.Scorer(); scorer.score(s.Document('casino hotel ' * 50_000)); "
        "print(psutil.Process().memory_info().rss - before)"
    )
    Scorer()  # so that the kernels are compiled already
    assert int(subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True).stdout) < 60_000_000
