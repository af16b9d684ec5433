"""Learnings: saving and recalling them, and their place in a briefing."""
