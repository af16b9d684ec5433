-- `store_id` tells a restored or replaced store from the one that an index was built on.
CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('store_id', lower(hex(randomblob(8)))), ('last_change', 0);

CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created_at REAL NOT NULL
);

-- A project's checkout or folder. `path` is NULL once something unrelated has taken that path.
CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    path TEXT UNIQUE,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    mark TEXT NOT NULL,
    origin TEXT,
    head TEXT,
    found_by TEXT NOT NULL
);

-- `body` is the whole card as JSON. The other columns repeat what queries need.
CREATE TABLE cards (
    id TEXT NOT NULL UNIQUE,
    shelf TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    impact REAL NOT NULL,
    fingerprint TEXT NOT NULL,
    has_matches INTEGER NOT NULL,
    has_checks INTEGER NOT NULL,
    updated_at REAL NOT NULL,
    expires_at REAL,
    change INTEGER NOT NULL UNIQUE,
    body TEXT NOT NULL
);
CREATE INDEX cards_by_time ON cards (shelf, status, kind, updated_at);
CREATE INDEX cards_by_impact ON cards (shelf, status, kind, impact, updated_at);
CREATE INDEX cards_by_fingerprint ON cards (fingerprint);
CREATE INDEX cards_with_matches ON cards (shelf) WHERE has_matches;
CREATE INDEX cards_with_checks ON cards (shelf) WHERE has_checks;
CREATE INDEX cards_that_expire ON cards (shelf, expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE revisions (
    card TEXT NOT NULL REFERENCES cards (id) ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (card, revision)
);

-- What is left of a purged card, so that the index and teammates hear of it.
CREATE TABLE purges (id TEXT PRIMARY KEY, shelf TEXT NOT NULL, change INTEGER NOT NULL UNIQUE);

-- Kept by triggers, because counting 100,000 rows is too slow for a hook.
CREATE TABLE card_counts (
    shelf TEXT, status TEXT, kind TEXT, cards INTEGER NOT NULL, PRIMARY KEY (shelf, status, kind)
) WITHOUT ROWID;
CREATE TRIGGER count_added AFTER INSERT ON cards BEGIN
    INSERT INTO card_counts VALUES (new.shelf, new.status, new.kind, 1)
    ON CONFLICT (shelf, status, kind) DO UPDATE SET cards = cards + 1;
END;
CREATE TRIGGER count_removed AFTER DELETE ON cards BEGIN
    UPDATE card_counts SET cards = cards - 1
    WHERE shelf = old.shelf AND status = old.status AND kind = old.kind;
END;
CREATE TRIGGER count_moved AFTER UPDATE OF shelf, status, kind ON cards BEGIN
    UPDATE card_counts SET cards = cards - 1
    WHERE shelf = old.shelf AND status = old.status AND kind = old.kind;
    INSERT INTO card_counts VALUES (new.shelf, new.status, new.kind, 1)
    ON CONFLICT (shelf, status, kind) DO UPDATE SET cards = cards + 1;
END;
