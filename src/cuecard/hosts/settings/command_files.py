"""The files of the commands that a user runs inside a host."""

from pathlib import Path

from cuecard.hosts.settings.jsontext import Footprint
from cuecard.hosts.settings.targets import Target
from cuecard.hosts.slash_commands import MARK


class CommandFile(Target):
    """A file that is all ours while it has our mark. Without it, it is the user's, and stays."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self._text = text

    def add(self, text: str, footprint: Footprint) -> str:
        is_current = text.replace("\r\n", "\n") == self._text
        return text if is_current or (text and MARK not in text) else self._text

    def remove(self, text: str, footprint: Footprint | None) -> str:
        return "" if MARK in text else text
