"""Exchanges cards with a team's PostgreSQL server, in the background."""
