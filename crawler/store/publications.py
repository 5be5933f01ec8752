"""What a run has published: `published.sqlite` in its folder."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from filelock import FileLock

from classifier.errors import UserError
from crawler.store.connections import open_to_read
from crawler.store.layout import DATABASE, PUBLICATIONS, PUBLISHING_LOCK

FORMAT = 1
LAPSE_SECONDS = 14 * 86_400
_SCHEMA = f"""
CREATE TABLE lists (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,  -- for standard output, its format and labels after a "-"
    latest INTEGER              -- its last publication
);
CREATE TABLE publications (id INTEGER PRIMARY KEY, list INTEGER NOT NULL, time REAL NOT NULL, facts TEXT NOT NULL);
CREATE TABLE entries (
    list INTEGER NOT NULL,
    name TEXT NOT NULL,
    changed INTEGER NOT NULL,   -- the publication that added it or, if it is not listed, removed it
    listed INTEGER NOT NULL,
    reason TEXT NOT NULL,       -- for that change
    PRIMARY KEY (list, name)
) WITHOUT ROWID;
CREATE TABLE exceptions (list INTEGER NOT NULL, name TEXT NOT NULL, PRIMARY KEY (list, name)) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
"""


class Policy(msgspec.Struct, frozen=True):
    """What a list is meant to hold."""

    labels: tuple[str, ...]
    threshold: float | None = None
    allow: tuple[str, ...] = ()  # override files besides the run's own
    block: tuple[str, ...] = ()
    suspects: bool = False

    def __str__(self) -> str:
        return " or ".join(self.labels)


class Facts(msgspec.Struct, frozen=True):
    """One publication of one list."""

    format: str
    policy: Policy
    count: int
    added: int
    removed: int
    includes: bool  # other people's lists
    digest: str  # of the files as they were written


class Published(NamedTuple):
    list: int
    path: str
    publication: int
    time: float
    facts: Facts

    @property
    def title(self) -> str:
        return f"the {self.facts.format} list on standard output" if self.path.startswith("-") else self.path


class Change(NamedTuple):
    name: str
    listed: bool
    reason: str


class Record(NamedTuple):
    """The last change to a name on one list."""

    change: Change
    publication: int
    time: float


@contextmanager
def locked(folders: Iterable[Path]) -> Iterator[None]:
    """Wait until nobody else is publishing from these runs or saving a decision in them."""
    with ExitStack() as held:
        for folder in sorted({folder.resolve() for folder in folders}):
            held.enter_context(FileLock(folder / PUBLISHING_LOCK))
        yield


class Publications:
    """Reads a run's publications as they stood when it was opened. A run may have none."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / PUBLICATIONS
        self._db = open_to_read(self.path) if self.path.exists() else sqlite3.connect(":memory:")
        try:
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            self._db.close()
            is_damaged = error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            advice = ": delete it to start its history anew" * is_damaged
            raise UserError(f"{self.path} cannot be read ({error}){advice}.") from error
        if version > FORMAT:
            self._db.close()
            raise UserError(f"{self.path} has format {version}, and this bayescrawl reads up to {FORMAT}: upgrade it.")
        if not version:
            self._db.close()
            self._db = sqlite3.connect(":memory:", isolation_level=None)
            self._db.executescript(_SCHEMA)
        self._db.execute("BEGIN")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def lists(self) -> list[Published]:
        """Each list's last publication, newest first. A list that has no file lapses if others go on without it."""
        found = self._published("p.id = l.latest")
        return [each for each in found if found[0].time - each.time < LAPSE_SECONDS or os.access(each.path, os.F_OK)]

    def last(self, path: str) -> Published | None:
        return next((each for each in self._published("p.id = l.latest") if each.path == path), None)

    def recent(self, limit: int) -> list[Published]:
        """Newest first."""
        return self._published("p.list = l.id", limit)

    def record(self, published: Published, name: str) -> Record | None:
        sql = """SELECT e.listed, e.reason, e.changed, p.time FROM entries e JOIN publications p ON p.id = e.changed
            WHERE e.list = ? AND e.name = ?"""
        found = self._db.execute(sql, (published.list, name)).fetchone()
        return Record(Change(name, bool(found[0]), found[1]), *found[2:]) if found else None

    def has_exception(self, published: Published, name: str) -> bool:
        sql = "SELECT 1 FROM exceptions WHERE list = ? AND name = ?"
        return self._db.execute(sql, (published.list, name)).fetchone() is not None

    def names(self, published: Published) -> Iterator[str]:
        sql = "SELECT name FROM entries WHERE list = ? AND listed ORDER BY name"
        return (name for (name,) in self._db.execute(sql, [published.list]))

    def changes(self, published: Published, listed: bool, limit: int) -> list[Change]:
        """Some of the names that a list's last publication added, or removed."""
        sql = "SELECT name, reason FROM entries WHERE list = ? AND changed = ? AND listed = ? LIMIT ?"
        found = self._db.execute(sql, (published.list, published.publication, listed, limit))
        return [Change(name, listed, reason) for name, reason in found]

    def _published(self, on: str, limit: int = -1) -> list[Published]:
        sql = f"SELECT l.id, l.path, p.id, p.time, p.facts FROM lists l JOIN publications p ON {on} ORDER BY 3 DESC"
        found = self._db.execute(f"{sql} LIMIT ?", [limit])
        return [Published._make([*row, msgspec.json.decode(facts, type=Facts)]) for *row, facts in found]


def add_publication(
    folder: Path, path: str, facts: Facts, changes: Iterable[tuple[str, bool, str]], exceptions: Iterable[str]
) -> None:
    """Record a publication, with what it changed since the last one of that list. The caller holds `locked`."""
    (folder / PUBLICATIONS).touch((folder / DATABASE).stat().st_mode & 0o666)  # as private as the run
    with closing(sqlite3.connect(folder / PUBLICATIONS, isolation_level=None)) as db:
        if not db.execute("PRAGMA user_version").fetchone()[0]:
            db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_SCHEMA} COMMIT;")
        db.execute("BEGIN IMMEDIATE")
        db.execute("INSERT OR IGNORE INTO lists (path) VALUES (?)", [path])
        (number,) = db.execute("SELECT id FROM lists WHERE path = ?", [path]).fetchone()
        values = (number, time.time(), msgspec.json.encode(facts).decode())
        publication = db.execute("INSERT INTO publications VALUES (NULL, ?, ?, ?)", values).lastrowid
        db.execute("UPDATE lists SET latest = ? WHERE id = ?", (publication, number))
        db.executemany(f"INSERT OR REPLACE INTO entries VALUES ({number}, ?, {publication}, ?, ?)", changes)
        db.execute("DELETE FROM exceptions WHERE list = ?", [number])
        db.executemany(f"INSERT INTO exceptions VALUES ({number}, ?)", zip(exceptions))
        db.execute("COMMIT")
