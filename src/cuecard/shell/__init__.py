"""Reads shell commands and their output: what ran, where, and whether it failed."""
