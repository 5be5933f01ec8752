"""A run's model: the one that it is made with, and the verdicts by another that may replace it."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import product
from pathlib import Path

import msgspec

from classifier.files.output import replacing
from classifier.model.card import Card
from crawler.store.layout import DATABASE, MODEL, is_run, model_path
from crawler.store.migrations import create_tables
from crawler.store.records import Verdict
from crawler.store.sql import SET_META, meta_row
from crawler.store.texts import ADD_VERDICT, NO_HOME, packed_text, verdict_values

BATCH = 200

Unscored = list[tuple[int, list[bytes], bool]]  # each text's hash, its packed documents, and if a home page leads them


def create(folder: Path, kind: str, card: Card, model: bytes) -> None:
    """Make an empty run. It appears whole or not at all."""
    assert not is_run(folder)
    draft = folder / f"{DATABASE}.new"
    for name, ending in product((DATABASE, draft.name), ("", "-journal", "-wal", "-shm")):
        (folder / f"{name}{ending}").unlink(missing_ok=True)  # SQLite would take these for the new file's own
    with closing(sqlite3.connect(draft)) as db:
        create_tables(db)
        db.executemany(SET_META, [meta_row("kind", kind), meta_row("crawl", 0)])
        adopt(db, folder, card, model)
        db.execute("PRAGMA journal_mode = WAL")
    draft.rename(folder / DATABASE)


def adopt(db: sqlite3.Connection, folder: Path, card: Card, model: bytes) -> None:
    """Make a model the run's own. The run keeps a copy, so that it goes on with that model wherever the file went."""
    kept = model_path(folder, card.id)
    if not (kept.is_file() and kept.read_bytes() == model):
        with replacing(kept) as file:
            file.write(model)
    db.execute("INSERT OR REPLACE INTO models VALUES (?, ?)", [card.id, msgspec.json.encode(card).decode()])
    db.execute(SET_META, meta_row("model", card.id))
    db.commit()
    for other in set(folder.glob(MODEL.format("*"))) - {kept}:
        other.unlink()


def unscored(db: sqlite3.Connection, model: str) -> Iterator[Unscored]:
    """The texts that have no verdict by a model, a batch at a time."""
    sql = f"""SELECT id, hash, json_extract(parts, '$[0]') IS NOT {NO_HOME} FROM texts
        WHERE id > ? AND coalesce(parts, length(documents)) IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM verdicts WHERE text = texts.id AND model = ?) ORDER BY id LIMIT ?"""
    last = 0
    while texts := db.execute(sql, [last, model, BATCH]).fetchall():
        last = texts[-1][0]
        yield [(key, packed_text(db, text), bool(has_home)) for text, key, has_home in texts]


def add_verdicts(db: sqlite3.Connection, model: str, verdicts: Iterable[tuple[int, Verdict]]) -> None:
    db.executemany(ADD_VERDICT, (verdict_values(key, model, verdict) for key, verdict in verdicts))
    db.commit()
