"""Briefings and previews on request, and the record of what was delivered."""
