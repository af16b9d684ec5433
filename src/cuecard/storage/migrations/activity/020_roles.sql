-- `state` is `listed`, `reminded` or `read`.
CREATE TABLE required_reads (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent TEXT NOT NULL,
    card TEXT NOT NULL,
    turn INTEGER NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (session, agent, card)
) WITHOUT ROWID;

-- What a session's model has yet to be told about its binding.
CREATE TABLE announcements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    text TEXT NOT NULL
);
CREATE INDEX announcements_by_session ON announcements (session);
