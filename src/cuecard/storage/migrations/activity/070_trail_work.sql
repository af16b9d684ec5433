-- So that any number of one-off questions cannot push a session's work out of the search.
ALTER TABLE trails ADD COLUMN has_work INTEGER NOT NULL DEFAULT 1;
