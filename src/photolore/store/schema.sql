-- Format 1. Paths are the file system's bytes, so that any name survives.

CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
-- Counts the transactions that wrote, so that readers can tell what changed.
INSERT INTO settings VALUES ('revision', 0);

-- What is on disk ---------------------------------------------------------------------------------

CREATE TABLE folders (
    path BLOB PRIMARY KEY,
    scans INTEGER NOT NULL,
    exclude TEXT NOT NULL  -- JSON list of patterns
) WITHOUT ROWID;

CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pixel_hash BLOB NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    replaces INTEGER,  -- the photo that its file held before, until the run has compared the two
    -- Its place in the orders that albums are drawn from. NULL while it has no file.
    folder BLOB,
    name BLOB,
    taken TEXT,
    device TEXT
);
CREATE INDEX photos_by_pixels ON photos (pixel_hash);
CREATE INDEX photos_by_name ON photos (folder, name) WHERE folder IS NOT NULL;
CREATE INDEX photos_by_time ON photos (folder, taken, name) WHERE taken IS NOT NULL;
CREATE INDEX photos_by_device ON photos (device, taken, folder, name) WHERE device IS NOT NULL;
CREATE INDEX photos_replacing ON photos (replaces) WHERE replaces IS NOT NULL;

CREATE TABLE hashes (
    content_hash BLOB PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX hashes_by_photo ON hashes (photo);

CREATE TABLE files (
    path BLOB PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    stamp TEXT NOT NULL,
    recorded TEXT NOT NULL,  -- JSON
    state INTEGER NOT NULL DEFAULT 0  -- see files.State
) WITHOUT ROWID;
CREATE INDEX files_by_photo ON files (photo);

-- Where each photo that has no file now was last, so that `forget` still reaches it.
CREATE TABLE last_paths (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    path BLOB NOT NULL
);
CREATE TRIGGER last_file_gone AFTER DELETE ON files
WHEN NOT EXISTS (SELECT 1 FROM files WHERE photo = old.photo) BEGIN
    INSERT INTO last_paths SELECT id, old.path FROM photos WHERE id = old.photo;
END;
CREATE TRIGGER file_back AFTER INSERT ON files BEGIN
    DELETE FROM last_paths WHERE photo = new.photo;
END;

CREATE TABLE skipped (
    path BLOB PRIMARY KEY,
    stamp TEXT NOT NULL,
    reason TEXT  -- NULL for a file that never claimed to be a photo
) WITHOUT ROWID;

CREATE TABLE thumbnails (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    jpeg BLOB NOT NULL
);

-- What people entered: the only data that cannot be rebuilt ---------------------------------------

CREATE TABLE batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    entered_at TEXT NOT NULL,
    undone_at TEXT
);

CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL REFERENCES batches,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    statement TEXT NOT NULL  -- JSON
);
CREATE INDEX entries_by_photo ON entries (photo);
CREATE INDEX entries_by_batch ON entries (batch);

CREATE TABLE user_tables (
    name TEXT PRIMARY KEY,
    columns TEXT NOT NULL,  -- JSON
    rows TEXT NOT NULL  -- JSON
);

CREATE TABLE sources (id INTEGER PRIMARY KEY AUTOINCREMENT, name BLOB NOT NULL);

CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    passage TEXT NOT NULL  -- JSON
);
CREATE INDEX passages_by_source ON passages (source);

-- What models made --------------------------------------------------------------------------------

-- A space names the weights that made a vector. Vectors of two spaces never meet.
CREATE TABLE vectors (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    space TEXT NOT NULL,
    vector BLOB NOT NULL,  -- float16; the photo's vector, then its views if it has any
    UNIQUE (photo, space)
);

CREATE TABLE passage_vectors (
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    space TEXT NOT NULL,
    vector BLOB NOT NULL,  -- float16
    UNIQUE (passage, space)
);

-- An edition is a choice of models and the facts that follow from it. Readers see the current one
-- while the next is built beside it.
CREATE TABLE editions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    current INTEGER NOT NULL,
    recipe TEXT NOT NULL,
    encoder TEXT NOT NULL,
    whereabouts TEXT,
    space TEXT NOT NULL,
    sources TEXT NOT NULL,  -- JSON list of ids
    rules TEXT,
    label_model BLOB,
    whereabouts_fit BLOB
);

CREATE TABLE facts (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    edition INTEGER NOT NULL REFERENCES editions ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    place_source TEXT NOT NULL,
    date_source TEXT NOT NULL,
    date TEXT,  -- EDTF, where it is known and not guessed
    area TEXT,  -- JSON of the place, where one is known that is more than a position
    place BLOB NOT NULL,
    years BLOB NOT NULL,
    labels BLOB NOT NULL,
    evidence BLOB NOT NULL,  -- what the pixels alone say of place and date
    UNIQUE (photo, edition)
);
CREATE INDEX facts_by_revision ON facts (edition, revision);

-- Photos whose facts must be worked out again. It is written with the change that calls for it, so
-- a killed run leaves its remaining work here.
CREATE TABLE stale (
    edition INTEGER NOT NULL REFERENCES editions ON DELETE CASCADE,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    changed INTEGER NOT NULL,  -- 1 if its own inputs changed, 0 if only a neighbour's did
    spread INTEGER NOT NULL,  -- 1 until its neighbours are marked too
    PRIMARY KEY (edition, photo)
) WITHOUT ROWID;
CREATE INDEX stale_by_photo ON stale (photo);
CREATE INDEX stale_to_spread ON stale (edition) WHERE spread;
