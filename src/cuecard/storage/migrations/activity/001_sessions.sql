CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    project TEXT NOT NULL,
    worktree TEXT NOT NULL,
    cwd TEXT NOT NULL,
    token TEXT NOT NULL UNIQUE,
    process TEXT NOT NULL,
    inner_agent TEXT NOT NULL,
    started_at REAL NOT NULL,
    last_event_at REAL NOT NULL,
    ended_at REAL,
    began_with_clear INTEGER NOT NULL
);

-- Outlives its sessions, so that `doctor` can say when a host last fired a hook.
CREATE TABLE hosts (name TEXT PRIMARY KEY, last_event_at REAL NOT NULL) WITHOUT ROWID;

-- `owed` names the start whose briefing has not reached the model yet.
CREATE TABLE contexts (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent TEXT NOT NULL,
    turn INTEGER NOT NULL,
    host_turn TEXT NOT NULL,
    owed TEXT NOT NULL,
    PRIMARY KEY (session, agent)
) WITHOUT ROWID;

CREATE TABLE ledger (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent TEXT NOT NULL,
    key TEXT NOT NULL,
    revision TEXT NOT NULL,
    reason TEXT NOT NULL,
    turn INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (session, agent, key)
) WITHOUT ROWID;

-- Cards that a cue chose but could not carry.
CREATE TABLE waiting (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent TEXT NOT NULL,
    card TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, agent, card)
) WITHOUT ROWID;

CREATE TABLE trails (
    session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    project TEXT NOT NULL,
    worktree TEXT NOT NULL,
    updated_at REAL NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX trails_by_project ON trails (project, updated_at);

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    session TEXT,
    project TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    body TEXT NOT NULL
);

CREATE TABLE days (
    project TEXT NOT NULL,
    day TEXT NOT NULL,
    cues INTEGER NOT NULL,
    deliveries INTEGER NOT NULL,
    cards INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    PRIMARY KEY (project, day)
) WITHOUT ROWID;

CREATE TABLE card_uses (
    card TEXT PRIMARY KEY, deliveries INTEGER NOT NULL, last_at REAL NOT NULL
) WITHOUT ROWID;

CREATE TABLE github (
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    fetched_at REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (project, kind)
);
