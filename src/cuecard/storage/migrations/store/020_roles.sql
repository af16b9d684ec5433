-- `body` is the whole record as JSON. A role that is kept in `roles.dir` has no row.
CREATE TABLE roles (id TEXT PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE bindings (
    session TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL
) WITHOUT ROWID;

CREATE TABLE consolidations (
    id TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    status TEXT NOT NULL,
    requested_at REAL NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX consolidations_by_role ON consolidations (role, status);

-- Signs the tokens of delivered messages.
INSERT INTO meta VALUES ('packet_key', lower(hex(randomblob(32))));
