-- Imported cards whose ids were derived from text that earlier rules had masked, or had missed.
CREATE TABLE first_masking (
    card TEXT PRIMARY KEY REFERENCES cards (id) ON DELETE CASCADE
) WITHOUT ROWID;
INSERT INTO first_masking SELECT id FROM cards WHERE json_extract(body, '$.source') IS NOT NULL;
