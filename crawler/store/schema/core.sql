-- Format 2. Facts are appended; rows are views of them.

-- JSON values: "kind" (audit or harvest), "model" (the id whose verdicts count), "crawl" (how many have started),
-- "harvest" (the manifest) and the settings that decide whether an earlier visit can be reused.
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS models (id TEXT PRIMARY KEY, card TEXT NOT NULL) WITHOUT ROWID;

-- The frontier, and one row for each listed site. `layout.py` names the numbers in kind and status.
CREATE TABLE IF NOT EXISTS targets (
    id INTEGER PRIMARY KEY,
    site TEXT NOT NULL,
    kind INTEGER NOT NULL DEFAULT 0,
    host TEXT NOT NULL,                  -- empty for an invalid entry
    input TEXT,                          -- null where it equals `site`
    rank INTEGER,
    hits INTEGER,
    origin TEXT,                         -- what led to a site that no input had; a category page's root
    depth INTEGER NOT NULL DEFAULT 0,    -- links followed to reach it
    priority INTEGER NOT NULL DEFAULT 0, -- lowest first; in a harvest, the site's seeded hash
    status INTEGER NOT NULL,
    due REAL NOT NULL DEFAULT 0,         -- when a paused visit may go on, by the crawl's monotonic clock
    fetch_log BLOB,                      -- a paused visit,
    waits_for TEXT,                      --   and the host that it needs next
    listed_in INTEGER NOT NULL,          -- the last crawl whose input had it
    done_in INTEGER,                     -- the last crawl that finished it
    visit INTEGER,                       -- its latest
    asked INTEGER,                       -- when an input last had it, in seconds since 1970
    logged INTEGER NOT NULL DEFAULT 0,   -- a log had it
    found_by INTEGER,                    -- the target whose page first linked to it
    UNIQUE (site, kind)
);
CREATE INDEX IF NOT EXISTS frontier ON targets (due, priority) WHERE status = 1;
CREATE INDEX IF NOT EXISTS urgent ON targets (priority) WHERE status = 1 AND priority < -1000000000000;

CREATE TABLE IF NOT EXISTS listings (
    target INTEGER NOT NULL,
    category TEXT NOT NULL,
    label TEXT NOT NULL,                 -- empty where the category maps to none
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    listed_in INTEGER NOT NULL DEFAULT 0,
    UNIQUE (target, category, label)
);

-- `records.VisitRow` describes the columns from `time` on.
CREATE TABLE IF NOT EXISTS visits (
    id INTEGER PRIMARY KEY,
    target INTEGER NOT NULL,
    crawl INTEGER NOT NULL,
    text INTEGER,
    time REAL NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    transient INTEGER NOT NULL,
    url TEXT,
    redirects TEXT,
    offsite INTEGER NOT NULL,
    ip TEXT,
    tls_valid INTEGER,
    http_status INTEGER,
    title TEXT,
    language TEXT,
    self_label TEXT,
    etag TEXT,
    last_modified TEXT,
    digest INTEGER,
    words INTEGER,                       -- null in a visit of format 1, which did not count them
    name_label TEXT,
    stopped_early INTEGER NOT NULL DEFAULT 0,
    behind_list INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0,
    lone_page INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS history ON visits (target);
CREATE INDEX IF NOT EXISTS mirrors ON visits (digest) WHERE state IN ('thin', 'gated') AND digest IS NOT NULL;

-- The pages of a visit that read more than one, and those of archives. `records.PageRow` describes the columns.
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY,
    target INTEGER NOT NULL,
    visit INTEGER,                       -- null for a page from an archive
    text INTEGER,
    time REAL NOT NULL,
    url TEXT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    http_status INTEGER,
    title TEXT,
    language TEXT,
    self_label TEXT,
    words INTEGER NOT NULL,
    capture INTEGER,
    rank INTEGER,
    ip TEXT,
    location TEXT
);
CREATE UNIQUE INDEX IF NOT EXISTS site_pages ON pages (target, capture);

-- What a verdict is about, stored once however many visits found it.
CREATE TABLE IF NOT EXISTS texts (
    id INTEGER PRIMARY KEY,
    hash INTEGER NOT NULL UNIQUE,
    documents BLOB,                      -- MessagePack in Zstandard; null where the verdict has no text of its own
    parts TEXT                           -- or the hashes of the pages that were judged together, as a JSON list
);

CREATE TABLE IF NOT EXISTS verdicts (
    text INTEGER NOT NULL,
    model TEXT NOT NULL,
    readable INTEGER NOT NULL,
    best TEXT NOT NULL,                  -- the label with the highest score, however low
    confidence REAL NOT NULL,
    scores BLOB NOT NULL,                -- little-endian doubles in the order of the card's labels
    evidence TEXT NOT NULL,              -- a JSON list
    PRIMARY KEY (text, model)
) WITHOUT ROWID;

-- The other sites that a site has linked to while it had a label that can be listed. Hosts are without `www.`.
CREATE TABLE IF NOT EXISTS links (host TEXT NOT NULL, target INTEGER NOT NULL, PRIMARY KEY (host, target)) WITHOUT ROWID;

-- Hosts that asked, with Retry-After, to be left alone until some time.
CREATE TABLE IF NOT EXISTS hosts (host TEXT PRIMARY KEY, asked REAL NOT NULL, not_before REAL NOT NULL) WITHOUT ROWID;

-- Pages that turned out to be a filter's. Any visit that met one is shown as `filtered`.
CREATE TABLE IF NOT EXISTS block_pages (digest INTEGER NOT NULL, ip TEXT NOT NULL, PRIMARY KEY (digest, ip)) WITHOUT ROWID;

-- Raw responses as a MessagePack list of exchanges, where the crawl was asked to keep them.
CREATE TABLE IF NOT EXISTS responses (visit INTEGER PRIMARY KEY, exchanges BLOB NOT NULL);
