"""Learns from what happens in a session, with no model: fixes, corrections and guards."""
