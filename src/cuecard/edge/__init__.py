"""What runs outside the manager: the hook stub, the MCP relay, and finding or starting a manager.

This package is copied into the home and run there with `python -I -S`. It therefore uses only the
standard library and relative imports, and imports as little as it can.
"""

__version__ = "0.2.0"
