"""Delete sites and old visits with all that hangs on them, and give the space back."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from crawler.store.connections import writing
from crawler.store.layout import PUBLICATIONS, Status
from crawler.store.sql import IS_SITE, among, as_list

_TWIN = "iif(t.site GLOB 'www.*.*', substr(t.site, 5), 'www.' || t.site)"
# A name and its `www.` twin share one history, so they go together or not at all.
_UNASKED = f"""SELECT id, site FROM targets t
    WHERE {IS_SITE} AND status IN ({Status.RESERVE}, {Status.DONE}) AND asked <= :before AND id NOT IN kept
        AND NOT EXISTS (SELECT 1 FROM targets twin WHERE twin.site = {_TWIN} AND twin.asked > :before)"""
_SUPERSEDED = "time <= :before AND id NOT IN (SELECT visit FROM targets WHERE visit IS NOT NULL)"
_SWEEP = """
DELETE FROM targets WHERE id IN (SELECT id FROM gone);
DELETE FROM visits WHERE target IN (SELECT id FROM gone);
DELETE FROM listings WHERE target IN (SELECT id FROM gone);
DELETE FROM links WHERE target IN (SELECT id FROM gone) OR host IN (SELECT site FROM gone WHERE :named);
DELETE FROM hosts WHERE host IN (SELECT site FROM gone WHERE :named);
UPDATE targets SET origin = NULL WHERE depth = 0 AND origin IN (SELECT site FROM gone);
DELETE FROM pages WHERE target IN (SELECT id FROM gone) OR visit NOT IN (SELECT id FROM visits) AND visit IS NOT NULL;
DELETE FROM archives WHERE id IN (SELECT archive FROM archive_sites WHERE target IN (SELECT id FROM gone));
DELETE FROM archive_sites WHERE archive NOT IN (SELECT id FROM archives);
DELETE FROM unjudged WHERE target IN (SELECT id FROM gone);
DELETE FROM responses WHERE visit NOT IN (SELECT id FROM visits);
DELETE FROM texts WHERE id NOT IN (SELECT text FROM visits WHERE text UNION ALL SELECT text FROM pages WHERE text)
    AND hash NOT IN (SELECT p.value FROM visits v JOIN texts x ON x.id = v.text, json_each(x.parts) p);
DELETE FROM verdicts WHERE text NOT IN (SELECT id FROM texts) OR model != (
    SELECT json_extract(value, '$') FROM meta WHERE key = 'model');
UPDATE meta SET value = min(value + 0, (SELECT coalesce(max(id), 0) FROM visits)) WHERE key = 'block_pages_sought'
"""
# A listed site's old visits stay, with their verdicts. Only the texts on which nothing rests any longer go.
_DROP_TEXTS = f"""WITH needed AS MATERIALIZED (
        SELECT id, text FROM visits WHERE text AND (id IN deciding OR NOT ({_SUPERSEDED})))
    UPDATE texts SET documents = NULL, parts = NULL WHERE coalesce(length(documents), parts) IS NOT NULL
        AND id NOT IN (SELECT text FROM needed)
        AND id NOT IN (SELECT text FROM pages WHERE text AND (visit IS NULL OR visit IN (SELECT id FROM needed)))
        AND hash NOT IN (SELECT p.value FROM needed JOIN texts x ON x.id = needed.text, json_each(x.parts) p)"""


class Kept(NamedTuple):
    targets: set[int]  # the sites that are listed or decided
    histories: set[int]  # these and others, whose standing rests on their old visits
    visits: set[int]  # those that decided a standing


class Forgotten(NamedTuple):
    sites: int
    visits: int


def forget_sites(folder: Path, sites: Iterable[str], names: Iterable[str]) -> Forgotten:
    """`names` are how lists spell these sites: the record that one was once listed goes too."""
    with writing(folder) as db:
        sql = f"CREATE TEMP TABLE gone AS SELECT id, site FROM targets t WHERE site {among('?')} AND {IS_SITE}"
        db.execute(sql, [as_list(sites)])
        forgotten = _sweep(db, _count_visits(db), named=True)
        _shrink(db)
    if (folder / PUBLICATIONS).exists():
        with closing(sqlite3.connect(folder / PUBLICATIONS)) as db:
            if db.execute("PRAGMA user_version").fetchone()[0]:
                db.execute(f"DELETE FROM entries WHERE NOT listed AND name {among('?')}", [as_list(names)])
                _shrink(db)
    return forgotten


def forget_older(folder: Path, before: float, kept: Kept) -> Forgotten:
    """Delete the sites that no input has had since a moment, and the visits before it that others have replaced."""
    with writing(folder) as db:
        for table, ids in (("kept", kept.targets), ("histories", kept.histories), ("deciding", kept.visits)):
            db.execute(f"CREATE TEMP TABLE {table} (id INTEGER PRIMARY KEY)")
            db.executemany(f"INSERT INTO {table} VALUES (?)", zip(ids))
        moment, visits = {"before": before}, _count_visits(db)
        db.execute(f"CREATE TEMP TABLE gone AS {_UNASKED}", moment)
        db.execute(f"DELETE FROM visits WHERE {_SUPERSEDED} AND target NOT IN histories", moment)
        forgotten = _sweep(db, visits, named=False)
        db.execute(_DROP_TEXTS, moment)
        _shrink(db)
    return forgotten


def _count_visits(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM visits").fetchone()[0])


def _sweep(db: sqlite3.Connection, visits: int, named: bool) -> Forgotten:
    for statement in _SWEEP.split(";"):
        db.execute(statement, {"named": named})
    return Forgotten(db.execute("SELECT count(*) FROM gone").fetchone()[0], visits - _count_visits(db))


def _shrink(db: sqlite3.Connection) -> None:
    """Rewriting the file also leaves no trace of what was deleted."""
    db.commit()
    if db.total_changes:
        db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
