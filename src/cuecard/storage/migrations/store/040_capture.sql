-- Doubts about a card that the user has looked at and set aside.
CREATE TABLE dismissals (
    card TEXT NOT NULL REFERENCES cards (id) ON DELETE CASCADE,
    doubt TEXT NOT NULL,
    PRIMARY KEY (card, doubt)
) WITHOUT ROWID;
