-- `body` is the whole run as JSON. `session` is the one that it is pinned to.
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    status TEXT NOT NULL,
    session TEXT,
    updated_at REAL NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX runs_by_project ON runs (project, status, updated_at);
CREATE INDEX runs_by_session ON runs (session) WHERE session IS NOT NULL;

CREATE TABLE checkpoints (run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, body TEXT NOT NULL);
CREATE INDEX checkpoints_by_run ON checkpoints (run);
