"""Real programs that a test needs. Without one it is skipped, except in CI."""

import os

import pytest


def require(found, name):
    if not found:
        if os.environ.get("REQUIRE_REAL_PARTS") == "1":
            pytest.fail(f"{name} is not installed")
        pytest.skip(f"{name} is not installed")
