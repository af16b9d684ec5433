-- What the agent said before its answer. Its terms are indexed with the answer's.
ALTER TABLE texts ADD COLUMN notes TEXT NOT NULL DEFAULT '';
