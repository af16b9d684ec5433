"""Reads and atomically writes small files. Reading needs no `os`, which hooks avoid."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike


def write_atomically(
    path: "str | PathLike[str]",
    data: "bytes | Iterable[bytes]",
    mode: int | None = 0o600,
    *,
    follow_link: bool = True,
    flush: bool = True,
) -> None:
    """Write a temporary file and rename it to `path`, so that nobody sees it half written.

    A `mode` of None leaves the permissions to the umask. With `follow_link`, a symlink stays one
    and its target is written. With `flush`, the data is on the disk before the rename.
    """
    import os

    target = os.path.realpath(path) if follow_link else os.fspath(path)
    temporary = f"{target}.{os.urandom(4).hex()}.tmp"
    first_mode = 0o666 if mode is None else 0o600
    try:
        with open(
            temporary, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)
        ) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if flush:
                file.flush()
                os.fsync(file.fileno())
        if mode is not None:
            os.chmod(temporary, mode)
        os.replace(temporary, target)
    except BaseException:
        remove(temporary)
        raise


def remove(path: "str | PathLike[str]") -> None:
    import os

    try:  # noqa: SIM105 (contextlib is slow to import)
        os.unlink(path)
    except FileNotFoundError:
        pass


def read_fields(path: str) -> dict[str, str]:
    """Read `name=value` lines, a format that needs no `json` import. A missing file is empty."""
    try:
        with open(path, "rb") as file:
            lines = file.read().decode(*_path_encoding()).split("\n")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return {name: value for name, _, value in (line.partition("=") for line in lines) if name}


def write_fields(path: str, **fields: object) -> None:
    text = "".join(f"{name}={value}\n" for name, value in fields.items())
    write_atomically(path, text.encode(*_path_encoding()))


def _path_encoding() -> tuple[str, str]:
    """Return the encoding and error handler of file names, since values are often paths."""
    return sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
