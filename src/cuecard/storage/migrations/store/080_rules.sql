-- A card's claim to a place in a briefing, as `cards/store.py` numbers it. 0 is none.
ALTER TABLE cards ADD COLUMN standing INTEGER NOT NULL DEFAULT 0;

UPDATE cards SET standing = CASE
    WHEN json_extract(body, '$.origin') = 'import' THEN 0
    WHEN json_type(body, '$.origin') IS NOT NULL OR json_type(body, '$.fix') IS NOT NULL THEN 1
    WHEN has_matches THEN 2
    ELSE 4
END WHERE status = 'active' AND kind = 'learning';

CREATE INDEX recent_notes ON cards (shelf, updated_at) WHERE standing = 1;
-- With `standing > 1`, SQLite would search by that range and then sort.
CREATE INDEX cards_by_standing ON cards (shelf, standing, impact, updated_at) WHERE standing NOT IN (0, 1);
