-- `position` is the last change of the store that is indexed. `model` made the vectors.
CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('store_id', ''), ('position', 0), ('model', '');

CREATE TABLE shelves (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    cards INTEGER NOT NULL DEFAULT 0,
    length INTEGER NOT NULL DEFAULT 0
);

-- One row per indexed card. `number` is the change that last altered its text, so newer is higher.
CREATE TABLE entries (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    shelf INTEGER NOT NULL,
    digest TEXT NOT NULL,
    length INTEGER NOT NULL,
    terms TEXT NOT NULL
);

-- Terms arrive ready-made, as `SHELF:term`, so that no shelf's search reads another's postings.
CREATE VIRTUAL TABLE postings USING fts5 (
    terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars ':+#-.'"
);

-- How many cards of a shelf hold a term. FTS5 could only tell by reading all its postings.
CREATE TABLE frequencies (term TEXT PRIMARY KEY, cards INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE unembedded (number INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE);

CREATE TABLE vectors (
    number INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    shelf INTEGER NOT NULL,
    vector BLOB NOT NULL
);
