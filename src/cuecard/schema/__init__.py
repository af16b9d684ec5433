"""Typed records shared by all layers. They hold no behaviour beyond validation."""
