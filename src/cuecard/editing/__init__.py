"""Looking after cards of every kind: listing, editing, reviewing and forgetting them."""
