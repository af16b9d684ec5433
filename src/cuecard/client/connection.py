"""One call to the manager."""

import json
import os
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from cuecard.edge import lifecycle, wire
from cuecard.edge.endpoint import Endpoint
from cuecard.edge.home import Home
from cuecard.errors import InvalidError, UnavailableError, from_status

Result = TypeVar("Result", bound=BaseModel)
StrPath = str | os.PathLike[str]

_TIMEOUT_S = 600


class Connection:
    def __init__(
        self,
        cwd: StrPath | None = None,
        *,
        home: StrPath | None = None,
        session: str | None = None,
        as_agent: bool = False,
    ) -> None:
        """`cwd` names the project. With `as_agent`, the trust rules for agents apply."""
        self.home = Home(home)
        self.session = session
        self._cwd = cwd
        self._as_agent = as_agent

    @property
    def cwd(self) -> str:
        try:
            return os.path.abspath(self._cwd or os.getcwd())
        except FileNotFoundError:
            raise InvalidError("The working directory is gone. Change to another.") from None

    def _call(
        self,
        result: type[Result],
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        /,
        **query: Any,
    ) -> Result:
        """Values of None are left out of both `body` and `query`."""
        return result.model_validate_json(self._send(self._endpoint(), method, path, body, query))

    def _endpoint(self) -> Endpoint:
        try:
            return lifecycle.ensure(self.home)
        except lifecycle.NoManagerError as error:
            raise UnavailableError(str(error)) from None

    def _send(
        self,
        endpoint: Endpoint,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        query: Mapping[str, Any] | None = None,
        timeout: float = _TIMEOUT_S,
    ) -> bytes:
        parameters = _given({"cwd": self.cwd, "session": self.session, **(query or {})})
        target = f"{path}?{urlencode(parameters, doseq=True, errors='replace')}"
        data = b"" if body is None else json.dumps(_given(body), default=_encoded).encode()
        headers = {"X-Cuecard-Origin": "agent" if self._as_agent else "user"}
        try:
            status, reply = wire.request(endpoint, method, target, data, headers, timeout)
        except OSError:
            raise UnavailableError(
                "The manager did not answer, so the command may not have been carried out."
                " Run it again."
            ) from None
        if status >= 400:
            raise from_status(status, _message(status, reply))
        return reply


def segment(name: str) -> str:
    """A name as one segment of a path."""
    if not name or "/" in name:
        raise InvalidError(f"{name[:80]!r} is not a valid id or name. Check its spelling.")
    return quote(name, safe="", errors="replace")


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _encoded(value: Any) -> Any:
    return to_jsonable_python(value, exclude_none=True)


def _message(status: int, reply: bytes) -> str:
    try:
        return str(json.loads(reply)["error"])
    except (ValueError, KeyError, TypeError):
        return f"The manager answered with HTTP status {status}. Run `cuecard doctor`."
