-- The tables that formats 1 and 2 have in common.

-- One row: the system that the templates belong to.
CREATE TABLE system (
    settings TEXT NOT NULL, -- TOML
    model    BLOB NOT NULL  -- the extractor's weights, if it has any
) STRICT;

-- At most one row: the threshold that was set from the user's recordings.
CREATE TABLE calibration (
    threshold         REAL NOT NULL,
    false_accept      REAL NOT NULL, -- the requested rate
    impostor_trials   INTEGER NOT NULL,
    impostors_passed  INTEGER NOT NULL,
    true_trials       INTEGER NOT NULL,
    true_failed       INTEGER NOT NULL
) STRICT;

CREATE TABLE speakers (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL,       -- as it was given
    nfc  TEXT NOT NULL UNIQUE -- as it is looked up
) STRICT;
