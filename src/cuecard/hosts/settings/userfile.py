"""Reads and replaces a file that belongs to the user."""

import os
import stat
from pathlib import Path

from cuecard.errors import ConflictError, InvalidError, RefusedError
from cuecard.files import write_atomically
from cuecard.textfile import decode, encoding_of


class UserFile:
    """A file as it was when read. `text` keeps its line ends, and is empty if there is no file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.real = Path(os.path.realpath(path))
        self._data = self._read()
        self.exists = self._data is not None
        data = self._data or b""
        self._encoding = encoding_of(data)
        if self._encoding not in ("utf-8", "utf-8-sig"):
            raise InvalidError(
                f"{path} is {self._encoding.upper()}, which its host cannot read. Save it as UTF-8."
            )
        decode(data, str(path))  # It raises an error that names the line of a bad byte.
        self.text = data.decode(self._encoding)

    def missing_folders(self) -> list[Path]:
        return [folder for folder in self.real.parents if not folder.exists()]

    def check_writable(self) -> None:
        folder = next(folder for folder in self.real.parents if folder.exists())
        for path in (folder, self.real) if self.exists else (folder,):
            if not os.access(path, os.W_OK):
                raise RefusedError(f"{path} is read-only. Make it writable, then try again.")

    def replace(self, text: str | None, new_mode: int = 0o600) -> None:
        """Write `text`, or with None delete the file. Refuses if it has changed since the read."""
        if self._read() != self._data:
            raise ConflictError(f"{self.path} is being changed by another program. Try again.")
        try:
            if text is None:
                self.real.unlink()
                return
            self.real.parent.mkdir(parents=True, exist_ok=True)
            mode = stat.S_IMODE(self.real.stat().st_mode) if self.exists else new_mode
            write_atomically(self.real, text.encode(self._encoding), mode)
        except OSError as error:
            raise RefusedError(
                f"Cannot write {self.path}: {error.strerror}. Fix that, then try again."
            ) from None

    def _read(self) -> bytes | None:
        try:
            if not stat.S_ISREG(self.real.stat().st_mode):
                raise InvalidError(f"{self.path} is not a file. Move it away, then try again.")
            return self.real.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InvalidError(
                f"Cannot read {self.path}: {error.strerror}. Fix that, then try again."
            ) from None
