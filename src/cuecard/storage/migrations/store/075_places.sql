-- Every remote that the checkout has had, one a line.
ALTER TABLE places ADD COLUMN remotes TEXT NOT NULL DEFAULT '';
-- Where it was before something else took that path.
ALTER TABLE places ADD COLUMN former_path TEXT;
-- Another project that it probably belongs to, and whether the user has been told.
ALTER TABLE places ADD COLUMN likely TEXT;
ALTER TABLE places ADD COLUMN was_suggested INTEGER NOT NULL DEFAULT 0;

UPDATE places SET remotes = origin WHERE origin IS NOT NULL;

-- The subfolder in which a card was saved, from the worktree's root. It stays on this machine.
CREATE TABLE card_folders (
    card TEXT PRIMARY KEY REFERENCES cards (id) ON DELETE CASCADE,
    folder TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX card_folders_by_folder ON card_folders (folder);
