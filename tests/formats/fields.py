"""Lists the fields of every result, one a line, as a program outside the manager sees them.

Typed routes are read from `/v1/openapi.json`. Tools and untyped routes are called, with cards that
have their optional fields set, because a tool leaves an empty field out.
`python -m tests.formats.fields` writes the list to `formats/VERSION/fields.txt`.
"""

import importlib
import inspect
import os
import pkgutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import get_type_hints

import httpx
from pydantic import BaseModel

from cuecard import Client, __version__, errors, schema
from tests.reactions.endpoint import Endpoint
from tests.support.repositories import make_repository

SESSION = "recorded-session"
ROLE = "Reviewer"
# The keys of this map are timings of internal steps, and no fields.
_MAPS = ("step_durations_ms",)
_KNOWLEDGE = {"focus": "refunds", "keywords": ["refund"], "content": "Refunds need a reason."}
_SETTINGS = {
    "recall.model": "",
    "briefing.github": False,
    "roles.eligible_hours": 0,
    "reactions.model": "mock",
}


def result_fields(project):
    """Return the fields of all routes and tools. It fills the home of the current environment."""
    with Endpoint() as model, _manager(project, model.url) as (client, doors):
        _fill(client, doors)
        _call_learning_tools(doors)
        _call_run_tools(doors)
        _call_role_tools(doors)
        _call_compat_tools(doors)
        _call_rabiroute(doors)
        return doors.fields | _described_fields(doors.http.get("/v1/openapi.json").json())


def python_fields():
    """Return the classes of `cuecard.schema` and `cuecard.errors`, with their public members."""
    inner = pkgutil.iter_modules(schema.__path__, "cuecard.schema.")
    names = set()
    for module in (errors, *(importlib.import_module(found.name) for found in inner)):
        for name, member in vars(module).items():
            if name.startswith("_") or getattr(member, "__module__", None) != module.__name__:
                continue
            names.add(f"python {module.__name__}.{name}")
            if inspect.isclass(member):
                names |= {f"python {module.__name__}.{name}.{part}" for part in _members(member)}
    return names


def _members(kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("cuecard.")]
    fields = kind.model_fields if issubclass(kind, BaseModel) else get_type_hints(kind)
    names = {*fields, *(name for base in own for name in vars(base))} - {"model_config"}
    return {name for name in names if not name.startswith("_")}


class _Doors:
    """Calls a manager over its socket, and collects the fields of each result."""

    def __init__(self, http, project):
        self.http, self.project = http, str(project)
        self.fields = set()

    def event(self, name, session=SESSION, **fields):
        return {"hook_event_name": name, "session_id": session, "cwd": self.project} | fields

    def hook(self, name, session=SESSION, **fields):
        event = self.event(name, session, **fields)
        self.http.post("/v1/hooks/codex", json=event).raise_for_status()

    def route(self, method, path, body=None):
        reply = self.http.request(method, path.replace("{of}", SESSION), json=body)
        reply.raise_for_status()
        self.fields |= {f"{method} {path} {field}" for field in _paths(reply.json())}

    def refusal(self, name, path):
        reply = self.http.get(path)
        assert reply.is_client_error, reply.text
        self.fields |= {f"refusal {name} {field}" for field in _paths(reply.json())}

    def tool(self, name, /, session=SESSION, **arguments):
        call = {"name": name, "arguments": arguments, "_meta": {"sessionId": session}}
        reply = self.http.post(
            "/mcp",
            params={"cwd": self.project, "compat": "trw,reason8"},
            headers={"Accept": "application/json, text/event-stream"},
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        )
        result = reply.json()["result"]
        assert not result.get("isError"), (name, result["content"])
        self.fields |= {f"tool {name} {field}" for field in _paths(result["structuredContent"])}
        return result["structuredContent"]


@contextmanager
def _manager(project, model_url):
    client = Client(project)
    try:
        for key, value in (_SETTINGS | {"reactions.base_url": model_url}).items():
            client.config_set(key, value)
        socket = httpx.HTTPTransport(uds=client.manager_status().socket)
        with httpx.Client(transport=socket, base_url="http://manager", timeout=60) as http:
            yield client, _Doors(http, project)
    finally:
        client.manager_stop()


def _fill(client, doors):
    client.role_add(ROLE, "You review for correctness.")
    client.learn("Open a pull request", on_command=["git push"], guard=True)
    client.learn("Voucher history is long", detail="The whole story. " * 100, impact=0.9)
    doors.hook("SessionStart", source="startup")
    doors.hook("UserPromptSubmit", prompt="Make the checkout accept vouchers", turn_id="1")


