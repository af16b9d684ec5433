"""Takes a message out of what hosts, editors and other agents put around it."""

import re

# Each of these is a whole prompt. It holds another's text, which could close any tag early.
_FOREIGN = re.compile(
    r"<(?:[\w-]{1,40}[-_](?:message|notification)s?|hook_prompt|channel|tick|heartbeat)[\s>]"
    r"|(?:\w+ hook (?:feedback|blocking error)|Operation stopped by hook)\b[^\n]{0,200}:"
    r"|(?:Another \w+ session|The coordinator) sent a message"
    r"|\[[^\]\n]{0,40}(?i:message from|background (?:process|task|job))\b[^\]\n]{0,200}\]"
    r"|This session is being continued from a previous conversation"
    r"|Base directory for this skill:|# AGENTS\.md instructions"
    r"|# (?:Context from my IDE setup|Files mentioned by the user):"
)
_REQUEST_HEADING = re.compile(r"^## My request(?: for \w+)?:", re.M)
_APPENDED = re.compile(
    r"^(?:--- Content from referenced files ---|\[SYSTEM\b[A-Z -]{0,60}[\]:]"
    r"|Caveat: The messages below were generated)",
    re.M,
)
_INSERTED = re.compile(
    r"\A--- Cursor Command: .*--- End Command ---|\A\[Request interrupted by user[^\]]{0,40}\]"
    r"|\AHere is (?:a summary of changes in )?the user's editor context.*?\n```$",
    re.S | re.M,
)
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,60})(?:\s[^<>]{0,2000})?>")
_BLOCK_TAG = re.compile(r"<(/?)([a-z]{1,30}(?:[-_][\w-]{1,40}|Request))(?:\s[^<>]{0,2000})?>")
_HOST_TAG = re.compile(
    r"(?:system|ide|hook|local-command)[-_].+|(?:task|subagent)[-_]notification"
    r"|(?:agent|teammate|cross-session)-message"
)
_USER_TAG = re.compile(r"user[-_]?(?:query|request)", re.I)
_PASTE_TAG = "pasted_content"


class Element:
    """A tag with all that it encloses. One that is never closed runs to the end of the text."""

    def __init__(self, tag: re.Match[str]) -> None:
        self.name = tag[2]
        self.start, self.inner_start = tag.span()
        self.inner_end = self.end = len(tag.string)
        self.is_closed = False
        self.starts_line = tag.string[max(0, self.start - 1) : self.start] in ("", "\n")


def elements(text: str, tags: re.Pattern[str] = _TAG) -> list[Element]:
    """Return the text's elements in the order in which they start.

    A closing tag too many extends the element before it, whose content must have closed it early.
    """
    found: list[Element] = []
    opened: dict[str, list[Element]] = {}
    closed: dict[str, Element] = {}
    for tag in tags.finditer(text):
        if not tag[1]:
            if not tag[0].endswith("/>"):
                found.append(Element(tag))
                opened.setdefault(tag[2], []).append(found[-1])
        elif element := opened[tag[2]].pop() if opened.get(tag[2]) else closed.get(tag[2]):
            element.inner_end, element.end = tag.span()
            element.is_closed, closed[tag[2]] = True, element
    return found


def unwrapped(prompt: str) -> str:
    """Return the user's message in a prompt, or "" if it holds none."""
    text = prompt.strip()
    if text.startswith("# "):
        text = _REQUEST_HEADING.split(_APPENDED.split(text, maxsplit=1)[0])[-1].strip()
    if _FOREIGN.match(text):
        return ""
    text = _without_blocks(_APPENDED.split(text, maxsplit=1)[0]).strip()
    if text.startswith("# "):
        text = _REQUEST_HEADING.split(text)[-1].strip()
    return "" if _FOREIGN.match(text) else _INSERTED.sub("", text).strip()


def _without_blocks(text: str) -> str:
    """Drop the hosts' known elements anywhere, and any with a compound name before the words."""
    kept, position, has_words = [], 0, False
    for element in elements(text, _BLOCK_TAG):
        if element.start < position:
            continue
        before = text[position : element.start]
        has_words = has_words or bool(before.strip())
        if not has_words and _FOREIGN.match(text, element.start):
            return ""
        if not has_words and _USER_TAG.fullmatch(element.name):
            return text[element.inner_start : element.inner_end]
        is_known = _HOST_TAG.fullmatch(element.name) and (element.is_closed or element.starts_line)
        if is_known or (element.name != _PASTE_TAG and element.is_closed and not has_words):
            kept.append(before)
            position = element.end
        else:
            has_words = True
    return "\n".join([*kept, text[position:]])
