"""Carries out the commands that a user runs inside a host: review, why and distil."""
