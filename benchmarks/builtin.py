"""The tables of docs/builtin.md: python -m benchmarks.builtin"""

import csv
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import SHARED, table, unpacked
from classifier import Document, Example, Model, Scorer, train
from classifier.corpus.read import document_of, read_corpus
from classifier.model.card import USUALLY_LISTED
from classifier.page.language import language_of

Row = dict[str, Any]
EXAMPLES = 50  # pages from which a label is added
THRESHOLDS = (0.2, 0.35, 0.5, 0.7, 0.9)


def rows_of(path: Path) -> list[Row]:
    csv.field_size_limit(1 << 24)
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def scored(path: Path) -> list[Row]:
    """By their text alone."""
    scorer = Scorer()
    return [row | {"verdict": scorer.score(Document(row["text"]))} for row in rows_of(path)]


def where(rows: Sequence[Row], **wanted: str) -> list[Row]:
    return [row for row in rows if all(row[name] == value for name, value in wanted.items())]


def share(rows: Sequence[Row], *labels: str, threshold: float | None = None) -> float:
    decide = Model.builtin().card.decide
    found = (decide(list(row["verdict"].scores.values()), threshold) for row in rows if row["verdict"].readable)
    return sum(not set(own).isdisjoint(labels) for own in found) / len(rows)


def is_right(row: Row) -> bool:
    return row["verdict"].label in row["topics"].split("|")


def added_labels(rows: Sequence[Row]) -> dict[str, tuple[float, float]]:
    """For each topic, the shares of its other pages and of the rest that a label made from its first pages takes."""
    figures = {}
    for topic, count in Counter(row["topics"] for row in rows).items():
        if topic and count >= 2 * EXAMPLES:
            own = where(rows, topics=topic)
            examples = [Example(Document(row["text"]), ("mine",), row["url"]) for row in own[:EXAMPLES]]
            scorer = Scorer(train(examples, base="builtin"))
            found, wrong = (
                float(np.mean(["mine" in scorer.score(Document(row["text"])).labels for row in part]))
                for part in (own[EXAMPLES:], [row for row in rows if row["topics"] != topic])
            )
            figures[topic] = found, wrong
    return figures


def _by_language(topics: list[Row], languages: list[Row]) -> None:
    def line(code: str) -> list[str]:
        real = where(languages, language=code)
        flagged = f"{round(share(real, *USUALLY_LISTED) * len(real))} of {len(real)}" if real else ""
        return [code, f"{np.mean(list(map(is_right, where(topics, language=code)))):.2f}", flagged]

    lines = list(map(line, sorted(Model.builtin().card.languages)))
    header = ["language", "topics", "flagged"] * 2
    table("By language", header, (left + right for left, right in zip(lines[:16], lines[16:], strict=True)))
    print(f"\nMean: {np.mean(list(map(is_right, topics))):.3f}")
    print(f"Language: {np.mean([language_of(row['text'], 'en') == row['language'] for row in languages]):.4f}")


def _by_threshold(english: list[Row], languages: list[Row], web: Path) -> None:
    indonesian = [row for row in scored(SHARED / "data/gambling-indonesian.csv") if len(row["text"].split()) >= 30]
    odp, modern = _pages(unpacked("odp-pages")), _pages(unpacked("modern-pages"))
    sets = {
        "found: English adult": (where(english, label="adult"), ["adult"]),
        "found: the unmistakable among them": (where(english, plain="1"), ["adult"]),
        "found: English gambling": (where(english, label="gambling"), ["gambling"]),
        "found: Indonesian gambling": (where(indonesian, label="gambling"), ["gambling"]),
        "found: Chinese gambling": (scored(web / "gambling-chinese.csv"), ["gambling"]),
        "flagged: other English": ([row for row in english if row["label"] not in USUALLY_LISTED], USUALLY_LISTED),
        "flagged: other Indonesian": (where(indonesian, label="other"), USUALLY_LISTED),
        "flagged: 26 languages": (languages, USUALLY_LISTED),
        "flagged: the look-alikes among them": (where(languages, label="look_alike"), USUALLY_LISTED),
        "flagged: ODP": (odp, USUALLY_LISTED),
        "flagged: modern": (modern, USUALLY_LISTED),
    }
    lines = (
        [name, f"{len(rows):,}", *(_percent(share(rows, *labels, threshold=bar)) for bar in THRESHOLDS)]
        for name, (rows, labels) in sets.items()
    )
    table("By threshold", ["pages", "count", *map(str, THRESHOLDS)], lines)


def _pages(folder: Path) -> list[Row]:
    scorer = Scorer()
    return [{"verdict": scorer.score(document_of(page))} for page in read_corpus(folder, labelled=False)]


def _percent(value: float) -> str:
    return f"{value:.0%}" if value > 0.1 else f"{value:.2%}"


def _calibration(english: list[Row]) -> None:
    rows = [row for row in english if row["topics"]]
    print(f"\nEnglish topics: {np.mean(list(map(is_right, rows))):.3f} of {len(rows):,}")
    passing = [[row for row in rows if row["verdict"].confidence >= bar] for bar in THRESHOLDS]
    lines = {
        "get a topic": [len(part) / len(rows) for part in passing],
        "their mean confidence": [np.mean([row["verdict"].confidence for row in part]) for part in passing],
        "the share that is wrong": [1 - np.mean(list(map(is_right, part))) for part in passing],
    }
    table(
        "Topics", ["threshold", *map(str, THRESHOLDS)], ([name, *map("{:.0%}".format, v)] for name, v in lines.items())
    )


def main() -> None:
    web = unpacked("web")
    english, languages = scored(web / "english.csv"), scored(web / "languages.csv")
    _by_language(scored(web / "topics.csv"), languages)
    _by_threshold(english, languages, web)
    _calibration(english)
    added = added_labels(where(english, label="other"))
    added["mean"] = tuple(np.mean(list(added.values()), axis=0))
    table("Added labels", ["topic", "found", "of the rest"], ([name, *map(_percent, v)] for name, v in added.items()))


if __name__ == "__main__":
    main()
