"""A tool, and its description in as few tokens as will do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from cuecard.core import Call

Arguments = TypeVar("Arguments", bound=BaseModel)

# Limits are left out: a refusal names the one that was broken, and they cost every session tokens.
_KEPT = ("type", "enum", "description", "required")


@dataclass(frozen=True)
class Tool(Generic[Arguments]):
    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Call, Arguments], BaseModel | dict[str, Any]]
    read_only: bool = False
    open_world: bool = False
    hidden: tuple[str, ...] = ()
    """Arguments that are accepted but not advertised."""

    @property
    def files_in_project(self) -> bool:
        """Whether it makes something new in the caller's project, and not by an id or a role."""
        return not self.read_only and "id" not in self.arguments.model_fields

    def input_schema(self) -> dict[str, Any]:
        full = self.arguments.model_json_schema()
        schema = _trimmed(full, full.get("$defs", {}))
        schema.pop("description", None)
        shown = schema["properties"].items()
        return schema | {"properties": {k: v for k, v in shown if k not in self.hidden}}


def _trimmed(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Return a schema without limits, references and unions, which some model APIs reject."""
    if "$ref" in node:
        inner = _trimmed(definitions[node["$ref"].rpartition("/")[2]], definitions)
        return {key: value for key, value in inner.items() if key != "description"}
    trimmed = _trimmed(node["anyOf"][0], definitions) if "anyOf" in node else {}
    trimmed |= {key: node[key] for key in _KEPT if key in node}
    if "items" in node:
        trimmed["items"] = _trimmed(node["items"], definitions)
    if "properties" in node:
        fields = node["properties"].items()
        trimmed["properties"] = {name: _trimmed(field, definitions) for name, field in fields}
    return trimmed
