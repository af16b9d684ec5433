"""The former home of `is_mirrored`."""

from cuecard.roles.folder import is_mirrored

__all__ = ["is_mirrored"]
