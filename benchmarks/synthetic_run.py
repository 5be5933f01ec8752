"""A made-up run of any size, written straight to its database, for timing the commands that read runs.

python -m benchmarks.synthetic_run FOLDER ROWS
"""

import random
import sys
import time
from pathlib import Path

import msgspec

from classifier.document import Document
from classifier.model.card import Card
from classifier.model.file import read_model_file
from crawler.store.connections import writing
from crawler.store.layout import pack_documents, pack_scores
from crawler.store.models import create
from crawler.store.sql import SET_META, meta_row

KINDS = 4096  # of visit; the rows cycle through them
WORDS = "river stone maple north city star green bright harbor field summit cedar blue swift oak lake".split()  # noqa: SIM905
FAILURES = ("unreachable", "nxdomain", "nxdomain", "thin", "http_error", "challenge", "parked", "robots_denied")


def synthetic_run(folder: Path, rows: int, gambling: float = 0.1) -> Path:
    """Write a run of `rows` sites under the built-in model, about the given share of them `gambling`.

    A fifth of the other sites failed. The n-th site, from 1, is `site_name(n)`.
    """
    card, model = read_model_file("builtin")
    dice = random.Random(0)
    folder.mkdir(parents=True)
    create(folder, "audit", card, model)
    with writing(folder) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -131072")
        db.execute(SET_META, meta_row("crawl", 1))
        db.create_function("site_name", 1, site_name)
        db.execute("CREATE TEMP TABLE kinds (id INTEGER PRIMARY KEY, state, title, text, best, sure, scores, words)")
        kinds = ((n, *_kind(card, dice, gambling)) for n in range(KINDS))
        db.executemany("INSERT INTO kinds VALUES (?, ?, ?, ?, ?, ?, ?, ?)", kinds)
        each = f"FROM targets t CROSS JOIN kinds k ON k.id = t.id % {KINDS}"
        for sql in (
            """INSERT INTO targets (id, site, host, rank, status, listed_in, done_in, visit)
                WITH RECURSIVE n(i, site) AS (
                    SELECT 1, site_name(1) UNION ALL SELECT i + 1, site_name(i + 1) FROM n LIMIT :rows)
                SELECT i, site, site, i, 3, 1, 1, i FROM n""",
            f"""INSERT INTO visits (id, target, crawl, text, time, state, transient, url, offsite, words, title)
                SELECT t.id, t.id, 1, iif(k.text IS NULL, NULL, t.id), :now, k.state, 0, 'https://' || t.site || '/',
                    0, 120, k.title || ' ' || t.id {each}""",
            f"INSERT INTO texts (id, hash, documents) SELECT t.id, t.id, k.text {each} WHERE k.text IS NOT NULL",
            f"INSERT INTO verdicts SELECT t.id, :model, 1, best, sure, scores, words {each} WHERE k.text IS NOT NULL",
        ):
            db.execute(sql, {"rows": rows, "now": time.time(), "model": card.id})
        db.commit()
        db.execute("PRAGMA journal_mode = WAL")
    return folder


def site_name(n: int) -> str:
    scrambled = n * 2_654_435_761 % 2**32  # so that the order of listing is not the order of names
    return f"{WORDS[scrambled >> 28]}{WORDS[scrambled >> 24 & 15]}-{scrambled & 0xFFFFFF:06x}.test"


def _kind(card: Card, dice: random.Random, gambling: float) -> tuple[object, ...]:
    if dice.random() < gambling:
        best, confidence = "gambling", 1 - dice.random() / 1000
    elif dice.random() < 0.2:
        return dice.choice(FAILURES), None, None, None, None, None, None
    else:
        best = dice.choice([label for label in card.labels if label not in ("gambling", "adult")])
        confidence = 1 - 0.75 * dice.random() ** 3
    rest = (1 - confidence) / (len(card.labels) - 1)
    scores = pack_scores([confidence if label == best else rest for label in card.labels])
    title = " ".join([*dice.sample(WORDS, 3), best]).title()
    text = pack_documents([Document(" ".join(dice.choices(WORDS, k=20)), title)])
    return "scored", title, text, best, confidence, scores, msgspec.json.encode(dice.sample(WORDS, 10)).decode()


if __name__ == "__main__":
    synthetic_run(Path(sys.argv[1]), int(sys.argv[2]))
