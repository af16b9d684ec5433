"""Models over HTTP: the OpenAI chat API, which many servers speak, and Anthropic's."""

import json
import threading
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from cuecard.reactions.models import Answer, MalformedError, Question, token_count
from cuecard.reactions.requests import RejectedError, post

_BOUNDS = ("minItems", "maxItems", "maxLength")


class _Endpoint:
    def __init__(self, url: str, model: str, key: str, headers: Mapping[str, str]) -> None:
        self._url, self._model, self._key, self._headers = url, model, key, headers
        self._accepted = 0

    def _post(
        self,
        body: dict[str, Any],
        options: list[dict[str, Any]],
        deadline: float,
        stop: threading.Event,
    ) -> Any:
        """Post with each set of options until one is accepted, and start with it next time."""
        for number in range(self._accepted, len(options)):
            try:
                request = {"model": self._model} | body | options[number]
                reply = post(self._url, self._headers, request, self._key, deadline, stop)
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
    def __init__(self, base_url: str, model: str, key: str, max_tokens: int) -> None:
        self._max_tokens = max_tokens
        base_url = base_url.removesuffix("/chat/completions")
        url = base_url + ("" if urlsplit(base_url).path else "/v1") + "/chat/completions"
        super().__init__(url, model, key, {"Authorization": f"Bearer {key}"} if key else {})

    def answer(self, question: Question, deadline: float, stop: threading.Event) -> Answer:
        messages = [
            {"role": "system", "content": question.system},
            {"role": "user", "content": question.user},
        ]
        named = {"name": "reply", "strict": True, "schema": question.schema}
        by_schema = {"response_format": {"type": "json_schema", "json_schema": named}}
        options: list[dict[str, Any]] = [
            by_schema | {"max_tokens": self._max_tokens},
            by_schema | {"max_completion_tokens": self._max_tokens},
            {"response_format": {"type": "json_object"}},
            {},
        ]
        reply = self._post({"messages": messages}, options, deadline, stop)
        try:
            choice = reply["choices"][0]
            text = _text_of(choice["message"].get("content"))
        except (KeyError, IndexError, TypeError, AttributeError):
            raise self._not_a_reply() from None
        usage = reply.get("usage")
        given, written = (token_count(usage, f"{part}_tokens") for part in ("prompt", "completion"))
        return Answer(text, given, written, ran_out=choice.get("finish_reason") == "length")


class Anthropic(_Endpoint):
    def __init__(self, base_url: str, model: str, key: str, max_tokens: int) -> None:
        self._max_tokens = max_tokens
        headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
        super().__init__(base_url.removesuffix("/v1") + "/v1/messages", model, key, headers)

    def answer(self, question: Question, deadline: float, stop: threading.Event) -> Answer:
        body = {
            "max_tokens": self._max_tokens,
            "system": question.system,
            "messages": [{"role": "user", "content": question.user}],
        }
        by_schema = {"format": {"type": "json_schema", "schema": _unbounded(question.schema)}}
        reply = self._post(body, [{"output_config": by_schema}, {}], deadline, stop)
        if not isinstance(reply, dict) or "content" not in reply:
            raise self._not_a_reply()
        text = "" if reply.get("stop_reason") == "refusal" else _text_of(reply["content"])
        usage = reply.get("usage")
        given, written = (token_count(usage, f"{part}_tokens") for part in ("input", "output"))
        return Answer(text, given, written, ran_out=reply.get("stop_reason") == "max_tokens")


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
