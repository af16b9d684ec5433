-- All that is kept of a session in a paused project, so that it stays paused after a `cd`.
CREATE TABLE paused_sessions (
    session_hash TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    worktree TEXT NOT NULL,
    began_at REAL NOT NULL
) WITHOUT ROWID;
