"""Rebuild the model of names: python tools/build_names.py DATA ADULT_NAMES [OUTPUT]

DATA is a folder with lists/ut1-gambling-domains, lists/tranco-top10k.csv, odp-urls.tsv.xz and category-words.tsv.
ADULT_NAMES is a CSV file with a `name` column. docs/names.md explains the recipe and gives the credit.
"""

import csv
import gzip
import json
import lzma
import random
import re
import string
import sys
import tomllib
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from classifier.domains import is_address, registered_domain
from classifier.files.output import replacing
from classifier.model.names import LABELS, NAMES, Wording, parts, runs

LISTS = Path(__file__).with_name("builtin")
CREDIT = (
    "CC BY-SA 4.0. Trained on the UT1 blocklist (Université Toulouse Capitole, CC BY-SA 4.0), "
    "github.com/Sinfonietta/hostfiles (MIT), DMOZ (CC BY 3.0), the Tranco list, "
    "github.com/domantasm96/URL-categorization-using-machine-learning (MIT) and model-written word lists."
)
ORDINARY, POPULAR = "ordinary", "popular"
HELD_OUT = 8  # one family of names in this many is kept for the tests
POPULAR_WEIGHT, MADE_UP_WEIGHT = 2.0, 0.4
INVERSE_PENALTY, KEPT_RUNS, SCALE = 0.3, 20_000, 100
THRESHOLDS = {"gambling": 1.0, "adult": 1.5}  # in log odds
_GAMBLING_CATEGORY = re.compile(r"Gambling|Gl.cksspiel|azar|azzardo|hasard|Gokken|Hazard|Азартн|Casino|Lotter|Poker")

Example = tuple[str, str, float]  # a part of a name, its label and its weight


def family(host: str) -> str:
    """Mirrors differ in their numbers and tails, so names with the same first six letters count as one family."""
    name = parts(registered_domain(host))[0]
    return "".join(filter(str.isalpha, name))[:6] or name


def is_held_out(host: str) -> bool:
    return zlib.crc32(family(host).encode()) % HELD_OUT == 0


def real_names(data: Path, adult_names: Path) -> dict[str, list[str]]:
    """Hosts by their source. One that a blocklist or a gambling category also has is not ordinary."""
    with adult_names.open(encoding="utf-8") as file:
        adult = [row["name"] for row in csv.DictReader(file)]
    gambling = (data / "lists/ut1-gambling-domains").read_text("utf-8").split()
    popular = [line.partition(",")[2] for line in (data / "lists/tranco-top10k.csv").read_text("utf-8").split()]
    ordinary, listed = [], set(map(registered_domain, gambling + adult))
    with lzma.open(data / "odp-urls.tsv.xz", "rt", encoding="utf-8") as lines:
        for line in lines:
            host = re.match(r"https?://([a-z0-9.-]+)", line.lower())
            if host and not _GAMBLING_CATEGORY.search(line.split("\t")[1]):
                ordinary.append(host[1])
    names = {"gambling": gambling, "adult": adult}
    for source, hosts in ((ORDINARY, ordinary), (POPULAR, popular)):
        names[source] = [host for host in hosts if registered_domain(host) not in listed]
    return {source: sorted({host for host in hosts if not is_address(host)}) for source, hosts in names.items()}


def plain_trade(lists: dict[str, Any]) -> re.Pattern[str]:
    """Matches a name that spells out its trade."""
    return re.compile("|".join(stem for label in LABELS for stem in lists[label]["stems"].split()) + r"|bet\d*$|sex")


def real_examples(names: dict[str, list[str]], wording: Wording, lists: dict[str, Any]) -> Iterator[Example]:
    trade = plain_trade(lists)
    for source, hosts in names.items():
        hosts = [host for host in hosts if not is_held_out(host)]
        if source in LABELS:
            families = {parts(registered_domain(h))[0]: family(h) for h in hosts if not wording.tells_against(parts(h))}
            sizes = Counter(families.values())
            yield from ((part, source, sizes[key] ** -0.5) for part, key in families.items())
        else:
            for part in sorted({part for host in hosts for part in parts(host)}):
                if source == ORDINARY:
                    yield part, ORDINARY, 1.0
                elif not trade.search(wording.without_neutral(part)):  # the popular sites are unsorted
                    yield part, ORDINARY, POPULAR_WEIGHT


def lexicon_terms(label: str, kind: str) -> list[str]:
    """Every language's terms of one kind, with their alternatives spelt out and their words run together."""
    terms: set[str] = set()
    for path in (LISTS / "lexicon").glob("*.toml"):
        for entry in tomllib.loads(path.read_text("utf-8"))[label][kind]:
            choices = (piece.split("|") for piece in re.split("[{}]", entry))
            terms.update(re.sub("[ ']", "", "".join(form)) for form in product(*choices))
    return sorted(terms)


