"""Notices the user's rules in what they type, and has them saved and settled in the session."""
