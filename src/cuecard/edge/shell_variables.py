"""Carries the variables that `gh` needs from a session's shell to the manager.

The manager serves every shell, so it keeps none of them from the one that started it.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

HEADER = "X-Cuecard-Shell"
NAMES = (
    *("PATH", "XDG_CONFIG_HOME", "GH_CONFIG_DIR", "GH_HOST"),
    *("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
)


def pack(value_of: "Callable[[str], str | None]") -> str:
    """Return the header's value."""
    pairs = [f"{name}={value}" for name in NAMES if (value := value_of(name))]
    return "\0".join(pairs).encode("utf-8", "surrogateescape").hex()


def unpack(header: str) -> dict[str, str]:
    try:
        pairs = bytes.fromhex(header).decode("utf-8", "surrogateescape").split("\0")
    except ValueError:
        return {}
    return {name: value for name, _, value in (p.partition("=") for p in pairs) if name in NAMES}
