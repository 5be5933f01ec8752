"""Make a run's tables, or bring an older run's up to date. Either is one transaction, which a kill cannot split."""

import sqlite3
from pathlib import Path

from crawler.store.layout import APPLICATION_ID, FORMAT, short_hash

SCHEMA = Path(__file__).with_name("schema")

_BEFORE_2 = """
ALTER TABLE targets RENAME COLUMN trail TO fetch_log;
ALTER TABLE targets ADD COLUMN asked INTEGER;
ALTER TABLE targets ADD COLUMN logged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE targets ADD COLUMN found_by INTEGER;
ALTER TABLE visits ADD COLUMN words INTEGER;
ALTER TABLE visits ADD COLUMN name_label TEXT;
ALTER TABLE visits ADD COLUMN stopped_early INTEGER NOT NULL DEFAULT 0;
ALTER TABLE visits ADD COLUMN behind_list INTEGER NOT NULL DEFAULT 0;
ALTER TABLE visits ADD COLUMN archived INTEGER NOT NULL DEFAULT 0;
ALTER TABLE visits ADD COLUMN lone_page INTEGER NOT NULL DEFAULT 0;
ALTER TABLE texts RENAME TO old_texts;
"""
_AFTER_2 = """
CREATE TEMP TABLE hashes (id INTEGER PRIMARY KEY, hash INTEGER);
INSERT INTO hashes SELECT id, short_hash(documents) FROM old_texts;
INSERT OR IGNORE INTO texts (id, hash, documents) SELECT id, hash, documents FROM hashes JOIN old_texts USING (id);
-- Without validators, each page is read afresh at its next refresh, by today's rules.
UPDATE visits SET etag = NULL, last_modified = NULL,
    text = (SELECT x.id FROM hashes h JOIN texts x USING (hash) WHERE h.id = visits.text);
DELETE FROM verdicts WHERE text NOT IN (SELECT id FROM texts);
DROP TABLE old_texts;
DROP TABLE hashes;

-- In format 1, a visit of a crawl that had not ended could not yet clear a site.
UPDATE visits SET words = 0 WHERE id > (SELECT value + 0 FROM meta WHERE key = 'block_pages_sought');
-- It wrote `filtered` over the visits that met a block page, and at times over those to a casino's mirrors.
INSERT INTO block_pages SELECT v.digest, v.ip FROM visits v JOIN verdicts d ON d.text = v.text WHERE v.ip IS NOT NULL
    GROUP BY 1, 2 HAVING min(v.reason LIKE 'many sites give this same page%' IS TRUE)
        AND NOT max(lower(d.best) IN ('adult', 'gambling'));

CREATE TEMP TABLE crawls (id INTEGER PRIMARY KEY, time INTEGER);
INSERT INTO crawls SELECT crawl, CAST(max(time) AS INTEGER) FROM visits GROUP BY crawl;
UPDATE targets SET logged = hits IS NOT NULL, asked = coalesce(
    (SELECT time FROM crawls WHERE id >= listed_in ORDER BY id LIMIT 1), CAST(strftime('%s') AS INTEGER));
DROP TABLE crawls;
"""


def create_tables(db: sqlite3.Connection) -> None:
    """Leaves its transaction open, for the run's first settings."""
    db.executescript(f"BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; {_schema()}")


def migrate(db: sqlite3.Connection) -> None:
    """Nobody else may be writing to the database."""
    if db.execute("PRAGMA user_version").fetchone()[0] == 1:
        db.create_function("short_hash", 1, short_hash)
        db.executescript(f"BEGIN IMMEDIATE; {_BEFORE_2} {_schema()} {_AFTER_2} PRAGMA user_version = 2; COMMIT;")


def _schema() -> str:
    return "\n".join(file.read_text() for file in sorted(SCHEMA.glob("*.sql")))
