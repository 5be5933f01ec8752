-- What only a harvest stores.

-- A person's labels for a site, which stand in place of those of its listings. The label '-' drops it.
CREATE TABLE IF NOT EXISTS corrections (
    target INTEGER NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (target, label)
) WITHOUT ROWID;

-- `corpus.Extract` describes the columns. A text that was stored in format 1 has no row.
CREATE TABLE IF NOT EXISTS extracts (text INTEGER PRIMARY KEY, sketch BLOB NOT NULL, description TEXT, main_text BLOB);

-- Whatever forgets a site or a text forgets these with it.
CREATE TRIGGER IF NOT EXISTS site_forgotten AFTER DELETE ON targets
    BEGIN DELETE FROM corrections WHERE target = old.id; END;
CREATE TRIGGER IF NOT EXISTS text_forgotten AFTER DELETE ON texts
    BEGIN DELETE FROM extracts WHERE text = old.id; END;
CREATE TRIGGER IF NOT EXISTS text_emptied AFTER UPDATE OF documents ON texts WHEN new.documents IS NULL
    BEGIN DELETE FROM extracts WHERE text = old.id; END;
