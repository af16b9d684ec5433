"""Brings cards, roles and runs in from files, and writes them out."""
