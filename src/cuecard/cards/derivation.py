"""Derives the obvious matches of a card that has none, from its own text."""

import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from typing import Any

from cuecard.cards.command_patterns import CommandPattern
from cuecard.cards.wording import Span, Wording, stems
from cuecard.schema.cards import Card, EditMatch
from cuecard.shell import commands as shell
from cuecard.shell.jobs import Job, job_of
from cuecard.wordlists import word_set

_MOST_MATCHES = 24
_LEAST_WEIGHT = 0.49
_FEW_SPANS = 6
_FEW_WORDS = 8
_OPENING_CHARS = 160
_CHECKS = {"test": ("running tests", 2), "lint": ("running a linter", 1)}
# Programs whose names are no English words, so that they can be told without backticks.
_TOOLS = (
    "git|gh|npm|npx|pnpm|yarn|bun|deno|pip3?|pipx|uv|poetry|conda|pytest|tox|cargo|rustup|docker"
    "|kubectl|helm|terraform|gradle|mvn|dotnet|composer|rails|alembic|prisma|psql|sudo|jest|vitest"
)
_BARE_COMMAND = re.compile(
    rf"(?P<against>\b(?:not|never|no|don[’']?t|avoid|instead of)(?: ever)?(?: use| run)? )?"
    rf"(?<![\w./-])(?P<tool>{_TOOLS})\b(?![./-]\w)"
    rf"(?P<others>(?:(?:,| or| nor|, or) (?:{_TOOLS})\b(?=[.;]|,? n?or |, (?:{_TOOLS})\b|$))*)"
    r"(?P<task> [a-z][\w:-]*)?(?P<options>(?: --?\w[\w-]*)*)",
    re.I,
)
_NO_TASKS = word_set(
    "in on at to for from with and or not as by is are here now only instead when if the this so"
    " everywhere because rather over commands command has will does"
)
_BARE_KEYWORD = re.compile(
    r"\b(?:never|no|not|don[’']?t|avoid|over)(?: use| using| add| write)? "
    r"(default export|export|else|enum|class|interface|namespace|lambda|goto|switch|var|global"
    r"|try|unsafe|eval)(?:e?s)?\b(?! to\b)",
    re.I,
)
_RUNNABLE = re.compile(r"[\w-]+|\./.+|(?:.*/)?(?:scripts?|bin|tools|hack)/.+|.*\.sh")
_BARE_NAME = re.compile(
    r"(\b(?i:run|use|execute) )?(?<![\w./:@-])((?:\.?[A-Za-z_][\w*-]*[./])+[\w*.-]*(?:\(\))?)"
)
_PLACEHOLDER = re.compile(r"<[\w| .-]+>|\{\w+\}|\.\.\.|…")
_COMMAND = re.compile(r"(?:\w+=\S* +)*(?:\./)?[a-z][\w./-]*(?: +\S.*)?")
_PATH = re.compile(r"[\w.*@/-]+")
_FILE = re.compile(
    r"(?:.*\.(?:py|pyi|[cm]?[jt]sx?|rs|go|rb|java|kt|c|h|cpp|cs|sh|sql|mdx?|rst|toml|ya?ml|jsonc?"
    r"|ini|cfg|txt|lock|mod|sum|proto|snap|css|html|xml|tf|env|vue|gradle|bazel)|\w+file)"
)
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*|\W+|.{0,3}")
_GENERIC = word_set(
    "src lib app apps code core main common test tests testing doc docs documentation package"
    " packages project projects file files and for the with use run type types guide rules"
    " development general style build tools internal source"
)
_OF_ANY_PAGE = word_set(
    "convention guideline practice best note important key point detail overview command workflow"
    " requirement instruction principle pattern standard quality tip start quick here before after"
    " when how what all every new change pull request commit structure architecture setup"
)
_LANGUAGES = {
    "python": "py,pyi",
    "rust": "rs",
    "typescript": "ts,tsx,mts",
    "javascript": "js,jsx,mjs,cjs,ts,tsx",
    "golang": "go",
    "java": "java",
    "kotlin": "kt,kts",
    "ruby": "rb",
}


