"""A list under construction. It lives in a temporary database, so that its size costs disk and not memory."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Self

from crawler.publish.formats import Format, page_rule
from crawler.standing.names import host_of, is_page, parents
from crawler.store.publications import Change

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE wanted (key TEXT, allowed INTEGER, name TEXT, reason TEXT, label TEXT, source INTEGER);
CREATE TABLE entries (name TEXT, reason TEXT, label TEXT);
CREATE TABLE extras (name TEXT PRIMARY KEY, allowed INTEGER) WITHOUT ROWID;  -- lines that are not entries
CREATE TABLE left_out (name TEXT PRIMARY KEY, reason TEXT) WITHOUT ROWID;
CREATE TABLE old (name TEXT);  -- the entries of the file that is replaced
"""
_INDEX = "CREATE INDEX IF NOT EXISTS by_key ON wanted (key, allowed)"


class Draft:
    """Call `add` for all that should be listed, then `allow`, then `settle`. After that it can be read."""

    def __init__(self, format: Format) -> None:
        self.format = format
        self.count = 0
        self.unfit: Counter[str] = Counter()  # by what kept the format from holding them
        self.db = sqlite3.connect("")
        self.db.executescript(_SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def add(self, wanted: Iterable[tuple[str, str, str]], source: int = 0) -> None:
        """Take names with their reasons and labels. Of several reasons for one name, the first is kept."""
        self.db.executemany(f"INSERT INTO wanted VALUES (?, 0, ?, ?, ?, {source:d})", self._fitting(wanted))

    def sources_of(self, name: str) -> set[int]:
        """Those that want a name listed. Ask only when all is added."""
        self.db.execute(_INDEX)
        sql = "SELECT source FROM wanted WHERE key = ? AND NOT allowed"
        return {source for (source,) in self.db.execute(sql, [_key(name)])}

    def add_www(self, name: str) -> None:
        """Where the reader may match whole names only, a site that was asked for as `www.` needs that line too."""
        if self.format.may_cover and not self.format.covers:
            self._extra(f"www.{name}", allowed=False)

    def leave_out(self, name: str, reason: str) -> None:
        self.db.execute("INSERT OR IGNORE INTO left_out VALUES (?, ?)", (name, reason))

    def allow(self, allowed: Iterable[tuple[str, str]]) -> list[str]:
        """Keep listed parents from blocking these hosts, each given with the place that allows it.

        Returns a warning for each entry that this cost.
        """
        warnings = []
        for name, place in allowed:
            if is_page(name) and self.sources_of(host_of(name)):
                warnings.append(f"{place} names one page, so {host_of(name)} stays listed: name the host.")
            if is_page(name) or self.sources_of(name) or not self.format.may_cover:
                continue
            if not self.format.costs_parents(name):
                self.db.execute("INSERT INTO wanted VALUES (?, 1, ?, '', '', 0)", (_key(name), name))
                continue
            for parent in filter(self.sources_of, parents(name)):
                reason = self.format.why_spared(name, place)
                self.db.execute("DELETE FROM wanted WHERE key = ? AND NOT allowed", [_key(parent)])
                self.leave_out(parent, reason)
                warnings.append(f"{parent} was left out: {reason}.")
        return warnings

    def settle(self) -> None:
        self.db.execute(_INDEX)
        self.count = self.db.executemany("INSERT INTO entries VALUES (?, ?, ?)", self._pruned()).rowcount
        self.db.execute("CREATE INDEX by_name ON entries (name)")
        self.db.execute("""DELETE FROM extras WHERE name GLOB 'www.*' AND NOT allowed
            AND substr(extras.name, 5) IN (SELECT name FROM left_out)""")

    def entries(self) -> Iterator[Change]:
        """By name."""
        return map(Change._make, self.db.execute("SELECT name, 1, reason, label FROM entries ORDER BY name"))

    def entry(self, name: str) -> Change | None:
        found = self.db.execute("SELECT name, 1, reason, label FROM entries WHERE name = ?", [name]).fetchone()
        return Change._make(found) if found else None

    def exceptions(self) -> Iterator[str]:
        return (name for (name,) in self.db.execute("SELECT name FROM extras WHERE allowed"))

    def lines(self, pages: bool = False) -> Iterator[str]:
        """The hosts, or else the pages, as the format writes them."""
        sql = """SELECT name, 0 FROM entries WHERE (instr(name, '/') > 0) = :pages
            UNION ALL SELECT name, allowed FROM extras WHERE NOT :pages ORDER BY 1"""
        entry, exception = self.format.entry, self.format.exception
        for name, allowed in self.db.execute(sql, {"pages": pages}):
            yield exception(name) if allowed and exception else entry(name)

    def why_left_out(self, name: str) -> str | None:
        found = self.db.execute("SELECT reason FROM left_out WHERE name = ?", [name]).fetchone()
        return found[0] if found else None

    def keep_old(self, names: Iterable[str]) -> None:
        self.db.executemany("INSERT INTO old VALUES (?)", zip(names))

    def old(self) -> Iterator[str]:
        """Each once, in the order of `entries`."""
        return (name for (name,) in self.db.execute("SELECT name FROM old GROUP BY name ORDER BY name"))

    def _fitting(self, wanted: Iterable[tuple[str, str, str]]) -> Iterator[tuple[str, str, str, str]]:
        for name, reason, label in wanted:
            if kind := self.format.cannot_hold(name):
                self.unfit[kind] += 1
                self.leave_out(name, f"it is {kind}")
            else:
                name = page_rule(name) if is_page(name) else name
                yield _key(name), name, reason, label

    def _pruned(self) -> Iterator[tuple[str, str, str]]:
        """Drop what an entry above already covers. Beside its parent, a name is fatal to Squid and leaves holes
        in RPZ and squidGuard."""
        above: list[tuple[str, bool, str]] = []  # the entries and exceptions that enclose this name
        last = None
        for key, allowed, name, reason, label, _ in self.db.execute(
            "SELECT * FROM wanted ORDER BY key, allowed, rowid"
        ):
            if key == last:
                continue
            last = key
            while above and not key.startswith(above[-1][0]):
                above.pop()
            _, inside_allowed, enclosing = above[-1] if above else ("", True, "")
            if allowed == inside_allowed:
                if not allowed:
                    self.leave_out(name, f"the entry {enclosing} covers it")
                continue
            if above and self.format.spells_gaps:
                for gap in takewhile(enclosing.__ne__, parents(name)):
                    self._extra(gap, inside_allowed)
            if self.format.covers:
                above.append((key, allowed, name))
            if allowed:
                self._extra(name, allowed)
            else:
                yield name, reason, label

    def _extra(self, name: str, allowed: bool) -> None:
        self.db.execute("INSERT OR IGNORE INTO extras VALUES (?, ?)", (name, allowed))


def _key(name: str) -> str:
    """A key that begins with the key of each name that covers this one, so that they sort next to each other."""
    host, slash, path = name.partition("/")
    return f"{'.'.join(host.split('.')[::-1])}.{slash}{path}"