def made_up_names(lists: dict[str, Any], everyday: list[str]) -> Iterator[tuple[str, str]]:
    """Names in styles that the real lists lack, and ordinary names that look a little like them."""
    rng, trade = random.Random(0), plain_trade(lists)

    def joined(stem: str, others: list[str], count: int) -> list[str]:
        return [rng.choice(("", "", "", " ")).join(rng.sample((stem, rng.choice(others)), 2)) for _ in range(count)]

    for label in LABELS:
        affixes = lists[label]["affixes"].split()
        for stem in lists[label]["stems"].split():
            yield from ((name, label) for name in [stem, *joined(stem, affixes, 15), *joined(stem, everyday, 15)])
        # A short term is often part of an innocent word, and one that holds a stem would teach only its other half.
        terms = lexicon_terms(label, "trade")
        yield from ((term, label) for term in terms if len(term.encode()) > 5 and not trade.search(term))
        yield from ((term, ORDINARY) for term in lexicon_terms(label, "against"))
    gambling = {key: text.split() for key, text in lists["gambling"].items()}
    short = [word for word in everyday if len(word) < 7]
    for stem, number in product(gambling["numbered"], gambling["numbers"]):
        yield stem + number, "gambling"
    for initials in gambling["initials"]:
        yield from ((initials + "".join(rng.choices("0135668889", k=rng.randint(3, 5))), "gambling") for _ in range(80))
    for ending in gambling["endings"] + gambling["luckiest"]:
        yield from ((word + ending, "gambling") for word in rng.sample(short, 80))
    for stem in lists[ORDINARY]["stems"].split():
        yield from ((name, ORDINARY) for name in [stem] * 10 + joined(stem, everyday, 60))
    for word in everyday:
        yield from ((name, ORDINARY) for name in [word, *joined(word, everyday, 1)])
    yield from ((f"{word}{rng.randint(1, 65)}", ORDINARY) for word in rng.sample(everyday, 2000))
    for part in lists[ORDINARY]["subdomains"].split():
        yield from [(part, ORDINARY)] * 20
    for alphabet in ("0123456789abcdef", string.ascii_lowercase + string.digits):  # as content networks name hosts
        yield from (("".join(rng.choices(alphabet, k=rng.randint(8, 40))), ORDINARY) for _ in range(2000))


def everyday_words(table: Path) -> list[str]:
    """Words that ordinary sites use often."""
    with table.open(encoding="utf-8") as file:
        words = {row["word"] for row in csv.DictReader(file, delimiter="\t") if row["category"].lower() not in LABELS}
    telling = {term for label in LABELS for kind in ("trade", "subject") for term in lexicon_terms(label, kind)}
    return sorted(word for word in words - telling - {"sex"} if word.isalpha())


def fit(examples: list[Example], wording: Wording) -> tuple[dict[str, dict[str, int]], dict[str, int]]:
    """For each label, the weights of runs, and the sum that they must pass."""
    texts, labels, weights = zip(*examples, strict=True)
    vectoriser = CountVectorizer(analyzer=lambda part: runs(wording.without_neutral(part)), min_df=2, dtype=np.float32)
    matrix, vocabulary = vectoriser.fit_transform(texts), vectoriser.get_feature_names_out()
    tables, thresholds = {}, {}
    for label in LABELS:
        wanted = np.array(labels) == label
        # Scaling by each run's log count ratio lets a rare but telling run outweigh many common ones.
        inside, outside = (1 + matrix.T @ (np.array(weights) * side) for side in (wanted, ~wanted))
        ratio = np.sqrt(np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
        scaled = matrix.multiply(ratio).tocsr()
        learner = LogisticRegression(C=INVERSE_PENALTY, solver="liblinear", intercept_scaling=10, random_state=0)
        first = learner.fit(scaled, wanted, weights).coef_[0] * ratio
        kept = np.sort(np.argsort(-np.abs(first), kind="stable")[:KEPT_RUNS])
        final = learner.fit(scaled[:, kept], wanted, weights).coef_[0] * ratio[kept]
        tables[label] = {run: round(SCALE * weight) for run, weight in zip(vocabulary[kept], final, strict=True)}
        thresholds[label] = round(SCALE * (THRESHOLDS[label] - learner.intercept_[0]))
    return tables, thresholds


def build(data: Path, adult_names: Path, output: Path = NAMES) -> None:
    lists = tomllib.loads((LISTS / "names.toml").read_text("utf-8"))
    known = {key: [word.replace("_", " ") for word in lists[key].split()] for key in ("against", "neutral")}
    wording = Wording(**known)
    made_up = made_up_names(lists, everyday_words(data / "category-words.tsv"))
    examples = list(real_examples(real_names(data, adult_names), wording, lists))
    examples += [(name, label, MADE_UP_WEIGHT) for name, label in made_up]
    weights, thresholds = fit(examples, wording)
    stored = {"credit": CREDIT, **known, "thresholds": thresholds, "weights": weights}
    with replacing(output) as file:
        file.write(gzip.compress(json.dumps(stored, ensure_ascii=False, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    build(*map(Path, sys.argv[1:]))
