"""Adds Cuecard to the hosts' settings, checks that it works there, and removes it again."""
