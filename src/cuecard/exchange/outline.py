"""How a card that was split from a page names the headings above it."""

CONTEXT_MARK = " › "


def own_text(summary: str) -> str:
    """The summary without its headings."""
    return summary.rpartition(CONTEXT_MARK)[2]
