"""Open a run's database, whatever its format and whether or not it can be written to."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from classifier.errors import UserError
from classifier.model.card import Card
from crawler.store.layout import APPLICATION_ID, DATABASE, FORMAT, LOCK, Damaged, is_run
from crawler.store.migrations import migrate

WRITING = """PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = 30000; PRAGMA cache_size = -8192;
    PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864; PRAGMA temp_store = FILE;"""


class InUse(UserError):
    """Another command is writing to the run."""


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Be the run's one writer. The system lets go of the lock however the process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, thread_local=False)
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        raise InUse(f"The run {folder} is in use by another command: wait for it, or give another --run.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """A connection for whoever has claimed the run, which is brought up to the present format first."""
    with closing(sqlite3.connect(folder / DATABASE)) as db:
        version = _format_of(db, folder)
        db.executescript(WRITING)
        if version < FORMAT:
            migrate(db)
        yield db


def reading(folder: Path) -> sqlite3.Connection:
    """A connection that sees the run as it stands now, for as long as it is open."""
    if not is_run(folder):
        raise UserError(f"There is no run at {folder}.")
    db = open_to_read(folder / DATABASE)
    try:
        if _format_of(db, folder) < FORMAT:
            with closing(db):
                db = _upgraded(db, folder)
        db.execute("BEGIN")
    except BaseException:
        db.close()
        raise
    return db


def open_to_read(file: Path) -> sqlite3.Connection:
    file = file.resolve()
    # Only then: closing a file drops every lock that this process has on it, those of a crawl's writer too.
    if not os.access(file, os.R_OK, effective_ids=True):
        file.open("rb").close()  # SQLite would not say that permission is what it lacks
    # SQLite reads a file in WAL mode through two others, which it cannot make in a read-only folder.
    frozen = not _can_write(file) and not file.with_name(f"{file.name}-wal").exists()
    uri = f"{file.as_uri()}?immutable={frozen:d}"
    return sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)


def read_meta(db: sqlite3.Connection, folder: Path) -> tuple[dict[str, Any], Card]:
    """The run's settings, and the card of its model."""
    try:
        meta = {key: msgspec.json.decode(value) for key, value in db.execute("SELECT * FROM meta")}
        (card,) = db.execute("SELECT card FROM models WHERE id = ?", [meta["model"]]).fetchone()
        return meta | {key: meta[key] for key in ("kind", "crawl")}, msgspec.json.decode(card, type=Card)
    except (sqlite3.DatabaseError, ValueError, KeyError, TypeError) as error:
        raise Damaged(f"The run {folder}", f"its settings cannot be read: {error}") from error


def _can_write(file: Path) -> bool:
    return os.access(file.parent, os.W_OK) and os.access(file, os.W_OK)


def _upgraded(old: sqlite3.Connection, folder: Path) -> sqlite3.Connection:
    """Migrate the run itself or, if it is read-only or an older release is crawling it, a temporary copy."""
    if _can_write(folder / DATABASE):
        try:
            with claimed(folder), writing(folder):
                return open_to_read(folder / DATABASE)
        except (InUse, PermissionError):
            pass
    copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    old.backup(copy)
    migrate(copy)
    return copy


def _format_of(db: sqlite3.Connection, folder: Path) -> int:
    if sqlite3.sqlite_version_info < (3, 35):
        raise UserError(f"Runs need SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}.")
    try:
        application, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    except (sqlite3.DatabaseError, UnicodeError) as error:
        raise UserError(f"The run {folder} cannot be read: {error}.") from error
    if application != APPLICATION_ID:
        raise UserError(f"{folder / DATABASE} is not a bayescrawl run.")
    if version > FORMAT:
        raise UserError(f"The run {folder} has format {version}, and this bayescrawl reads up to {FORMAT}: upgrade it.")
    return int(version)
