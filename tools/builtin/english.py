"""The rows of the model: English words and phrases, each with a weight for every label."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from classifier.model.tokens import Array
from tools.builtin.encoder import ENGLISH_WORDS, Encoder
from tools.builtin.lists import GUARDED, listed, read
from tools.builtin.neighbours import nearest, unit
from tools.builtin.vocabulary import frequencies

MANNERS = ("mention", "selling")  # two more columns, after the labels
ROWS = 24_000
LEMMATISED_CRAWL = "january"  # the only one that kept just dictionary words, in their base forms
FLOOR = 1 / 2500  # the frequency of a word that is not in a category's list
BACKGROUND, GENERAL = 2, 15  # how far a word's use in all categories, and in the language at large, evens it out
TOPIC_FREQUENCY, TOPIC_LEAD = 1 / 300, 2.4  # what a model-written topic word gains, and its least weight
NEIGHBOURS, SMOOTHING = 20, 0.6
LIKENESS = 0.45, 0.8  # to a model-written hint, at which a measured one is trusted least, and in full
FAINT = 0.8  # so much is taken off each weight for `adult`, since many faint ones add up on any long page
UNLISTED = 1e-6  # the frequency of a term that wordfreq lacks

Table = dict[str, Array]  # a word or phrase, and a number for each label


@dataclass
class English:
    labels: list[str]
    terms: list[str]  # one for each row, the most useful first
    weights: Array
    rows: dict[str, int]  # with inflected forms


def inflections(entry: str) -> list[str]:
    """The regular forms of a word, or the plural of a phrase. Forms that English lacks are never met on a page."""
    if len(entry) < 3 or not entry[-1].isalpha():
        return []
    consonant_y = entry[-1] == "y" and entry[-2] not in "aeiou"
    plural = (
        entry[:-1] + "ies" if consonant_y else entry + "es" if entry.endswith(("s", "x", "ch", "sh")) else entry + "s"
    )
    if " " in entry:
        return [plural]
    short = entry[-1] in "bdgmnprtl" and entry[-2] in "aeiou" and entry[-3] not in "aeiou"
    stems = [entry.removesuffix("e"), *[entry + entry[-1]] * short][short and len(entry) == 3 :]
    past = [entry[:-1] + "ied"] if consonant_y else [stem + "ed" for stem in stems]
    return [plural, *past, *(stem + "ing" for stem in stems)]


def _base_forms(lemmas: set[str]) -> dict[str, str]:
    """Longer lemmas win, so that "hoping" belongs to "hope" and not to "hop"."""
    ordered = sorted(lemmas, key=lambda lemma: (len(lemma), lemma))
    return {form: lemma for lemma in ordered for form in inflections(lemma) if form not in lemmas}


def _measured(rows: list[dict[str, str]], labels: list[str], bases: dict[str, str]) -> Table:
    """Zipf's law turns ranks into frequencies. A word seen in only one crawl is mostly one site's, and counts less."""
    crawls = sorted({row["crawl"] for row in rows})
    by_crawl: Table = defaultdict(lambda: np.zeros((len(crawls), len(labels))))
    for row in rows:
        place = crawls.index(row["crawl"]), labels.index(row["category"].lower())
        by_crawl[bases.get(row["word"], row["word"])][place] += 1 / (int(row["rank"]) + 20)
    return {word: (table.mean(axis=0) + np.median(table, axis=0)) / 2 for word, table in by_crawl.items()}


def _written(columns: list[str]) -> Table:
    typical: Table = defaultdict(lambda: np.zeros(len(columns), bool))
    for name in ("topics", "hints"):
        for column, entries in read(name).items():
            for entry in entries.split():
                typical[entry.replace("_", " ")][columns.index(column)] = True
    return dict(typical)


def english(category_words: Path, encoder: Encoder) -> English:
    with category_words.open(encoding="utf-8", newline="") as stream:
        table = csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        ranks = [row for row in table if row["word"].isascii() and row["word"].isalnum() and len(row["word"]) > 2]
    labels = sorted({row["category"].lower() for row in ranks})
    columns = [*labels, *MANNERS]
    written, general = _written(columns), frequencies("en")
    bases = _base_forms({row["word"] for row in ranks if row["crawl"] == LEMMATISED_CRAWL} | written.keys())
    measured = _measured(ranks, columns, bases)
    use: dict[str, float] = defaultdict(float)
    for word, share in general.items():
        use[bases.get(word, word)] += share
    common = [bases.get(word, word) for word in list(general)[:ENGLISH_WORDS]]
    known = [*written, *(word for word in use if word in measured)]
    terms = list(dict.fromkeys([*written, *common[:10_000], *known, *common]))[:ROWS]

    nothing, topics = np.zeros(len(columns)), [n for n, label in enumerate(labels) if label not in GUARDED]
    typical = np.array([written.get(term, nothing) for term in terms])
    seen = np.array([measured.get(term, nothing) for term in terms]) + TOPIC_FREQUENCY * typical
    evened = (
        BACKGROUND * seen[:, topics].mean(axis=1)
        + GENERAL * np.array([use.get(term, UNLISTED) for term in terms])
        + FLOOR
    )
    weights = np.log(seen + evened[:, None])
    weights -= weights[:, topics].mean(axis=1, keepdims=True)
    weights[:, len(labels) :] = 0
    weights = np.where(typical, np.maximum(weights, TOPIC_LEAD), weights)
    neutral = np.isin(terms, listed("en")["adult"]["neutral"]), labels.index("adult")
    weights[neutral] = np.minimum(weights[neutral], 0)

    vectors = encoder(terms).astype(np.float32)
    vectors, sources = unit(vectors - vectors.mean(axis=0)), np.flatnonzero(seen.any(axis=1))
    for column in map(labels.index, GUARDED):  # few sites were measured, and each left its own words in the lists
        likeness = (vectors @ vectors[typical[:, column] > 0].T).max(axis=1)
        trust = np.interp(likeness, LIKENESS, (0.15, 1))
        weights[:, column] *= np.where(weights[:, column] > 0, trust, 1)
    near, shares, _ = nearest(vectors, vectors[sources], NEIGHBOURS)
    shares *= sources[near] != np.arange(len(terms))[:, None]
    weights += SMOOTHING * np.einsum("tn,tnl->tl", shares / shares.sum(axis=1, keepdims=True), weights[sources[near]])
    weights[neutral] = np.minimum(weights[neutral], 0)
    hints = weights[:, labels.index("adult")]
    hints -= np.clip(hints, 0, FAINT)
    rows = {term: row for row, term in enumerate(terms)}
    return English(labels, terms, weights, {form: rows[base] for form, base in bases.items() if base in rows} | rows)
