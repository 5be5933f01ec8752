"""What a run has published: `published.sqlite` in its folder."""

import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from classifier.errors import UserError
from crawler.store.access import can_replace, replacing_like_run
from crawler.store.connections import open_to_read
from crawler.store.layout import PUBLICATIONS
from crawler.store.sql import among, as_list

FORMAT = 2
STREAM = "-"  # begins the path of a list that went to standard output
LAPSE_SECONDS = 14 * 86_400
KEPT_SECONDS = 90 * 86_400  # a removal, or a list whose file is gone
KEPT_PUBLICATIONS = 30  # of each list, besides those that date an entry
_FORMAT_1 = """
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
"""
_STEPS = (_FORMAT_1, "ALTER TABLE entries ADD COLUMN label TEXT NOT NULL DEFAULT '';")


class Policy(msgspec.Struct, frozen=True):
    """What a list is meant to hold."""

    labels: tuple[str, ...]
    threshold: float | None = None
    allow: tuple[str, ...] = ()  # override files besides the run's own
    block: tuple[str, ...] = ()
    suspects: bool = False

    def __str__(self) -> str:
        return " or ".join(self.labels)


class ListSummary(msgspec.Struct, frozen=True):
    """One publication of one list."""

    format: str
    policy: Policy
    count: int
    added: int
    removed: int
    includes: bool  # entries from elsewhere: other people's lists, or other runs
    digest: str  # of the files as they were written
    unscored_labels: tuple[str, ...] = ()  # those that had no model behind them
    found: bool = False  # somebody else wrote the file, and this is how the next publication found it


class Published(NamedTuple):
    list: int
    path: str
    publication: int
    time: float
    summary: ListSummary

    @property
    def is_file(self) -> bool:
        return not self.path.startswith(STREAM)

    @property
    def title(self) -> str:
        return self.path if self.is_file else f"the {self.summary.format} list on standard output"


class Change(NamedTuple):
    name: str
    listed: bool
    reason: str
    label: str = ""  # that it was listed for, if for one in particular


class LastChange(NamedTuple):
    """Of a name on one list."""

    change: Change
    publication: int
    time: float


class Publications:
    """Reads a run's publications as they stood when it was opened. A run may have none."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / PUBLICATIONS
        self._db = open_to_read(self.path) if self.path.exists() else sqlite3.connect(":memory:", isolation_level=None)
        try:
            self._db.execute("BEGIN")
            ((version,),) = self._query("PRAGMA user_version")
            if version > FORMAT:
                raise UserError(
                    f"{self.path} has format {version}, and this bayescrawl reads up to {FORMAT}: upgrade it."
                )
        except BaseException:
            self._db.close()
            raise
        if not version:
            self._db.close()
            self._db = sqlite3.connect(":memory:")
            self._db.executescript(_FORMAT_1)
        self._change = f"e.name, e.listed, e.reason, {'e.label' if version > 1 else 'NULL'}, e.changed, p.time"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @property
    def is_writable(self) -> bool:
        return can_replace(self.path) and (not self.path.exists() or os.access(self.path, os.W_OK))

    def lists(self) -> list[Published]:
        """The last publication of each list in use, newest first.

        Those are the ones whose files are there. If none is, they are the ones that were published most lately.
        """
        found = self._published("p.id = l.latest")
        lately = [each for each in found if found[0].time - each.time < LAPSE_SECONDS]
        return [each for each in found if _is_there(each.path)] or [each for each in lately if each.is_file] or lately

    def last(self, path: str) -> Published | None:
        return next((each for each in self._published("p.id = l.latest") if each.path == path), None)

    def recent(self, published: Published) -> list[Published]:
        """The same list's publications, newest first."""
        return self._published(f"p.list = l.id AND l.id = {published.list:d}", KEPT_PUBLICATIONS)

    def last_change(self, published: Published, name: str) -> LastChange | None:
        return next(self._changes("e.name = ?", published.list, name), None)

    def changes_since(self, published: Published, since: float) -> Iterator[LastChange]:
        """Those of the last publication and of any since a time: the newest first, and removals before additions."""
        where = "(p.time >= ? OR p.id = ?) AND NOT ifnull(json_extract(p.facts, '$.found'), 0)"
        where = f"e.changed IN (SELECT id FROM publications p WHERE {where}) ORDER BY e.changed DESC, e.listed, e.name"
        return self._changes(where, published.list, since, published.publication)

    def names(self, published: Published, wanted: Collection[str] | None = None) -> Iterator[str]:
        """A list's entries in order, or those of them that are wanted."""
        sql = (
            f"SELECT name FROM entries WHERE list = ? AND listed AND {'?' if wanted is None else 'name ' + among('?')}"
        )
        found = self._query(f"{sql} ORDER BY name", published.list, wanted is None or as_list(wanted))
        return (name for (name,) in found)

    def exceptions(self, published: Published) -> list[str]:
        return [name for (name,) in self._query("SELECT name FROM exceptions WHERE list = ?", published.list)]

    def _changes(self, where: str, *parameters: object) -> Iterator[LastChange]:
        sql = f"SELECT {self._change} FROM entries e CROSS JOIN publications p ON p.id = e.changed WHERE e.list = ?"
        for name, listed, reason, label, publication, when in self._query(f"{sql} AND {where}", *parameters):
            yield LastChange(Change(name, bool(listed), reason, label or ""), publication, when)

    def _published(self, on: str, limit: int = -1) -> list[Published]:
        sql = f"SELECT l.id, l.path, p.id, p.time, p.facts FROM lists l JOIN publications p ON {on} ORDER BY 3 DESC"
        found = self._query(f"{sql} LIMIT ?", limit)
        return [Published._make([*row, msgspec.json.decode(summary, type=ListSummary)]) for *row, summary in found]

    def _query(self, sql: str, *parameters: object) -> Iterator[Any]:
        try:
            for row in self._db.execute(sql, parameters):  # noqa: UP028 - `yield from` would close a closed cursor
                yield row
        except sqlite3.DatabaseError as error:
            is_damaged = getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            advice = ": delete it to start its history anew" * is_damaged
            raise UserError(f"{self.path} cannot be read ({error}){advice}.") from error