@dataclass(frozen=True, slots=True)
class Derived:
    """One derived match. It fires on a command, on any command with a purpose, or on an edit."""

    label: str
    weight: float
    """From 0 to 1: how sure it is that the card applies."""
    most: int = 2
    """How many cards one agent context is given for this act."""
    act: str = ""
    """Shared by the matches that count together towards `most`. By default it is the label."""
    is_sure: bool = False
    """The act is the very thing that the card speaks against, so no cap holds it back."""
    command: str = ""
    purpose: str = ""
    edit: EditMatch | None = None
    not_in: tuple[str, ...] = ()
    unless_run: tuple[str, ...] = ()
    """Commands that make the card needless: the agent already does as it says."""
    folder: str = ""
    """The card is only for work in this folder."""
    subjects: frozenset[str] = frozenset()
    """If there are any, the card is only for work that has touched on one of these stems."""

    def is_followed_by(self, commands: Sequence[shell.Command]) -> bool:
        return any(CommandPattern.of(text).matches(commands) for text in self.unless_run)


def derive(card: Card) -> list[Derived]:
    """Return the matches that a learning's text implies, or none if it has a written one."""
    if card.matches or card.fix or card.kind != "learning":
        return []
    wording = Wording.of(card)
    if _is_map_entry(wording):
        return []
    spans = [*wording.spans, *_bare_spans(wording)]
    commands = [found for span in spans for found in _commands(span, wording)]
    named = [found for span in spans for found in _path(span) or _name(span, wording)]
    # A list of many names is reference material, and says little about each.
    share = 1 if len(wording.spans) <= _FEW_SPANS else 0.8
    found = [replace(each, weight=each.weight * share) for each in (*commands, *named)]
    found += [*_acts(wording, spans), *_topics(wording)]
    folder = next((h for h in wording.headings[:1] if h.endswith("/") and " " not in h), "")
    best: dict[tuple[str, str, bool], Derived] = {}
    for each in sorted(found, key=lambda each: -each.weight):
        weight = each.weight + 0.1 * (wording.force - 1)
        key = each.label, each.command, each.edit is None
        best.setdefault(
            key, replace(each, weight=weight, folder=folder, act=each.act or each.label)
        )
    return [each for each in best.values() if each.weight > _LEAST_WEIGHT][:_MOST_MATCHES]


def described(card: Card) -> list[str]:
    """Return the acts on which a card's derived matches fire, for a person to read."""
    return list(dict.fromkeys(match.label for match in derive(card)))


def avoided_commands(card: Card) -> list[str]:
    """Return the commands that a card's text speaks against."""
    wording = Wording.of(card)
    spans = [span for span in (*wording.spans, *_bare_spans(wording)) if span.is_avoided]
    return [_whole(command) for span in spans if _is_command(span) for command in _read(span)]


def _is_command(span: Span) -> bool:
    """Return False for a single word that may as well be a name in code."""
    return " " in span.text or span.text.startswith("./") or bool(re.fullmatch(_TOOLS, span.text))


def _is_map_entry(wording: Wording) -> bool:
    """Return True for a line that only says what a folder holds."""
    opens_with_path = re.match(r"\0\s*[:—–-]", wording.prose) and _path(wording.spans[0])
    return bool(opens_with_path) and wording.force < 2 and "generated" not in wording.prose


def _bare_spans(wording: Wording) -> Iterator[Span]:
    """Yield the commands, paths and names that were typed without backticks."""
    for found in _BARE_COMMAND.finditer(wording.prose) if wording.force else ():
        tool, task = found["tool"].lower(), found["task"] or ""
        task = "" if task.strip().lower() in _NO_TASKS else task
        if found["against"] and not (task and tool in ("git", "gh", "docker", "kubectl")):
            # In "never use pip here" the next word is no subcommand.
            has_task = bool(task) and any(job_of(c).purpose for c in shell.read(f"x{task}"))
            yield Span(tool + (task + found["options"]) * has_task, is_avoided=True)
            # "Not npm or yarn" is against both, and "not npm, yarn" only against the first.
            others = re.findall(_TOOLS, found["others"]) if "or " in found["others"] else []
            yield from (Span(other, is_avoided=True) for other in others)
        elif task and (found["against"] or found["tool"].islower()):
            yield Span(tool + task + found["options"], is_avoided=bool(found["against"]))
    for keyword in _BARE_KEYWORD.findall(wording.prose):
        yield Span(keyword.lower().replace("default export", "export default"), is_avoided=True)
    for verb, name in _BARE_NAME.findall(re.sub(r"\w+://\S+", "", wording.prose)):
        name = name.rstrip(".")
        is_path = _FILE.fullmatch(name) or name.endswith("/") or name.count("/") > 1
        if re.fullmatch(r"[A-Z][a-z]+\.js", name):
            continue  # A product, such as Node.js.
        if is_path or (wording.force and re.fullmatch(r"\w{2,}\.\w{3,}(?:\(\))?", name)):
            yield Span(name, may_run=bool(verb))


