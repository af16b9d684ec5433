-- How each form of a command ended in each session. All text is masked.
CREATE TABLE job_runs (
    project TEXT NOT NULL,
    form TEXT NOT NULL,
    session TEXT NOT NULL,
    -- The whole command, for a short one that tests, lints or builds.
    command TEXT NOT NULL,
    launcher TEXT NOT NULL,
    purpose TEXT NOT NULL,
    at REAL NOT NULL,
    passes INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    error TEXT NOT NULL,
    from_history INTEGER NOT NULL,
    PRIMARY KEY (project, form, session, command)
) WITHOUT ROWID;

-- The sessions in which a way got past an error. `way` is a digest of the two.
CREATE TABLE sightings (
    project TEXT NOT NULL,
    way TEXT NOT NULL,
    session TEXT NOT NULL,
    at REAL NOT NULL,
    from_history INTEGER NOT NULL,
    PRIMARY KEY (project, way, session)
) WITHOUT ROWID;

-- What has been counted of each session: history up to `read_until`, and hooks from `hooked_at`.
CREATE TABLE counted_sessions (
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    read_until REAL,
    hooked_at REAL,
    PRIMARY KEY (project, session)
) WITHOUT ROWID;

-- The commands since a failure that is not mended yet, so that a restart loses nothing.
CREATE TABLE open_steps (
    project TEXT NOT NULL,
    root TEXT NOT NULL,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    at REAL NOT NULL,
    command TEXT NOT NULL,
    cwd TEXT NOT NULL,
    outcome TEXT NOT NULL,
    error TEXT NOT NULL,
    other_errors TEXT NOT NULL,
    edited_after INTEGER NOT NULL
);
CREATE INDEX open_steps_by_agent ON open_steps (root, session, agent);
