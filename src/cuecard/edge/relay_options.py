"""The options of `cuecard mcp`, which `init` also reads back from hosts' settings."""

COMPAT = ("trw", "reason8")
USAGE = "Usage: cuecard mcp [--compat trw] [--compat reason8] [--project FOLDER]"


def relay_options(arguments: list[str]) -> list[tuple[str, str]] | None:
    """Return each option with its value, or None if one is not known or has no valid value."""
    options, words = [], (word for word in arguments if word != "--json")
    for word in words:
        name, has_value, value = word.partition("=")
        given = value if has_value else next(words, None)
        if given is None or not (name == "--project" or (name == "--compat" and given in COMPAT)):
            return None
        options.append((name, given))
    return options
