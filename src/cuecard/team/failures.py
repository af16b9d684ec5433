"""What can go wrong between a manager and its team's server."""

from cuecard.errors import UnavailableError


class OfflineError(UnavailableError):
    """The server cannot be reached, which usually passes by itself."""


class ServerRewoundError(Exception):
    """The server lacks a commit that it once had: it was restored, or replaced."""


class StoppedError(Exception):
    """The manager is closing, or nothing is shared through this server any more."""


class ShareEndedError(Exception):
    """The user disconnected, paused or forgot the project in the middle of a round."""
