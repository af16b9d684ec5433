"""Which project a folder belongs to, and what git and `gh` say about it."""
