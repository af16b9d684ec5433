"""Tells the output that a user pasted into a message from the words around it."""

import re

from cuecard.edge.envelopes import elements

_LONGEST_LINE = 400
_LEVEL = r"(?:warn(?:ing)?|err(?:or)?|fatal|panic|notice|hint|deprecat\w+)"
_OUTPUT = re.compile(
    r"\s*(?:"
    r"(?:[\w.-]+@[\w.-]+\S*\s?)?[$❯➜] +\S|PS [A-Z]:\\|>>> "  # A shell's prompt.
    rf"|(?:[\w./-]+:? )?(?i:{_LEVEL})(?:\[\w+\]| [A-Z]+\d+)?[:!]"
    rf"|(?:npm|pnpm|yarn) (?i:{_LEVEL})\b|(?:WARN|WARNING|ERROR|FATAL|INFO|DEBUG|FAIL(?:ED)?)\b"
    r"|[\w.]*(?:Error|Exception|Warning)(?: \[\w+\])?:|Traceback \(|^remote: |E {3}"
    r"|\[(?!(?i:cue|rabi):|Image|Pasted|[ xX]\])[\w :.+/-]{2,40}\] +\S"  # A logger's name or time.
    r"|\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d|(?:\w{3} +\d+ )?\d\d:\d\d:\d\d\b|time=\S+ level="
    r"|at \S.*:\d+\)?$|File \".+\", line \d+|\S+\.\w+(?::\d+:|\(\d+,\d+\):)"
    r"|\S+: (?:line \d+: )?\S+: (?:command not found|No such file|Permission denied)"
    r"|[A-Z][\w ]{2,30} (?:at|to|in): +/\S+$|\d+:\d+ +(?:error|warning) "
    r"|(?:Collecting|Compiling|Downloading) \S+(?: v?\d\S*| \(.*\))?$|Successfully [a-z]+ed "
    r"|diff --git |@@ -\d|--- FAIL|=== \w|[=*#!_-]{5,} ?\w|[─-╿✓✔✗✘✖⚠⎿⏺●]|\x1b\["
    r")"
)
_INTRODUCTION = re.compile(
    r"(?i)\b(?:says?|said|prints?|printed|shows?|showed|wrote|got|getting|outputs?|logs?|errors?"
    r"|warnings?|trace(?:back)?|feedback|(?:fail(?:s|ed)?|exit(?:s|ed)) with)"
    r"(?: (?:this|that|these|the following|below|is|was|from \S+))?:(?=\s|$)"
)
_ADDRESSES_THE_AGENT = re.compile(r"\?\s*$|^(?:please|pls|(?i:can you|could you|let's|fix))\b")
_NOTE = re.compile(r"(?i)remember ?[:：]")
_FENCE = re.compile(r"\s*(?:```|~~~)")


def without_pastes(message: str) -> str:
    """Return the message without pasted output. Fenced code stays, as its fence marks it.

    A paste runs from the first line that looks like a program's, or follows words such as
    "the log says:", to the end of the last paragraph that has such a line, and on through
    any indented ones.
    """
    # Whatever stands in a note is there because the user wants it kept.
    if _NOTE.match(message):
        return message
    lines = _without_elements(message).splitlines()
    if not (output := _output_lines(lines)):
        return "\n".join(lines).strip()
    first, last = output[0], output[-1]
    introduction = _introduction(lines[first])
    while not introduction and first > 1 and _continues(lines[first - 1]):
        first -= 1
    # Output that was announced may stand in the next paragraph.
    if (announced := _introduction(lines[last])) and announced == lines[last].rstrip():
        last = next((n for n in range(last + 1, len(lines)) if lines[n].strip()), last)
        if _FENCE.match(lines[last]):
            last = output[-1]
    end = last + 1
    for number in range(end, len(lines)):
        line = lines[number]
        if _FENCE.match(line) or (number > end and line[:1].strip()):
            break
        end = number + 1 if line.strip() else end
    if end == len(lines) > last + 1 and _ADDRESSES_THE_AGENT.search(lines[-1][:_LONGEST_LINE]):
        end -= 1
    return "\n\n".join(
        "\n".join(part).strip() for part in ([*lines[:first], introduction], lines[end:])
    ).strip()


def _output_lines(lines: list[str]) -> list[int]:
    found, is_fenced = [], False
    for number, line in enumerate(lines):
        if line.count("```") % 2 or line.lstrip().startswith("~~~"):
            is_fenced = not is_fenced
        elif not is_fenced and (_OUTPUT.match(line, 0, _LONGEST_LINE) or _introduction(line)):
            found.append(number)
    return found


def _introduction(line: str) -> str:
    """Return the start of a line up to the words that announce output, if it has them."""
    found = _INTRODUCTION.search(line, 0, _LONGEST_LINE) if ":" in line else None
    return line[: found.end()] if found and not _OUTPUT.match(line, 0, _LONGEST_LINE) else ""


def _continues(line: str) -> bool:
    return bool(line.strip()) and not line.rstrip().endswith((":", "?", "```", "~~~"))


def _without_elements(message: str) -> str:
    """Drop what a host has marked as pasted, and markup that begins a line."""
    kept, position = [], 0
    for element in elements(message):
        is_paste = element.name == "pasted_content" or (element.starts_line and element.is_closed)
        if is_paste and element.start >= position:
            kept.append(message[position : element.start])
            position = element.end
    return "\n".join([*kept, message[position:]])
