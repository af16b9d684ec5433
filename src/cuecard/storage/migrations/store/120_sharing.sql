-- A shelf that is kept in step with a folder of Markdown cards. None of these tables holds a card's text.
CREATE TABLE shared_shelves (
    shelf TEXT PRIMARY KEY,
    project TEXT REFERENCES projects ON DELETE CASCADE,
    folder TEXT NOT NULL,                   -- Absolute, or from the top of each worktree.
    scanned INTEGER NOT NULL,               -- The last change of the store that was looked at.
    news TEXT NOT NULL DEFAULT '{}'         -- Counts of what the user has yet to be told.
);

-- The version of each card that was last written to a file, or that came from outside.
CREATE TABLE shared_cards (
    shelf TEXT NOT NULL REFERENCES shared_shelves ON DELETE CASCADE,
    card TEXT NOT NULL,
    digest TEXT NOT NULL,
    blob TEXT NOT NULL,
    made_here INTEGER NOT NULL,
    is_due INTEGER NOT NULL,
    PRIMARY KEY (shelf, card)
) WITHOUT ROWID;

-- Each file as it was last seen. Every worktree has its own copy of the folder.
CREATE TABLE shared_files (
    shelf TEXT NOT NULL REFERENCES shared_shelves ON DELETE CASCADE,
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    stamp TEXT NOT NULL,
    blob TEXT NOT NULL,
    card TEXT NOT NULL,
    given_id TEXT NOT NULL,
    digest TEXT NOT NULL,
    is_note INTEGER NOT NULL,
    problem TEXT NOT NULL,
    draft TEXT NOT NULL,
    absence TEXT NOT NULL,
    PRIMARY KEY (shelf, folder, name)
) WITHOUT ROWID;

-- When a project's user may next be told that its repository has shared cards.
CREATE TABLE share_offers (
    project TEXT PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    next_at REAL NOT NULL
) WITHOUT ROWID;

-- The last revision of each card that team sync stored, as opposed to one that was made here.
CREATE TABLE team_received (
    card TEXT PRIMARY KEY REFERENCES cards (id) ON DELETE CASCADE,
    revision INTEGER NOT NULL
) WITHOUT ROWID;
