"""Rebuild the built-in model: python tools/build_builtin.py category-words.tsv [MODEL]

The table has, for 25 categories and three crawls, the most frequent words of real sites by rank. The lists in
tools/builtin/ add to it. docs/models.md explains the recipe and gives the credit.
"""

import csv
import sys
import tomllib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from classifier.document import Document
from classifier.files.output import replacing
from classifier.kernels.layout import GROUPS, MINOR, TEXT
from classifier.model.file import BUILTIN
from classifier.model.tokens import Array, Reading, Tokeniser
from classifier.model.weights import Model

LISTS = Path(__file__).with_name("builtin")
CREDIT = (
    "Word lists from github.com/domantasm96/URL-categorization-using-machine-learning (MIT), made from sites labelled "
    "by CrowdFlower contributors, with model-written word lists added."
)
LEMMATISED_CRAWL = "january"  # the only one that kept just dictionary words, in their base forms

FLOOR = 1 / 3500  # the frequency of a word that is not in a category's list
BACKGROUND = 0.5  # the share of a page's words that could be on any page
TOPIC_FREQUENCY, TOPIC_LEAD = 1 / 300, 2.0  # what a model-written topic word gains, and its least weight
SHARPNESS, LENGTH_POWER, PADDING = 4.5, -0.2, 24.0
GUARDED_WEIGHTS = {"weak": 1.2, "fair": 3.5, "strong": 7.0, "against": -3.0, "opposed": -9.0}
GUARDED_TOLL = 0.1  # what each ordinary word counts against a guarded label
RIVAL = -1.5  # the weight of a word that is typical of a rival topic
GUARDED_BIAS = -3.1
# The second test: is the page offering the thing, or help with it? Naming games or acts counts for neither.
OFFER_WEIGHTS = {"strong": 2.5, "selling": 2.5, "caring": -3.0, "opposed": -9.0}
OFFER_BIAS = 2.6
LEAST_FAMILIAR, SLACK, FOREIGN = 0.4, 1.0, -1.5
THRESHOLD, GUARDED_THRESHOLD = 0.25, 0.5

Table = dict[str, Array]  # a word or phrase, and a number for each label


def word_list(name: str) -> dict[str, Any]:
    return tomllib.loads((LISTS / f"{name}.toml").read_text("utf-8"))


def inflections(entry: str) -> list[str]:
    """The regular forms of a word, or the plural of a phrase. Forms that English lacks are never met on a page."""
    if len(entry) < 3 or not entry[-1].isalpha():
        return []
    consonant_y = entry[-1] == "y" and entry[-2] not in "aeiou"
    plural = (
        entry[:-1] + "ies" if consonant_y else entry + "es" if entry.endswith(("s", "x", "ch", "sh")) else entry + "s"
    )
    if "_" in entry:
        return [plural]
    short = entry[-1] in "bdgmnprtl" and entry[-2] in "aeiou" and entry[-3] not in "aeiou"
    stems = [entry.removesuffix("e"), *[entry + entry[-1]] * short][short and len(entry) == 3 :]
    past = [entry[:-1] + "ied"] if consonant_y else [stem + "ed" for stem in stems]
    return [plural, *past, *(stem + "ing" for stem in stems)]


def base_forms(lemmas: set[str]) -> dict[str, str]:
    """Longer lemmas win, so that "hoping" belongs to "hope" and not to "hop"."""
    ordered = sorted(lemmas, key=lambda lemma: (len(lemma), lemma))
    return {form: lemma for lemma in ordered for form in inflections(lemma) if form not in lemmas}


def measured(rows: list[dict[str, str]], labels: list[str], bases: dict[str, str]) -> Table:
    """Zipf's law turns ranks into frequencies. A word seen in only one crawl is mostly one site's, and counts less."""
    crawls = sorted({row["crawl"] for row in rows})
    by_crawl: Table = defaultdict(lambda: np.zeros((len(crawls), len(labels))))
    for row in rows:
        place = crawls.index(row["crawl"]), labels.index(row["category"].lower())
        by_crawl[bases.get(row["word"], row["word"])][place] += 1 / (int(row["rank"]) + 20)
    return {word: (table.mean(axis=0) + np.median(table, axis=0)) / 2 for word, table in by_crawl.items()}


def log_ratios(frequencies: Array) -> Array:
    logs = np.log(frequencies + BACKGROUND * frequencies.mean() + FLOOR)
    return np.asarray(logs - logs.mean())


def topic_weights(frequencies: Table, topics: dict[str, str], labels: list[str]) -> Table:
    typical: Table = defaultdict(lambda: np.zeros(len(labels), bool))
    for label, entries in topics.items():
        for entry in entries.split():
            typical[entry][labels.index(label)] = True
    weights = {}
    for entry in frequencies.keys() | typical.keys():
        ratios = log_ratios(frequencies.get(entry, 0) + TOPIC_FREQUENCY * typical[entry])
        weights[entry] = np.where(typical[entry], np.maximum(ratios, TOPIC_LEAD), ratios)
    return weights


