"""Pi-hole's query database. It is only ever read, in short steps, because Pi-hole is writing to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from classifier.errors import UserError
from crawler.sources.logs.tally import Tally

SIGNATURE = b"SQLite format 3\0"
STEP = 20_000  # queries
# `queries` is a table in early versions and a view in later ones, with the same columns.
_NEXT = """SELECT domain, count(*), min(id), max(id)
    FROM (SELECT id, domain FROM queries WHERE id > ? ORDER BY id LIMIT ?) GROUP BY domain"""
_IDENTITY = "SELECT timestamp FROM queries WHERE id = ?"


class Busy(UserError):
    """Pi-hole is writing just now."""


class Bookmark(NamedTuple):
    """The last query that was read. Its time tells it from a new database's query of the same number."""

    id: int = -1
    time: float = 0


def journal_of(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def read_all(path: Path, name: str, tally: Tally) -> None:
    bookmark, more = Bookmark(), True
    while more:
        bookmark, more = read_step(path, name, bookmark, tally, wait=30)


def read_step(path: Path, name: str, after: Bookmark, tally: Tally, wait: float = 0) -> tuple[Bookmark, bool]:
    """Count the next queries. Returns the new bookmark, and whether more may be waiting."""
    with _connected(path, name, wait) as db:
        same = db.execute(_IDENTITY, [after.id]).fetchone()
        if (same and same[0] != after.time) or (not same and _last(db).id < after.id):  # it was flushed or replaced
            after = Bookmark()
        found = db.execute(_NEXT, [after.id, STEP]).fetchall()
        if found:
            last = max(row[3] for row in found)
            after = Bookmark(last, *db.execute(_IDENTITY, [last]).fetchone())
    for domain, hits, first, _ in found:
        if isinstance(domain, str) and domain != "hidden":  # which a privacy level logs in place of each
            tally.add(domain, hits, f"{name}, query {first}")
    return after, sum(row[1] for row in found) == STEP


def end_of(path: Path, name: str) -> Bookmark:
    with _connected(path, name, 30) as db:
        return _last(db)


def _last(db: sqlite3.Connection) -> Bookmark:
    return Bookmark(*db.execute("SELECT id, timestamp FROM queries ORDER BY id DESC LIMIT 1").fetchone() or ())


@contextmanager
def _connected(path: Path, name: str, wait: float) -> Iterator[sqlite3.Connection]:
    with path.open("rb") as stream:
        uses_journal = stream.read(19)[18:] == b"\2"
    # While Pi-hole 6 is stopped, even a reader would make the journal's files, and Pi-hole could not write to ours.
    mode = "immutable=1" if uses_journal and not journal_of(path).exists() else "mode=ro"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, timeout=wait)) as db:
            db.text_factory = lambda text: text.decode(errors="replace")
            db.execute("BEGIN")
            columns = {column for (column,) in db.execute("SELECT name FROM pragma_table_info('queries')")}
            if not columns >= {"id", "timestamp", "domain"}:
                raise UserError(f"{name} is a database, but not Pi-hole's query log, which is pihole-FTL.db.")
            yield db
    except sqlite3.Error as error:
        kind = Busy if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY else UserError
        raise kind(f"{name} cannot be read: {error}.") from error
