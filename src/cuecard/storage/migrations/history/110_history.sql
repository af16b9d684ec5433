-- What the user has agreed to. The project '' stands for every project without a row of its own.
CREATE TABLE consents (project TEXT PRIMARY KEY, agreed INTEGER NOT NULL) WITHOUT ROWID;

-- The hosts' folders that a scan was given. The manager does not see the variables that move them.
CREATE TABLE folders (host TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (host, path)) WITHOUT ROWID;

CREATE TABLE sessions (
    number INTEGER PRIMARY KEY,
    host TEXT NOT NULL,
    id TEXT NOT NULL,
    project TEXT NOT NULL,
    cwd TEXT NOT NULL,
    length INTEGER NOT NULL DEFAULT 0,
    UNIQUE (host, id)
);
CREATE INDEX sessions_by_project ON sessions (project);

-- How far each file has been read: `start` and `line` are where its last turn begins.
CREATE TABLE transcripts (
    path BLOB PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    start INTEGER NOT NULL,
    line INTEGER NOT NULL,
    first_key TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX transcripts_by_session ON transcripts (session);

-- The session in which each event was first read. A fork repeats its parent's events.
CREATE TABLE seen (
    key INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE
);
CREATE INDEX seen_by_session ON seen (session);

-- `length` counts the turn's terms.
CREATE TABLE turns (
    number INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at REAL NOT NULL,
    key TEXT NOT NULL,
    length INTEGER NOT NULL,
    UNIQUE (session, at, key)
);

-- Apart from `turns`, so that ranking reads only short rows.
CREATE TABLE texts (
    turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
    request TEXT NOT NULL,
    answer TEXT NOT NULL
);

CREATE TABLE files (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    path TEXT NOT NULL,
    PRIMARY KEY (turn, path)
) WITHOUT ROWID;

-- Terms arrive ready-made. A row's id is its turn's number.
CREATE VIRTUAL TABLE postings USING fts5 (
    request, answer, files, columnsize = 0, tokenize = "ascii tokenchars '+#-.'"
);
CREATE VIRTUAL TABLE occurrences USING fts5vocab (postings, instance);

-- Sentences that sound like a lasting rule. `settled` ones are not offered again.
CREATE TABLE statements (
    number INTEGER PRIMARY KEY,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    text TEXT NOT NULL,
    stands_alone INTEGER NOT NULL,
    settled INTEGER NOT NULL DEFAULT 0,
    UNIQUE (turn, text)
);
