-- The WARC and WET files that have been read, or begun. One that has changed since is a new row.
CREATE TABLE IF NOT EXISTS archives (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,           -- in nanoseconds
    offset INTEGER NOT NULL DEFAULT 0,   -- up to which its pages are stored
    records INTEGER NOT NULL DEFAULT 0,  -- or how many are, of a file that can only be read from its start
    done INTEGER NOT NULL DEFAULT 0,
    damage TEXT NOT NULL DEFAULT '',
    UNIQUE (path, size, modified)
);

CREATE TABLE IF NOT EXISTS archive_sites (
    archive INTEGER NOT NULL,
    target INTEGER NOT NULL,
    PRIMARY KEY (archive, target)
) WITHOUT ROWID;

-- The sites that have had pages from an archive since their visits were last worked out.
CREATE TABLE IF NOT EXISTS unjudged (target INTEGER PRIMARY KEY);
