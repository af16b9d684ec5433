-- A shared project or role. Writers lock this row, so positions are given out in commit order.
CREATE TABLE cuecard.shelves (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    first_commit text,
    persona text,
    head bigint NOT NULL DEFAULT 0,
    created_by name NOT NULL DEFAULT current_user,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A client that misses the last commit it saw knows that the database was restored or replaced.
CREATE TABLE cuecard.commits (
    shelf bigint NOT NULL REFERENCES cuecard.shelves ON DELETE CASCADE,
    head bigint NOT NULL,
    token uuid NOT NULL DEFAULT gen_random_uuid(),
    written_by name NOT NULL DEFAULT current_user,
    written_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (shelf, head)
);

-- Only the latest version of a card. `lineage` holds the digests of its last versions.
CREATE TABLE cuecard.cards (
    shelf bigint NOT NULL REFERENCES cuecard.shelves ON DELETE CASCADE,
    id text NOT NULL CHECK (id ~ '^[A-Za-z0-9_-]{1,120}$'),
    position bigint NOT NULL,
    state text NOT NULL CHECK (state IN ('shared', 'withdrawn', 'purged')),
    version integer NOT NULL CHECK (version > 0),
    lineage text NOT NULL CHECK (length(lineage) BETWEEN 1 AND 1000),
    author text NOT NULL,
    body text CHECK (octet_length(body) <= 8000000),
    PRIMARY KEY (shelf, id),
    UNIQUE (shelf, position),
    CHECK ((state = 'shared') = (body IS NOT NULL))
);
