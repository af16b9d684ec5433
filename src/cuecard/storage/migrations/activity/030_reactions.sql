CREATE TABLE pools (
    project TEXT NOT NULL,
    audience TEXT NOT NULL,
    built_at REAL NOT NULL,
    cards TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (project, audience)
);

-- `subject` holds digests of the text that was read, never the text.
CREATE TABLE reactions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    project TEXT NOT NULL,
    session TEXT,
    agent TEXT NOT NULL DEFAULT '',
    trigger TEXT,
    place TEXT NOT NULL DEFAULT '',
    digest TEXT NOT NULL DEFAULT '',
    subject TEXT NOT NULL DEFAULT '',
    status TEXT NOT NULL,
    excerpt TEXT NOT NULL DEFAULT '',
    cards TEXT NOT NULL DEFAULT '[]',
    body TEXT NOT NULL DEFAULT '',
    error TEXT NOT NULL DEFAULT ''
);
CREATE INDEX reactions_by_digest ON reactions (project, digest);
CREATE INDEX reactions_by_session ON reactions (session, status);

-- What a session has used of its cap. `cap_note` and `failure_note` are '', 'due' or 'said'.
CREATE TABLE reaction_allowances (
    session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    used INTEGER NOT NULL DEFAULT 0,
    cap_note TEXT NOT NULL DEFAULT '',
    failure_note TEXT NOT NULL DEFAULT '',
    failure TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE reaction_spending (
    project TEXT PRIMARY KEY,
    calls INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL
) WITHOUT ROWID;
