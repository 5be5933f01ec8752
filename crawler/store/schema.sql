-- Format 1. Facts are appended; rows are views of them.

-- JSON values: "kind" (audit or harvest), "model" (the id whose verdicts count), "crawl" (how many have started),
-- "harvest" (the manifest) and the settings that decide whether an earlier visit can be reused.
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE models (id TEXT PRIMARY KEY, card TEXT NOT NULL) WITHOUT ROWID;

-- The frontier, and one row for each listed site.
CREATE TABLE targets (
    id INTEGER PRIMARY KEY,
    site TEXT NOT NULL,
    kind INTEGER NOT NULL DEFAULT 0,     -- 0 a site, 1 a directory's category page
    host TEXT NOT NULL,                  -- empty for an invalid entry
    input TEXT,                          -- null where it equals `site`
    rank INTEGER,
    hits INTEGER,
    origin TEXT,                         -- the page that linked to a followed site; a category page's root
    depth INTEGER NOT NULL DEFAULT 0,
    priority INTEGER NOT NULL DEFAULT 0, -- lowest first; in a harvest, the site's seeded hash
    status INTEGER NOT NULL,             -- 0 in reserve, 1 pending, 2 taken, 3 done
    due REAL NOT NULL DEFAULT 0,         -- the earliest time at which a paused visit may go on
    trail BLOB,                          -- a paused visit,
    waits_for TEXT,                      --   and the host that it needs next
    listed_in INTEGER NOT NULL,          -- the last crawl whose input had it
    done_in INTEGER,                     -- the last crawl that finished it
    visit INTEGER,                       -- its latest
    UNIQUE (site, kind)
);
CREATE INDEX frontier ON targets (due, priority) WHERE status = 1;

CREATE TABLE listings (
    target INTEGER NOT NULL,
    category TEXT NOT NULL,
    label TEXT NOT NULL,                 -- empty where the category maps to none
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    listed_in INTEGER NOT NULL DEFAULT 0,
    UNIQUE (target, category, label)
);

CREATE TABLE visits (
    id INTEGER PRIMARY KEY,
    target INTEGER NOT NULL,
    crawl INTEGER NOT NULL,
    text INTEGER,                        -- shared with the visit before when the page had not changed
    time REAL NOT NULL,                  -- seconds since 1970
    state TEXT NOT NULL,                 -- never depends on a model: `scored` with an unreadable verdict
    reason TEXT,                         --   is shown as `unsupported_language`
    transient INTEGER NOT NULL,          -- the site gave no real answer, so the next crawl asks again
    url TEXT,
    redirects TEXT,                      -- URLs, separated by spaces
    offsite INTEGER NOT NULL,            -- it ended on another site: 1 of the same name, 2 unrelated
    ip TEXT,
    tls_valid INTEGER,
    http_status INTEGER,
    title TEXT,
    language TEXT,
    self_label TEXT,
    etag TEXT,
    last_modified TEXT,
    digest INTEGER                       -- of the text less the site's own name: equal for duplicate pages
);
CREATE INDEX history ON visits (target);

-- A site's pages as a list of documents: MessagePack in Zstandard.
CREATE TABLE texts (id INTEGER PRIMARY KEY, documents BLOB NOT NULL);

CREATE TABLE verdicts (
    text INTEGER NOT NULL,
    model TEXT NOT NULL,
    readable INTEGER NOT NULL,
    best TEXT NOT NULL,                  -- the label with the highest score, however low
    confidence REAL NOT NULL,
    scores BLOB NOT NULL,                -- little-endian doubles in the order of the card's labels
    evidence TEXT NOT NULL,              -- a JSON list
    PRIMARY KEY (text, model)
) WITHOUT ROWID;

-- Raw responses as a MessagePack list of exchanges, where the crawl was asked to keep them.
CREATE TABLE responses (visit INTEGER PRIMARY KEY, exchanges BLOB NOT NULL);
