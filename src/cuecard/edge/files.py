"""Small files that are never seen half written. Reading one needs no `os`, which hooks avoid."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike


def write_atomically(path: "str | PathLike[str]", data: bytes, mode: int = 0o600) -> None:
    """Write aside, flush, then rename. A symlink is followed and stays a symlink."""
    import os

    target = os.path.realpath(path)
    aside = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(aside, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.chmod(aside, mode)
        os.replace(aside, target)
    except BaseException:
        remove(aside)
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
            lines = file.read().decode(*_file_names()).split("\n")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return {name: value for name, _, value in (line.partition("=") for line in lines) if name}


def write_fields(path: str, **fields: object) -> None:
    text = "".join(f"{name}={value}\n" for name, value in fields.items())
    write_atomically(path, text.encode(*_file_names()))


def _file_names() -> tuple[str, str]:
    """Values are often paths."""
    return sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
