import random
import subprocess
import sys

import pytest

from classifier import Document, Example, evaluate, train
from classifier.corpus.duplicates import band_keys, is_near_duplicate, resemblance, similar_pairs, sketch
from classifier.corpus.splits import Groups, identity_of, split_of
from tests.support import ROOT

LATIN = [f"{a}{b}{c}ing" for a in "bcdfghklmnprst" for b in "aeiou" for c in "bdgklmnprst"]
CHINESE = [chr(code) + chr(code + 900) for code in range(0x4E00, 0x5100)]


def prose(seed, words=200, vocabulary=LATIN):
    return random.Random(seed).choices(vocabulary, k=words)


@pytest.mark.parametrize(("vocabulary", "space"), [(LATIN, " "), (CHINESE, "")])
@pytest.mark.parametrize("words", [100, 1000, 20_000])
def test_a_copy_with_a_new_header_and_date_is_found_and_another_text_is_not(vocabulary, space, words):
    for seed in range(10):
        text = space.join(prose(seed, words, vocabulary))
        own, copy = sketch(text), sketch(f"Mirror 7\n{text.upper()}, updated 3 May")
        assert is_near_duplicate(own, copy)
        assert set(band_keys(own)) & set(band_keys(copy))
        assert resemblance(own, sketch(space.join(prose(seed + 10, words, vocabulary)))) < 0.15


def test_pages_that_share_only_a_menu_are_not_duplicates():
    pages = [sketch(" ".join(prose(0, 100) + prose(seed, 150))) for seed in range(1, 200)]
    assert not list(similar_pairs(pages))


def test_short_and_empty_texts():
    assert is_near_duplicate(sketch("Page 1"), sketch("page 1!"))
    assert not is_near_duplicate(sketch("Page 1"), sketch("Page 2"))
    assert (sketch(" - "), band_keys(b""), is_near_duplicate(b"", b"")) == (b"", [], False)


def test_what_runs_store_does_not_change():
    stored = sketch("The quick brown fox jumps over the lazy dog, naïvely. " * 3)
    assert (stored.hex()[:32], band_keys(stored)[1]) == ("1d3955c8e4001c3854708c17334f0420", 5257037663)
    assert [n for n in range(12) if split_of(f"www.site{n}.co.uk") != "train"] == [1, 5]
    assert split_of("site1.co.uk") == "test"


def test_splitting_a_run_needs_no_numpy():
    code = "import sys, classifier.corpus.splits; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0


@pytest.mark.parametrize("url", ["https://WWW.a.co.uk:8080/x", "a.co.uk/y", "http://user@a.co.uk.?q", "m.b.a.co.uk"])
def test_urls_of_one_site(url):
    assert identity_of(Document("x", url=url)).site == identity_of(Document("y", url="http://a.co.uk/")).site
    assert identity_of(Document("x", url=url)).site != identity_of(Document("x", url="http://b.co.uk/")).site


def test_no_site_is_in_two_folds_and_each_label_is_in_all():
    sites = random.Random(0).choices(range(60), k=500)
    pages = [Document(" ".join(prose(n, 20)), url=f"p{n}.s{site}.test") for n, site in enumerate(sites)]
    labels = [site % 3 for site in sites]
    groups = Groups(list(map(identity_of, pages)), labels)
    folds, part = groups.folds(5), groups.portion(range(500), 0.1)
    assert len(set(zip(sites, folds, strict=True))) == 60
    assert len(set(zip(labels, folds, strict=True))) == 15
    taken = {sites[page] for page in part}
    assert (len(taken), len(part)) == (6, sum(site in taken for site in sites))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("url", "copies"),
    [("http://m{copy}.s{site}.test/", False), ("http://s{site}m{copy}.test/", True), ("", True)],
    ids=["subdomains", "mirrors", "no addresses"],
)
def test_random_labels_give_chance_accuracy(url, copies):
    rng, corpus = random.Random(0), []
    for site in range(120):
        label, words = rng.choice("ab"), prose(site, 120)
        for copy in range(4):
            own = [f"mirror{copy}", *words, str(rng.random())] if copies else rng.sample(words, 100)
            corpus.append(Example(Document(" ".join(own)), (label,), url.format(site=site, copy=copy)))
    assert train(corpus).about["held_out"]["accuracy"] < 0.65
    assert evaluate(corpus, folds=3).figures.accuracy < 0.65
