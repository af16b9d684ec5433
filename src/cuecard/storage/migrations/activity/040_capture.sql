CREATE TABLE capture_counts (
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    total INTEGER NOT NULL,
    PRIMARY KEY (project, name)
) WITHOUT ROWID;
