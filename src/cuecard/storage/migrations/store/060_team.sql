-- A shelf that is exchanged with a team. It goes with its project, and sends nothing as it goes.
CREATE TABLE team_shares (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    shelf TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    server TEXT NOT NULL,           -- Its address without a password; '' for CUECARD_TEAM_URL's.
    name TEXT NOT NULL,             -- The shelf's name on the server.
    author TEXT NOT NULL,
    store_id TEXT NOT NULL,
    since REAL,                     -- If set, cards made before this time stay on the machine.
    scanned INTEGER NOT NULL DEFAULT 0,     -- The last local change that was looked at.
    position INTEGER NOT NULL DEFAULT 0,    -- The last of the server's changes that was taken.
    head INTEGER NOT NULL DEFAULT 0,        -- With `token`, the server's last commit that we saw.
    token TEXT NOT NULL DEFAULT '',
    read_only INTEGER NOT NULL DEFAULT 0,
    pushed INTEGER NOT NULL DEFAULT 0,
    pulled INTEGER NOT NULL DEFAULT 0,
    reported_pushed INTEGER NOT NULL DEFAULT 0,
    reported_pulled INTEGER NOT NULL DEFAULT 0,
    synced_at REAL
);

-- The version of each card that this machine and the server last agreed on. It holds no text.
CREATE TABLE team_bases (
    share INTEGER NOT NULL REFERENCES team_shares ON DELETE CASCADE,
    card TEXT NOT NULL,
    state TEXT NOT NULL,
    version INTEGER NOT NULL,
    lineage TEXT NOT NULL,
    local TEXT NOT NULL,
    words TEXT NOT NULL,
    confirmed INTEGER NOT NULL,
    PRIMARY KEY (share, card)
) WITHOUT ROWID;

CREATE TABLE team_queue (
    share INTEGER NOT NULL REFERENCES team_shares ON DELETE CASCADE,
    card TEXT NOT NULL,
    PRIMARY KEY (share, card)
) WITHOUT ROWID;

CREATE TABLE team_skipped (
    share INTEGER NOT NULL REFERENCES team_shares ON DELETE CASCADE,
    card TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (share, card)
) WITHOUT ROWID;

-- Cards that a teammate purged, until backups and the index are rid of them too.
CREATE TABLE team_unerased (card TEXT PRIMARY KEY) WITHOUT ROWID;