def add_publications(
    folder: Path, path: str, steps: Iterable[tuple[ListSummary, Iterable[Change]]], exceptions: Iterable[str]
) -> None:
    """Record publications of one list, each with what it changed since the one before. The caller holds `locked`."""
    if not (folder / PUBLICATIONS).exists():
        with replacing_like_run(folder / PUBLICATIONS, folder):
            pass
    with closing(sqlite3.connect(folder / PUBLICATIONS, isolation_level=None)) as db:
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) < FORMAT:
            upgrade = "".join(_STEPS[version:])
            db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {upgrade} PRAGMA user_version = {FORMAT}; COMMIT;")
        db.execute("BEGIN IMMEDIATE")
        db.execute("INSERT OR IGNORE INTO lists (path) VALUES (?)", [path])
        (number,) = db.execute("SELECT id FROM lists WHERE path = ?", [path]).fetchone()
        for summary, changes in steps:
            values = (number, time.time(), msgspec.json.encode(summary).decode())
            publication = db.execute("INSERT INTO publications VALUES (NULL, ?, ?, ?)", values).lastrowid
            db.execute("UPDATE lists SET latest = ? WHERE id = ?", (publication, number))
            db.executemany(f"INSERT OR REPLACE INTO entries VALUES ({number}, ?, {publication}, ?, ?, ?)", changes)
        db.execute("DELETE FROM exceptions WHERE list = ?", [number])
        db.executemany(f"INSERT INTO exceptions VALUES ({number}, ?)", zip(exceptions))
        _prune(db, number, time.time() - KEPT_SECONDS)
        db.execute("COMMIT")


def _prune(db: sqlite3.Connection, number: int, before: float) -> None:
    """Keep the history in proportion to the lists, however often they are published."""
    old = "SELECT id FROM publications WHERE time < :before"
    for other, path in db.execute(f"SELECT id, path FROM lists WHERE latest IN ({old})", {"before": before}).fetchall():
        if not _is_there(path):
            for table in ("entries", "exceptions", "publications"):
                db.execute(f"DELETE FROM {table} WHERE list = ?", [other])
            db.execute("DELETE FROM lists WHERE id = ?", [other])
    parameters = {"list": number, "before": before, "kept": KEPT_PUBLICATIONS}
    db.execute(f"DELETE FROM entries WHERE list = :list AND NOT listed AND changed IN ({old})", parameters)
    sql = """DELETE FROM publications WHERE list = :list
        AND id NOT IN (SELECT id FROM publications WHERE list = :list ORDER BY id DESC LIMIT :kept)
        AND id NOT IN (SELECT changed FROM entries WHERE list = :list)"""
    db.execute(sql, parameters)


def _is_there(path: str) -> bool:
    """A file in a folder that this user may not look into is taken to be there."""
    try:
        return not path.startswith(STREAM) and bool(Path(path).stat())
    except OSError as error:
        return isinstance(error, PermissionError)
