"""Learns from the hosts' transcripts of past sessions, and keeps a digest of them to search."""
