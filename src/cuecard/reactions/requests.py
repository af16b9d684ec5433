"""Sends one request to a model's server, and says what its failure means for the user."""

import asyncio
import json
import ssl
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx2

from cuecard.masking import excerpt
from cuecard.reactions.models import (
    STOPPING,
    MalformedError,
    ModelError,
    SetupError,
    TooLongError,
    TryAgainError,
    is_local,
    too_slow,
)
from cuecard.threads import STOP_CHECK_S

_LONGEST_REPLY = 1_000_000
# Providers give these causes under any status, so the error's own words decide.
_CONTEXT_FULL = ("context size", "context length", "context_length", "context window", "too long")
_NO_CREDIT = ("insufficient_quota", "credit balance", "credits", "billing_", "insufficient balance")
_MODERATED = ("content_filter", "content_policy", "content management", "flagged", "moderation")


class RejectedError(ModelError):
    """The endpoint refused the request, and may accept it with fewer options."""


def post(
    url: str,
    headers: Mapping[str, str],
    body: object,
    key: str,
    deadline: float,
    stop: threading.Event,
) -> Any:
    """Post JSON, and return the reply's JSON. No error repeats `key`.

    At the deadline or a stop the connection is closed, which tells the server to stop writing.
    """
    try:
        reply, text = asyncio.run(_until_stopped(url, headers, body, deadline, stop))
    except (httpx2.ConnectError, httpx2.InvalidURL, httpx2.ProxyError) as cause:
        raise SetupError(
            f"Cannot reach {url} ({cause}). Start the server, or correct reactions.base_url."
        ) from None
    except httpx2.HTTPError:
        raise TryAgainError(f"The connection to {url} broke. Try again.") from None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    error = _error_in(value)
    if reply.is_success and not error:
        if value is None:
            raise MalformedError(f"{url} did not reply with JSON. Check reactions.base_url.")
        return value
    status, message = reply.status_code, str(error.get("message") or text)
    if reply.is_success:  # A router that has sent its 200 can report a failure only in the body.
        status = error["code"] if isinstance(error.get("code"), int) else 502
    said = " ".join(excerpt(message.replace(key, "***") if key else message, 200).split())
    signs = f"{message} {error.get('code')} {error.get('type')}".lower()
    raise _failure(url, status, said, signs, _seconds(reply.headers.get("retry-after", "")))


async def _until_stopped(
    url: str, headers: Mapping[str, str], body: object, deadline: float, stop: threading.Event
) -> tuple[httpx2.Response, str]:
    exchange = asyncio.create_task(_exchange(url, headers, body))
    while not (await asyncio.wait([exchange], timeout=STOP_CHECK_S))[0]:
        if stop.is_set():
            raise SetupError(STOPPING)
        if time.monotonic() > deadline:
            raise too_slow()
    return exchange.result()


async def _exchange(
    url: str, headers: Mapping[str, str], body: object
) -> tuple[httpx2.Response, str]:
    # Text meant for a model on this machine must not leave it through a proxy.
    client = httpx2.AsyncClient(verify=_certificates(), trust_env=not is_local(url), timeout=None)
    data = b""
    async with client, client.stream("POST", url, headers=headers, json=body) as reply:
        async for chunk in reply.aiter_bytes():
            data += chunk
            if len(data) > _LONGEST_REPLY:
                raise MalformedError("The model's reply is too large. Try another model.")
    return reply, data.decode("utf-8", "replace")


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _error_in(reply: object) -> dict[str, Any]:
    """Return the error that a reply reports, for itself or for its first choice."""
    if not isinstance(reply, dict):
        return {}
    if error := reply.get("error"):
        return error if isinstance(error, dict) else {"message": error}
    choices = reply.get("choices")
    return _error_in(choices[0]) if isinstance(choices, list) and choices else {}


def _failure(url: str, status: int, said: str, signs: str, wait_s: float | None) -> ModelError:
    cause = f"{url} answered {status}" + (f" ({said})." if said else ".")

    def says(phrases: tuple[str, ...]) -> bool:
        return any(phrase in signs for phrase in phrases)

    if status == 402 or says(_NO_CREDIT):
        return SetupError(f"{cause} The account has no quota left. See the provider's billing.")
    if says(_MODERATED):
        return MalformedError(f"{cause} The provider's moderation refused this text. Reword it.")
    if status in (401, 403):
        return SetupError(f"{cause} Give a valid key with `cuecard init KEY`.")
    if status == 404 or status < 400:
        return SetupError(f"{cause} Check reactions.base_url and reactions.model.")
    if status == 413 or says(_CONTEXT_FULL):
        return TooLongError(f"{cause} Use a shorter text, or a model with a larger context.")
    # Some servers report an option that they lack as their own fault.
    if status in (400, 422, 501) or (status == 500 and says(("schema", "format"))):
        return RejectedError(f"{cause} Check reactions.model.")
    if status in (408, 429) or status >= 500:
        why = "It is rate limited, so try" if status == 429 else "Try"
        return TryAgainError(f"{cause} {why} again later.", wait_s)
    return SetupError(f"{cause} Check your account with that provider.")


def _seconds(retry_after: str) -> float | None:
    """Return the wait that a `Retry-After` header asks for, as seconds or as a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except ValueError:
        return None
