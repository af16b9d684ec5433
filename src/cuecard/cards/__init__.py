"""Cards of every kind: validation, revisions, matches and checks."""
