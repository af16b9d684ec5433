"""Help pages: commands in groups, options in plain words, and examples from `guide.toml`."""

import enum
import inspect
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

Rows = list[tuple[str, str]]

_VALUE_NAMES = {int: "N", float: "NUMBER", Path: "PATH"}
_OWN_OPTIONS = {
    "--help": "Show this page.",
    "--install-completion": "Set up completion for your shell.",
    "--show-completion": "Print the script for that.",
}


@cache
def guide() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("guide.toml").read_text(encoding="utf-8"))


def page(context: Any) -> str:
    """Return the help page of a context's command."""
    command, name, out = context.command, name_of(context), context.make_formatter()
    out.write_usage(f"cuecard {name}".strip(), usage(command))
    out.write_paragraph()
    out.write_text(inspect.cleandoc(command.help or ""))
    with out.section("Examples" if len(examples(name)) > 1 else "Example"):
        for example in examples(name):
            out.write(f"  {example}\n")
    rows = parameter_rows(command.get_params(context))
    for title, section in [
        *(command_groups(command, name) if is_group(command) else []),
        ("Arguments", [row for row in rows if not row[0].startswith("-")]),
        ("Options", [row for row in rows if row[0].startswith("-")]),
    ]:
        if section:
            with out.section(title):
                out.write_dl(section, col_max=24)
    return str(out.getvalue()).rstrip()


def name_of(context: Any) -> str:
    """Return the command's words after `cuecard`."""
    return f"{name_of(context.parent)} {context.info_name}".strip() if context.parent else ""


def is_group(command: Any) -> bool:
    return hasattr(command, "commands")


def usage(command: Any) -> str:
    if is_group(command):
        return "COMMAND [OPTIONS]"
    words = [
        label(each) if each.required else f"[{label(each)}]"
        for each in command.params
        if each.param_type_name == "argument"
    ]
    return " ".join([*words, "[OPTIONS]"])


def examples(name: str) -> list[str]:
    """Return a command's examples. A group shows the first of each of its first commands."""
    known = guide()["examples"]
    own = known.get(name or "cuecard")
    own = own or [lines[0] for key, lines in known.items() if key.startswith(f"{name} ")][:2]
    return [f"cuecard {line}" for line in own]


def command_groups(group: Any, name: str = "") -> list[tuple[str, Rows]]:
    """Return the commands under their titles, each with its first sentence."""
    titled = guide()["groups"] if not name else {}
    placed = {each for names in titled.values() for each in names}
    rest = [each for each in group.commands if each not in placed]
    return [
        (title, [(each, _first_sentence(group.commands[each].help or "")) for each in names])
        for title, names in [*titled.items(), ("More" if titled else "Commands", rest)]
    ]


def parameter_rows(parameters: list[Any]) -> Rows:
    rows = []
    for each in parameters:
        name = label(each)
        text = [_OWN_OPTIONS.get(name, each.help or "")]
        if each.param_type_name == "option" and not each.is_flag:
            name += f" {each.metavar or _value_name(each.type_descriptor.annotation)}"
            text += ["Required."] * each.required
            text += ["Repeatable."] * (each.multiple and "Repeatable" not in text[0])
            if default := getattr(each.default, "value", each.default):
                text.append(f"The default is {default}.")
        rows.append((name, " ".join(filter(None, text))))
    return rows


def label(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar or parameter.name).upper().strip("[]")
    return ", ".join([*parameter.opts, *parameter.secondary_opts])


def suggestions(context: Any, word: str) -> list[str]:
    """Return the commands that someone who typed this unknown one may have meant."""
    parent, word = name_of(context), word.lower()
    if meant := guide()["other_names"].get(f"{parent} {word}".strip()):
        return [meant]
    own = context.command.commands
    if parent and word not in own and (meant := guide()["other_names"].get(word)) in own:
        return [f"{parent} {meant}"]
    names = [name for name in _leaves(context.command) if name.rpartition(" ")[2] == word]
    names = names or [name for name in own if name.startswith(word)]
    names = names or get_close_matches(word, own, n=2, cutoff=0.65)
    return [f"{parent} {name}".strip() for name in names[:3]]


def _leaves(group: Any) -> Iterator[str]:
    for name, command in group.commands.items():
        yield from (f"{name} {own}" for own in _leaves(command)) if is_group(command) else [name]


def _first_sentence(text: str) -> str:
    return " ".join(text.split()).partition(". ")[0].rstrip(".") + "."


def _value_name(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return "|".join(get_args(annotation))
    if isinstance(annotation, enum.EnumType):
        return "|".join(member.value for member in annotation.__members__.values())  # type: ignore[var-annotated]
    return _VALUE_NAMES.get(annotation, "TEXT")
