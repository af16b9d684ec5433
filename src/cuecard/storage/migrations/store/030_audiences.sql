-- Only what the user wrote. Pools that a model built are in the activity database.
CREATE TABLE audiences (
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    files TEXT NOT NULL,
    PRIMARY KEY (project, name)
) WITHOUT ROWID;

-- `cards` lists the cards that the persona may repeat.
CREATE TABLE audience_personas (
    project TEXT NOT NULL,
    audience TEXT NOT NULL,
    position INTEGER NOT NULL,
    cards TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (project, audience, position)
) WITHOUT ROWID;

-- A trigger, so that a purge reaches these rows in backups too.
CREATE TRIGGER audience_personas_of_purged_card AFTER DELETE ON cards BEGIN
    DELETE FROM audience_personas WHERE instr(cards, '"' || old.id || '"');
END;
