-- The start of a comparison's second text.
ALTER TABLE reactions ADD COLUMN versus TEXT NOT NULL DEFAULT '';
