"""Become a run's one writer, making the run if it is new."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from classifier.errors import UserError
from classifier.files.output import replacing
from classifier.model.card import Card
from crawler.store.layout import APPLICATION_ID, DATABASE, FORMAT, LOCK, MODEL, SCHEMA, check_format, is_run, model_path

PRAGMAS = """PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = 30000; PRAGMA cache_size = -8192;
    PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864; PRAGMA temp_store = FILE;"""
SET_META = "INSERT OR REPLACE INTO meta VALUES (?, ?)"


def meta_row(key: str, value: object) -> tuple[str, str]:
    return key, msgspec.json.encode(value).decode()


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the run's lock. The system lets go of it however the process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, thread_local=False)
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        raise UserError(f"The run {folder} is in use by another command: wait for it, or give another --run.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def connected(folder: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(folder / DATABASE)) as db:
        check_format(db, folder)
        db.executescript(PRAGMAS)
        yield db


def create(folder: Path, kind: str, card: Card, model: bytes) -> None:
    """Make an empty run. It appears whole or not at all."""
    assert not is_run(folder)
    draft = folder / f"{DATABASE}.new"
    for name, ending in product((DATABASE, draft.name), ("", "-journal", "-wal", "-shm")):
        (folder / f"{name}{ending}").unlink(missing_ok=True)  # SQLite would take these for the new file's own
    with closing(sqlite3.connect(draft)) as db:
        db.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};")
        db.executescript(f"BEGIN; {SCHEMA.read_text()}")
        db.executemany(SET_META, [meta_row("kind", kind), meta_row("crawl", 0)])
        adopt(db, folder, card, model)
        db.execute("PRAGMA journal_mode = WAL")
    draft.rename(folder / DATABASE)


def adopt(db: sqlite3.Connection, folder: Path, card: Card, model: bytes) -> None:
    """Make a model the run's own. The run keeps a copy, so that it goes on with that model wherever the file went."""
    kept = model_path(folder, card.id)
    with replacing(kept) as file:
        file.write(model)
    db.execute("INSERT OR REPLACE INTO models VALUES (?, ?)", [card.id, msgspec.json.encode(card).decode()])
    db.execute(SET_META, meta_row("model", card.id))
    db.commit()
    for other in set(folder.glob(MODEL.format("*"))) - {kept}:
        other.unlink()
