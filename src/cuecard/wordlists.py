"""Makes a set from a long list of words that is written as text."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
