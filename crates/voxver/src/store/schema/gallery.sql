-- The tables that are new in format 2. Only the system's back end reads their blobs.
-- The names are qualified because, during a migration, temporary views have the same ones.

-- A speaker's current template is their latest. Undo deletes it.
CREATE TABLE main.templates (
    id       INTEGER PRIMARY KEY,
    speaker  INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
    change   TEXT NOT NULL CHECK (change IN ('enroll', 'add', 'replace', 'update')),
    time     TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    seconds  REAL NOT NULL,
    template BLOB NOT NULL
) STRICT;
CREATE INDEX main.templates_by_speaker ON templates (speaker, id);

-- One row for each recording that went into a template, by which a duplicate is recognised.
CREATE TABLE main.fingerprints (
    speaker     INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
    template    INTEGER REFERENCES templates ON DELETE CASCADE, -- null for updates: undo keeps them
    fingerprint BLOB NOT NULL, -- the back end's, of the whole recording
    acoustic    BLOB,          -- the store's own, which finds excerpts; null from format 1
    revision    INTEGER        -- the id of the template that it went into; null once that is undone
) STRICT;
CREATE INDEX main.fingerprints_by_speaker ON fingerprints (speaker);
CREATE INDEX main.fingerprints_by_template ON fingerprints (template);

-- The other two are derived from the current templates, so that a claim need not read them all.
CREATE TABLE main.index_keys (
    speaker  INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
    index_id INTEGER NOT NULL,
    key      BLOB NOT NULL,
    PRIMARY KEY (speaker, index_id)
) STRICT;

-- At most one row: what the speakers share.
CREATE TABLE main.state (
    state BLOB NOT NULL
) STRICT;
