"""Models over HTTP: the OpenAI chat API, which many servers speak, and Anthropic's."""

import json
import time
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2

from cuecard.masking import excerpt
from cuecard.reactions.models import (
    Answer,
    MalformedError,
    ModelError,
    Question,
    SetupError,
    TooLongError,
    TryAgainError,
    is_local,
    token_count,
    too_slow,
)

# Far more than a reaction needs, because a reasoning model's thoughts count too.
_MAX_TOKENS = 4000
_BOUNDS = ("minItems", "maxItems", "maxLength")

_LONGEST_REPLY = 1_000_000
_CONTEXT_FULL = ("context size", "context length", "context_length", "context window", "too long")


class _Endpoint:
    def __init__(self, url: str, model: str, key: str, headers: Mapping[str, str]) -> None:
        self._url, self._model, self._key, self._headers = url, model, key, headers
        self._accepted = 0

    def _post(self, body: dict[str, Any], options: list[dict[str, Any]], deadline: float) -> Any:
        """Post with each set of options until one is accepted, and start with it next time."""
        for number in range(self._accepted, len(options)):
            try:
                request = {"model": self._model} | body | options[number]
                reply = post(self._url, self._headers, request, deadline, self._key)
            except RejectedError:
                if number == len(options) - 1:
                    raise
            else:
                self._accepted = number
                break
        return reply

    def _not_a_reply(self) -> MalformedError:
        return MalformedError(f"{self._url} sent no message. Check reactions.provider.")


class OpenAiCompatible(_Endpoint):
    def __init__(self, base_url: str, model: str, key: str) -> None:
        base_url = base_url.removesuffix("/chat/completions")
        url = base_url + ("" if urlsplit(base_url).path else "/v1") + "/chat/completions"
        super().__init__(url, model, key, {"Authorization": f"Bearer {key}"} if key else {})

    def answer(self, question: Question, deadline: float) -> Answer:
        messages = [
            {"role": "system", "content": question.system},
            {"role": "user", "content": question.user},
        ]
        named = {"name": "reply", "strict": True, "schema": question.schema}
        by_schema = {"response_format": {"type": "json_schema", "json_schema": named}}
        options: list[dict[str, Any]] = [
            by_schema | {"max_tokens": _MAX_TOKENS},
            by_schema | {"max_completion_tokens": _MAX_TOKENS},
            {"response_format": {"type": "json_object"}},
            {},
        ]
        reply = self._post({"messages": messages}, options, deadline)
        try:
            text = _text_of(reply["choices"][0]["message"].get("content"))
        except (KeyError, IndexError, TypeError, AttributeError):
            raise self._not_a_reply() from None
        usage = reply.get("usage")
        return Answer(
            text, token_count(usage, "prompt_tokens"), token_count(usage, "completion_tokens")
        )


class Anthropic(_Endpoint):
    def __init__(self, base_url: str, model: str, key: str) -> None:
        headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
        super().__init__(base_url.removesuffix("/v1") + "/v1/messages", model, key, headers)

    def answer(self, question: Question, deadline: float) -> Answer:
        body = {
            "max_tokens": _MAX_TOKENS,
            "system": question.system,
            "messages": [{"role": "user", "content": question.user}],
        }
        by_schema = {"format": {"type": "json_schema", "schema": _unbounded(question.schema)}}
        reply = self._post(body, [{"output_config": by_schema}, {}], deadline)
        if not isinstance(reply, dict) or "content" not in reply:
            raise self._not_a_reply()
        text = "" if reply.get("stop_reason") == "refusal" else _text_of(reply["content"])
        usage = reply.get("usage")
        return Answer(text, token_count(usage, "input_tokens"), token_count(usage, "output_tokens"))


def _text_of(content: object) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    if isinstance(content, dict):
        return json.dumps(content)
    return content if isinstance(content, str) else ""


def _unbounded(schema: Any) -> Any:
    """Return the schema without its limits on length, which Anthropic rejects."""
    if not isinstance(schema, dict):
        return schema
    return {name: _unbounded(value) for name, value in schema.items() if name not in _BOUNDS}


class RejectedError(ModelError):
    """The endpoint refused the request, and may accept it with fewer options."""


def post(url: str, headers: Mapping[str, str], body: object, deadline: float, key: str) -> Any:
    """Post JSON within a deadline, and return the reply's JSON. No error repeats `key`."""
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