def _read(span: Span) -> Iterator[shell.Command]:
    """Yield the commands in a span that do more than show something."""
    text = _PLACEHOLDER.sub("", span.text).strip()
    for command in shell.read(text) if span.may_run and _COMMAND.fullmatch(text) else ():
        is_runnable = command.words and (" " in text or _RUNNABLE.fullmatch(text))
        if is_runnable and not (shell.displays(command) or shell.is_silent(command)):
            yield command


def _whole(command: shell.Command) -> str:
    return shlex.join((*command.env, *command.layers[0]))


def _commands(span: Span, wording: Wording) -> Iterator[Derived]:
    if span.is_avoided and re.fullmatch(r"--[\w-]{3,}", span.text):
        yield Derived(f"the option `{span.text}`", 0.9, command=span.text, is_sure=True)
    for command in _read(span):
        job, whole = job_of(command), _whole(command)
        if span.is_avoided:
            if _is_command(span):
                yield Derived(f"the command `{whole}`", 1, 3, command=whole, is_sure=True)
            continue
        is_launcher = command.layers[0][1:] in (("run",), ("exec",)) and "<" in span.text
        has_purpose = job.purpose not in ("", "look")
        if is_launcher or not (job.task or has_purpose or "/" in command.words[0]):
            continue
        # A note that only describes a command is about all of it.
        pattern = shlex.join(job.head) if wording.force or job.is_check else whole
        label, unless = f"the command `{pattern}`", () if _says_more(wording, job) else (whole,)
        act, most = _CHECKS.get(job.purpose, ("", 2))
        yield Derived(label, 0.7, most, act, command=pattern, unless_run=unless)
        if job.purpose == "test" and (wording.force or not wording.subjects):
            yield Derived(act, 0.5, purpose="test", unless_run=(whole,), subjects=wording.subjects)


def _says_more(wording: Wording, job: Job) -> bool:
    """Return True if the card is of use to an agent that already runs the command as it says."""
    if not wording.headings or wording.force == 2:
        return True
    # Pages list a project's checks again and again.
    return not job.is_check and len(wording.prose.split()) > _FEW_WORDS


def _path(span: Span) -> list[Derived]:
    text = _PLACEHOLDER.sub("*", span.text).removeprefix("./").lstrip("/")
    is_file = bool(_FILE.fullmatch(text))
    if not (_PATH.fullmatch(text) and (is_file or "/" in span.text)) or text.startswith("@"):
        return []
    if ".." in text or not text.strip("*/."):
        return []
    if re.fullmatch(r"\.[a-z]{1,4}", text) and text != ".env":
        text = f"*{text}"
    parts = [part for part in text.split("/") if part.strip("*")]
    is_wide = len(parts) == 1 and (parts[0] in _GENERIC or parts[0].startswith("*"))
    weight = 0.4 if is_wide else 0.9 if is_file else 0.7
    # Texts name a file from its package as often as from the root.
    edit = EditMatch(files=[f"**/{text}" if len(parts) > 1 else text])
    return [Derived(f"an edit of {text}", weight, 3, edit=edit)]


def _name(span: Span, wording: Wording) -> list[Derived]:
    """Return the match for a name in code. Only its call is kept, without the arguments."""
    name = re.sub(r"(?<=[\w!]\()(?!\)\.).*", "", _PLACEHOLDER.split(span.text)[0]).strip()
    is_plain = _PLAIN_WORD.fullmatch(name)
    if span.is_script or len(name) > 60 or not re.search(r"\w\w", name):
        return []
    if (is_plain and not span.is_avoided) or (_is_command(span) and _runs_a_tool(span)):
        return []
    pattern = re.sub(r"([^\w\s])", r"\\\1", name, flags=re.A).replace(r"\*", r"\w*")
    pattern = r"\b" * name[0].isalnum() + pattern + r"\b" * name[-1].isalnum()
    if is_plain:
        # Such a word is common in comments and strings too.
        pattern = rf"^\s*(?:[^#/*\s'\"`][^#'\"`\n]*)?{pattern}"
    edit = EditMatch(files=_code_files(wording), adds=pattern)
    weight, is_sure = 0.95 if span.is_avoided else 0.6, span.is_avoided and not is_plain
    return [Derived(f"an edit that adds `{name}`", weight, edit=edit, is_sure=is_sure)]


