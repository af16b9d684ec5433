"""Cuecard gives coding agents the right context at the right moment."""

# Importing `typing` would slow down `cuecard mcp`; type checkers accept this spelling too.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cuecard.client import Client
    from cuecard.errors import CuecardError

__all__ = ["Client", "CuecardError"]

_PUBLIC = {"Client": "client", "CuecardError": "errors", "__version__": "edge"}


def __getattr__(name: str) -> object:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'cuecard' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"cuecard.{_PUBLIC[name]}"), name)
