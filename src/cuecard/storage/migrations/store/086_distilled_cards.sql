-- The cards that an agent has looked at for `distil`, each with a digest of its words at the time.
CREATE TABLE distilled_cards (
    card TEXT PRIMARY KEY REFERENCES cards (id) ON DELETE CASCADE,
    words TEXT NOT NULL
) WITHOUT ROWID;
