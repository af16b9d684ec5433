"""One HTTP request to a model's endpoint, with a deadline and a size limit."""

import json
import time
from collections.abc import Mapping
from functools import cache
from typing import Any

import httpx2

from cuecard.masking import excerpt
from cuecard.reactions.destinations import is_local
from cuecard.reactions.models import (
    MalformedError,
    ModelError,
    SetupError,
    TooLongError,
    TryAgainError,
    too_slow,
)

_LONGEST_REPLY = 1_000_000
_CONTEXT_FULL = ("context size", "context length", "context_length", "context window", "too long")


class RejectedError(ModelError):
    """The endpoint may accept the same question with fewer options."""


def post(url: str, headers: Mapping[str, str], body: object, deadline: float, key: str) -> Any:
    """The JSON of a successful reply. `key` is kept out of every message."""
    timeout = max(deadline - time.monotonic(), 0.01)
    data = b""
    try:
        client = _client(is_local(url))
        with client.stream("POST", url, headers=headers, json=body, timeout=timeout) as reply:
            for chunk in reply.iter_bytes():
                data += chunk
                if time.monotonic() > deadline:
                    raise too_slow()
                if len(data) > _LONGEST_REPLY:
                    raise MalformedError("The model's reply is too large. Try another model.")
    except httpx2.TimeoutException:
        raise too_slow() from None
    except (httpx2.ConnectError, httpx2.InvalidURL, httpx2.ProxyError) as error:
        raise SetupError(
            f"Cannot reach {url} ({error}). Start the server, or correct reactions.base_url."
        ) from None
    except httpx2.HTTPError:
        raise TryAgainError(f"The connection to {url} broke. Try again.") from None
    text = data.decode("utf-8", "replace")
    if not reply.is_success:
        said = _complaint(text.replace(key, "***") if key else text)
        raise _failure(url, reply.status_code, said, reply.headers.get("retry-after", ""))
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise MalformedError(f"{url} did not reply with JSON. Check reactions.base_url.") from None


@cache
def _client(local: bool) -> httpx2.Client:
    # Text meant for a model on this machine must not leave it through a proxy.
    transport = httpx2.HTTPTransport() if local else None
    return httpx2.Client(transport=transport)


def _failure(url: str, status: int, said: str, retry_after: str) -> ModelError:
    cause = f"{url} answered {status}" + (f" ({said})." if said else ".")
    if status in (401, 403):
        return SetupError(f"{cause} Give a valid key with `cuecard init KEY`.")
    if status == 404 or status < 400:
        return SetupError(f"{cause} Check reactions.base_url and reactions.model.")
    if status == 413 or any(phrase in said.lower() for phrase in _CONTEXT_FULL):
        return TooLongError(f"{cause} Use a shorter text, or a model with a larger context.")
    # Some servers report an option that they lack as their own fault.
    if status in (400, 422, 501) or (status == 500 and ("schema" in said or "format" in said)):
        return RejectedError(f"{cause} Check reactions.model.")
    if status in (408, 429) or status >= 500:
        wait = float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else None
        why = "It is rate limited, so try" if status == 429 else "Try"
        return TryAgainError(f"{cause} {why} again later.", wait)
    return SetupError(f"{cause} Check your account with that provider.")


def _complaint(text: str) -> str:
    try:
        error = json.loads(text)["error"]
        text = str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    return " ".join(excerpt(text, 200).split())
