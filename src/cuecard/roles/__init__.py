"""Roles: personas with their own plans, memories and skills, bound to a session."""
