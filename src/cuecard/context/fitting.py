"""Fits blocks into a budget: shortens lines before it drops any, and cuts only between items."""

from dataclasses import dataclass

from cuecard.context.sections import Block, Item
from cuecard.context.text import CARD_PATH, preambles, size


@dataclass(frozen=True, slots=True)
class ApiLine:
    text: str
    always: bool
    """Otherwise it is added only if some item points to a card's path."""


@dataclass(frozen=True, slots=True)
class Fitted:
    text: str
    items: dict[str, list[Item]]
    """By section."""
    omitted: dict[str, int]
    has_api_base: bool


def fit(blocks: dict[str, Block], lead: tuple[str, ...], api_line: ApiLine, budget: int) -> Fitted:
    """Render the blocks within `budget` bytes. The last blocks give way first."""
    forms = {name: [0] * len(block.items) for name, block in blocks.items()}
    fitted = _render(blocks, forms, lead, api_line)
    excess = size(fitted.text) - budget
    if excess <= 0:
        return fitted
    # Shortened cards point to their paths, so leave room for that line from the start.
    excess += 0 if fitted.has_api_base else size(api_line.text) + 1
    last_first = [(name, n) for name in reversed(blocks) for n in reversed(range(len(forms[name])))]
    for level in range(1, max((len(i.forms) for b in blocks.values() for i in b.items), default=0)):
        for name, n in last_first:
            available = blocks[name].items[n].forms
            if excess > 0 and level < len(available):
                excess -= size(available[level - 1]) - size(available[level])
                forms[name][n] = level
                blocks[name].items[n].shortened = True
    fitted = _render(blocks, forms, lead, api_line)
    to_drop = [name for name, _ in sorted(last_first, key=lambda place: blocks[place[0]].kept)]
    while to_drop and (excess := size(fitted.text) - budget) > 0:
        # Rendering is slow, so it waits until the dropped lines should be enough.
        while to_drop and excess > 0:
            name = to_drop.pop(0)
            level = forms[name].pop()
            excess -= size(blocks[name].items[len(forms[name])].forms[level]) + 1
        fitted = _render(blocks, forms, lead, api_line)
    return fitted


def _render(
    blocks: dict[str, Block], forms: dict[str, list[int]], lead: tuple[str, ...], api_line: ApiLine
) -> Fitted:
    lines: list[str] = []
    items, omitted = {}, {}
    for name, block in blocks.items():
        items[name] = shown = block.items[: len(forms[name])]
        omitted[name] = left_out = block.omitted + len(block.items) - len(shown)
        if block.heading and block.items:
            lines.append(f"## {block.heading}")
        lines += [item.forms[level] for item, level in zip(shown, forms[name], strict=True)]
        if left_out and block.items:
            lines.append(block.left_out.format(count=left_out))
    body = "\n".join(lines)
    has_api_base = bool(api_line.text) and (api_line.always or CARD_PATH in body)
    legend = preambles("\n".join([*(text for text in lead if "\n| " in text), body]))
    closings = [block.closing for block in blocks.values() if block.closing]
    parts = [body, *closings, *legend, *lead] if closings else [*legend, *lead, body]
    parts.append(api_line.text if has_api_base else "")
    return Fitted("\n".join(filter(None, parts)), items, omitted, has_api_base)