def _call_learning_tools(doors):
    old = doors.tool("learn", summary="Voucher totals use Decimal numbers")["id"]
    doors.tool("learn", summary="Voucher totals use Decimal numbers only")
    card = doors.tool(
        "learn",
        summary="Voucher totals use cents",
        detail="Floats lose money.",
        type="gotcha",
        tags=["cart"],
        on_command=["make totals"],
        on_file=["cart/**"],
        on_error=["rounding went wrong"],
        checks=[{"type": "grep_present", "target": "*", "pattern": "in no file"}],
        expires_at="2999-01-01T00:00:00Z",
        supersedes=old,
    )["id"]
    for feedback in ("helpful", "unhelpful"):
        doors.tool("update", id=card, feedback=feedback)
    of_the_user = doors.tool("recall", query="open a pull request")["cards"][0]["id"]
    proposal = doors.tool("update", id=of_the_user, detail="Ask for a review.")["id"]
    for each in (old, card, of_the_user, proposal):
        doors.tool("read", id=each)
    doors.tool("recall", query="voucher")
    doors.tool("ask", artifact="Payment failed. Try again.", versus="Payment failed.")
    doors.tool("ask", artifact="Payment failed. Try again.")


def _call_run_tools(doors):
    doors.tool("run", action="status")
    run = doors.tool("run_start", task="Accept vouchers", objective="Voucher totals are right")
    doors.tool("checkpoint", message="Model done", next="Test it", phase="IMPLEMENT")
    doors.tool("session_start", verbose=True)
    doors.tool("session_start", query="voucher")
    doors.hook("SessionStart", "heir", source="startup")
    doors.tool("session_start", "heir")
    doors.tool("run", "heir", action="adopt", id=run["id"], force=True)
    doors.tool("run", "heir", action="finish")


def _call_role_tools(doors):
    doors.route("PUT", "/api/codex-hook/sessions/{of}", {"roleId": ROLE})
    steps = [{"title": "Read", "status": "in_progress"}, {"title": "Write"}]
    saved = [
        doors.tool("role_save", title="A memory", **_KNOWLEDGE),
        doors.tool("role_save", title="A skill", kind="skill", **_KNOWLEDGE),
        doors.tool("role_save", title="A plan", steps=steps, next_action="Read", **_KNOWLEDGE),
    ]
    doors.tool("role_save", persona="You review for speed.")
    doors.tool("role")
    for card in saved:
        doors.tool("read", id=card["id"])
    work = doors.tool("consolidate", force=True)
    doors.tool("consolidate", id=work["id"], memories=[{"title": "Refunds", **_KNOWLEDGE}])


def _call_compat_tools(doors):
    doors.tool("trw_init", task_name="Accept vouchers", objective="Voucher totals are right")
    doors.tool("trw_checkpoint", message="Model done")
    doors.tool("trw_learn", summary="Voucher totals use cents only")
    doors.tool("trw_recall", query="voucher")
    doors.tool("trw_session_start", verbose=True)
    doors.tool("reason8_ask", artifact="Payment failed. Try again.", versus="Payment failed.")


def _call_rabiroute(doors):
    base = "/api/codex-hook"
    push = {"tool_name": "Bash", "tool_input": {"command": "git push"}, "tool_use_id": "1"}
    doors.route("POST", f"{base}/context", doors.event("PreToolUse", turn_id="2", **push))
    doors.route("PATCH", f"{base}/sessions/{{of}}", {"roleId": ROLE})
    for path in ("roles", "doctor", "sessions", "sessions/{of}"):
        doors.route("GET", f"{base}/{path}")
    doors.route("DELETE", f"{base}/sessions/{{of}}")
    doors.refusal(base, f"{base}/nothing")
    doors.refusal("/v1", "/v1/nothing")


def _paths(value, prefix=""):
    """Yield the path of each key in a JSON value, such as `cards[].id`."""
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, f"{prefix}[]")
    elif isinstance(value, dict) and not prefix.endswith(_MAPS):
        for key, item in value.items():
            path = f"{prefix}.{key}".lstrip(".")
            yield path
            yield from _paths(item, path)


def _described_fields(description):
    """Return the fields of each route's successful reply, from an OpenAPI description."""
    definitions = description["components"]["schemas"]

    def paths(node, prefix):
        if "$ref" in node:
            yield from paths(definitions[node["$ref"].rpartition("/")[2]], prefix)
        for option in node.get("anyOf", ()):
            yield from paths(option, prefix)
        if "items" in node:
            yield from paths(node["items"], f"{prefix}[]")
        if isinstance(node.get("additionalProperties"), dict):
            yield from paths(node["additionalProperties"], f"{prefix}.*")
        for key, inner in node.get("properties", {}).items():
            path = f"{prefix}.{key}".lstrip(".")
            yield path
            yield from paths(inner, path)

    return {
        f"{method.upper()} {route} {field}"
        for route, methods in description["paths"].items()
        for method, operation in methods.items()
        for content in operation["responses"]["200"].get("content", {}).values()
        for field in paths(content["schema"], "")
    }


def main():
    with tempfile.TemporaryDirectory() as root:
        os.environ |= {"HOME": root, "CUECARD_HOME": f"{root}/state"}
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        fields = result_fields(make_repository(Path(root, "shop"))) | python_fields()
    with open(Path(__file__).parent / __version__ / "fields.txt", "x") as record:
        record.writelines(f"{field}\n" for field in sorted(fields))


if __name__ == "__main__":
    main()
