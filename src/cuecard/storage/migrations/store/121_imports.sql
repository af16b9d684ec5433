-- None of these tables holds a card's text.
CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    path TEXT NOT NULL,
    by_agent INTEGER NOT NULL
);

-- What an import added or changed, so that it can be undone.
CREATE TABLE import_changes (
    import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    kind TEXT NOT NULL,                     -- card, role or run
    id TEXT NOT NULL,
    first_revision INTEGER NOT NULL,        -- The card's, before the import. 0 if it was added.
    last_revision INTEGER NOT NULL,
    earlier_item TEXT,                      -- Its row of source_items before the import, as JSON.
    PRIMARY KEY (import, kind, id)
) WITHOUT ROWID;

-- What each file last said of a card, which tells a change in the file from one made here.
CREATE TABLE source_items (
    shelf TEXT NOT NULL,
    source TEXT NOT NULL,
    card TEXT NOT NULL,
    label TEXT NOT NULL,
    digests TEXT NOT NULL,
    is_gone INTEGER NOT NULL,
    PRIMARY KEY (shelf, source, card)
) WITHOUT ROWID;

-- The instruction files that are read again when they change.
CREATE TABLE followed_files (
    shelf TEXT NOT NULL,
    source TEXT NOT NULL,
    digest TEXT NOT NULL,
    import INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    PRIMARY KEY (shelf, source)
) WITHOUT ROWID;

-- The content that an export last wrote to a path. Both are digests.
CREATE TABLE exported_files (
    path TEXT PRIMARY KEY,
    content TEXT NOT NULL
) WITHOUT ROWID;
