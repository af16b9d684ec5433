"""Adds our entries to a host's settings files and removes them, keeping every other byte."""
