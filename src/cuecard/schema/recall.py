"""Recall's settings and health."""

from typing import Literal

from pydantic import Field

from cuecard.schema.base import Record, Request


class RecallSettings(Request):
    sensitivity: Literal["quiet", "balanced", "eager"] = "balanced"
    session_cap: int = Field(15, ge=0)
    """Cards that one context may get by similarity between compactions."""
    derived_cap: int = Field(15, ge=0)
    """Cards that one context may get by derived matches between compactions."""
    receipts: bool = True
    """Shows the user one line when a hook gives the model a card outside the briefing."""
    model: str = "Xenova/all-MiniLM-L6-v2"
    """A name on the Hugging Face hub, a folder, or empty for keywords only."""
    unload_minutes: float = Field(5, ge=0)
    """The model leaves memory after this long without use, until the next cue. 0 is never."""


class Embeddings(Record):
    ready: bool = False
    pending: int = 0
    model: str = ""
    problem: str = ""
    """Why recall is degraded, and what to do about it."""
