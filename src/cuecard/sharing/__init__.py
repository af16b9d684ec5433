"""Keeps a folder of Markdown cards and the store in step, so that git can carry the cards."""