def guard(weights: Table, frequencies: Table, column: int, lists: dict[str, str], topics: dict[str, str]) -> None:
    """Of the measured words, only those that are many times more frequent here than anywhere else keep their weight."""
    for entry, row in weights.items():
        seen = frequencies.get(entry, np.zeros_like(row)) + FLOOR
        if seen[column] < 4 * np.delete(seen, column).max():
            row[column] = np.clip(row[column] / 4, 0, GUARDED_WEIGHTS["weak"] / 2) - GUARDED_TOLL
    for rival in lists["rivals"].split():
        for entry in topics[rival].split():
            weights[entry][column] = RIVAL
    for grade, weight in (GUARDED_WEIGHTS | {"neutral": -GUARDED_TOLL}).items():
        for entry in lists[grade].split():
            weights.setdefault(entry, np.zeros_like(row))[column] = weight


def with_offers(weights: Table, guarded: dict[str, dict[str, str]]) -> Table:
    """Add a column for each guarded label's second test."""
    offers = [
        {entry: weight for grade, weight in OFFER_WEIGHTS.items() for entry in lists[grade].split()}
        for lists in guarded.values()
    ]
    return {entry: np.append(row, [own.get(entry, 0) for own in offers]) for entry, row in weights.items()}


def key_of(entry: str, tokeniser: Tokeniser) -> int:
    return int(tokeniser.features(Document(entry.replace("_", " ")))[-1])  # a pair comes after its words


def assemble(weights: Table, bases: dict[str, str], familiarity: dict[str, float]) -> Table:
    """A row for each entry, shared by its forms; before them a row, without weight, for each degree of familiarity."""
    tokeniser = Tokeniser(Reading.PHRASES)
    keys = {entry: key_of(entry, tokeniser) for entry in (*weights, *bases, *familiarity)}
    entries = sorted(weights.keys() - familiarity.keys(), key=keys.__getitem__)
    degrees = sorted(set(familiarity.values()))
    rows = {entry: row for row, entry in enumerate(entries, len(degrees))}
    rows |= {form: rows[base] for form, base in bases.items() if base in rows}
    rows |= {word: degrees.index(degree) for word, degree in familiarity.items()}
    by_key = sorted({keys[entry]: row for entry, row in rows.items()}.items())
    table = np.array([np.zeros_like(weights[entries[0]])] * len(degrees) + [weights[entry] for entry in entries])
    return {
        "keys": np.array([key for key, _ in by_key], np.uint64),
        "rows": np.array([row for _, row in by_key], np.int32),
        "groups": np.full(len(table), TEXT, np.uint8),
        "weights": (np.round(SHARPNESS * table * 8) / 8).astype(np.float16),
        "rarity": np.array([0] * len(degrees) + [1] * len(entries), np.float32),
        "familiarity": np.array(degrees + ["_" not in e and not keys[e] & MINOR for e in entries], np.float32),
        "shape": np.array([PADDING] * GROUPS + [LENGTH_POWER]),
        "language": np.array([LEAST_FAMILIAR, SLACK]),
    }


def build(table: Path) -> Model:
    with table.open(encoding="utf-8", newline="") as stream:
        listed = csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        rows = [row for row in listed if row["word"].isascii() and row["word"].isalnum() and len(row["word"]) > 2]
    labels = sorted({row["category"].lower() for row in rows})
    topics, guarded, languages = word_list("topics"), word_list("guarded"), word_list("languages")
    written = " ".join(
        [*topics.values(), *(lists[grade] for lists in guarded.values() for grade in GUARDED_WEIGHTS | OFFER_WEIGHTS)]
    )
    bases = base_forms({row["word"] for row in rows if row["crawl"] == LEMMATISED_CRAWL} | set(written.split()))

    frequencies = measured(rows, labels, bases)
    weights = topic_weights(frequencies, topics, labels)
    gates = np.array([label in guarded for label in labels])
    weights = {entry: row - row[~gates].mean() for entry, row in weights.items()}
    weights |= {entry: np.zeros(len(labels)) for entry in set(written.split()) - weights.keys()}
    for label, lists in guarded.items():
        guard(weights, frequencies, labels.index(label), lists, topics)
    familiarity = dict.fromkeys(" ".join(languages["foreign"].values()).split(), FOREIGN)
    familiarity |= dict.fromkeys(languages["furniture"].split(), 0.5)
    familiarity |= dict.fromkeys(set(languages["english"].split()) - set(written.split()), 1.0)

    arrays = assemble(with_offers(weights, guarded), bases, familiarity)
    columns = {label: column for column, label in enumerate(guarded, len(labels))}
    arrays["gates"] = np.array([columns.get(label, 0) for label in labels], np.uint8)
    arrays["bias"] = np.append(GUARDED_BIAS * gates, [OFFER_BIAS] * len(guarded))
    model = Model.new("builtin", Reading.PHRASES, labels, arrays)
    model = model.with_thresholds([GUARDED_THRESHOLD if label in guarded else THRESHOLD for label in labels])
    return replace(model, about={"attribution": [CREDIT], "corpora": [table.name]})


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with replacing(Path(sys.argv[2]) if len(sys.argv) == 3 else BUILTIN) as output:
        output.write(build(Path(sys.argv[1])).to_bytes(level=19))