def _runs_a_tool(span: Span) -> bool:
    return any(
        re.fullmatch(_TOOLS, command.layers[0][0]) or job_of(command).purpose or " -" in span.text
        for command in _read(span)
    )


def _acts(wording: Wording, spans: list[Span]) -> Iterator[Derived]:
    heading = "".join(wording.headings[-1:])
    steps = tuple(_whole(c) for span in spans if " " in span.text for c in _read(span))
    for act in _table()["act"]:
        # A text names its subject early, and much else in passing.
        text = wording.prose if act.get("is_step") else wording.prose[:_OPENING_CHARS]
        in_text, in_heading = act["about"].search(text), act["about"].search(heading)
        if not (in_text or in_heading) or act["unless"].search(wording.prose):
            continue
        if not (wording.force or act.get("is_step") or (in_heading and "commands" in act)):
            continue
        # A condition that is the act itself narrows nothing.
        narrows = not wording.subjects & stems(in_text[0] if in_text else "") or "is_step" in act
        is_early = bool(in_text and in_text.start() < 60)
        weight = 0.3 + 0.1 * (bool(in_text) + is_early + bool(in_heading) + bool(wording.spans))
        # Under "Commits" every line is about one. Under "Testing" few are about any one test.
        weight += 0.1 * bool(in_heading and "commands" in act and "files" not in act)
        subjects = wording.subjects - stems(act["name"]) if narrows else frozenset()
        base = Derived(act["name"], weight, act["most"], subjects=subjects)
        if act.get("is_step"):
            base = replace(base, unless_run=steps)
        yield from (replace(base, command=command) for command in act.get("commands", ()))
        if "purpose" in act:
            yield replace(base, purpose=act["purpose"])
        # A card that gives a command to run is not about the code that is being written.
        if "files" in act and not (act["files"] == ["tests"] and _has_check(spans)):
            files = _code_files(wording) if act["files"] == ["code"] else _files(act["files"])
            edit = EditMatch(files=files, adds=act.get("adds", ""), new_file="new_file" in act)
            yield replace(base, edit=edit, not_in=tuple(_files(act.get("not_in", []))))


def _has_check(spans: list[Span]) -> bool:
    return any(job_of(c).is_check for span in spans if " " in span.text for c in _read(span))


def _topics(wording: Wording) -> Iterator[Derived]:
    """Yield a match for files and folders that are named as the card's heading is."""
    words = re.findall(r"[a-z][a-z\d_-]{2,}", "".join(wording.headings[-1:]).lower())
    for word in words if wording.force and len(words) <= 3 else ():
        stem = word.removesuffix("s")
        is_topic = not ({word, stem} & (_GENERIC | _OF_ANY_PAGE) or word.endswith("ing"))
        if is_topic and not wording.headings[-1].endswith("/"):
            edit = EditMatch(files=[stem, f"{stem}s", f"{stem}.*", f"{stem}s.*"])
            yield Derived(f"an edit in {stem}, as its heading says", 0.55, 4, edit=edit)


def _code_files(wording: Wording) -> list[str]:
    """Return the globs for source files, of one language if the card names only one."""
    words = set(re.findall(r"[a-z]+", " ".join((*wording.headings, wording.prose[:40])).lower()))
    named = [_LANGUAGES[word] for word in words & _LANGUAGES.keys()]
    return (
        [f"*.{suffix}" for suffix in named[0].split(",")] if len(named) == 1 else _files(["code"])
    )


def _files(globs: list[str]) -> list[str]:
    return [glob for name in globs for glob in _table()["files"].get(name, [name])]


@cache
def _table() -> dict[str, Any]:
    table = tomllib.loads(resources.files(__package__).joinpath("acts.toml").read_text("utf-8"))
    for act in table["act"]:
        act["about"] = re.compile(act["about"], re.I)
        act["unless"] = re.compile(act.get("unless", "(?!)"), re.I)
    return table
