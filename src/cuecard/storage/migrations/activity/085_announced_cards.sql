-- The cards that a session has shown its user. A bare [cue:keep] settles the highest batch.
CREATE TABLE announced_cards (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    card TEXT NOT NULL,
    revision INTEGER NOT NULL,
    replaces TEXT NOT NULL,
    batch INTEGER NOT NULL,
    PRIMARY KEY (session, card)
) WITHOUT ROWID;
