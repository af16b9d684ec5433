"""Wires Cuecard into the hosts' settings as a guest, checks the wiring, and takes it out again."""
