"""Tells generated values from words and names, by how surprising their letters are."""

import math
import re
from functools import lru_cache
from itertools import pairwise

# The surprise, in bits and at most 12, of each letter after each other. Rows and columns are in the
# order of `_LETTERS`, whose space is a word's edge. It was counted in the words of Python's
# standard library, each weighted by the square root of the number of files that hold it.
_LETTERS = " abcdefghijklmnopqrstuvwxyz"
_TABLE = """
    c45344455487545548434565789
    6a545975b5b6343c5b34366776a
    43656389a45a26846b446399b58
    43a5839935c4479289563589b7c
    15786288a39a69759b65758997c
    2584366697b955386733496758a
    3497644892ab48837a4554b9a6c
    15a892a644cb57568c457589ca9
    3399829b93c966839c5746cac7c
    65545555c9c845246a543c5c6c6
    33c6828cc5c6ccc26c7582ccc7c
    25777286c3c85a5778737785c7c
    33875279a3b939837c855589c4b
    3359729aa3c875843c9575bcc8c
    3484446385a778657a843669c8b
    57654866a6b644254c35545589a
    3398738964c839934a3545a8b5c
    376c78cc7ccc6c7c8c66c0c8ccc
    33865276a3c775647c544678c6c
    26a5837954b7678559943498a6c
    2496728a43c967847c445598969
    65456466c5ca34374c333aac9cc
    4287b18bb3ccc795ac78aac89ac
    3388638a43cc69449c4479a78cc
    2564636973ca66873c863888568
    18768588a5cc65564c744b76c78
    33cc716c93cc78848c9769ccc77
"""
_SURPRISE = {
    (first, second): int(bits, 16)
    for first, row in zip(_LETTERS, _TABLE.split(), strict=True)
    for second, bits in zip(_LETTERS, row, strict=True)
}
_BITS_OF_A_LETTER = math.log2(26)
_BITS_OF_A_DIGIT = math.log2(10)
_BITS_TO_START_A_NUMBER = 4.5
_EVIDENCE_BITS = 12
_JUDGED_CHARS = 200

_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_STRETCH = re.compile(r"[A-Za-z0-9]+")
_NAME = re.compile(r"[A-Z]?[a-z0-9]+(?:[-_./:\s]+[A-Z]?[a-z0-9]+)+|[A-Z0-9]+(?:[_./:]+[A-Z0-9]+)+")
_HEX = re.compile(r"(?:0x)?(?:[0-9a-f]{12,}|[0-9A-F]{12,})")
UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


def parts_of(name: str) -> list[str]:
    """Split a name at punctuation, digits and changes of case."""
    return _PART.findall(name)


def is_word(part: str) -> bool:
    """Return True if a run of letters reads more like a word than like chance."""
    is_letters = len(part) >= 3 and part.isascii() and part.isalpha()
    return is_letters and _surprise(part) <= (len(part) + 1) * _BITS_OF_A_LETTER + 3


def is_hex(value: str) -> bool:
    """Return True for a hash, a UUID, or a key that is written like one."""
    return bool(UUID.fullmatch(value) or (_HEX.fullmatch(value) and not value.isdigit()))


def is_random(value: str) -> bool:
    """Return True if the value, or a long stretch of it, looks generated."""
    value = value[:_JUDGED_CHARS]
    if len(set(value)) < 5:
        return False
    stretches = _STRETCH.findall(value)
    long = [each for each in stretches if len(each) >= 12]
    if any(is_hex(each) or _evidence(each) >= _EVIDENCE_BITS for each in long):
        return True
    if UUID.search(value):
        return True
    # In a name such as `x86_64-k8s-v2`, short stretches are abbreviations.
    if _NAME.fullmatch(value):
        stretches = [each for each in stretches if len(each) >= 5]
    is_long = sum(map(len, stretches)) >= 8
    return is_long and sum(map(_evidence, stretches)) >= _EVIDENCE_BITS + 4 * (len(stretches) - 1)


def _evidence(stretch: str) -> float:
    """Return by how many bits chance explains letters and digits better than a name does."""
    if stretch.isdigit():
        return 0
    cases = 1 if stretch.islower() or stretch.isupper() or stretch.istitle() else 2
    as_chance = len(stretch) * math.log2(26 * cases + (0 if stretch.isalpha() else 10))
    return sum(map(_surprise, parts_of(stretch))) + cases * len(parts_of(stretch)) - as_chance


@lru_cache(maxsize=4096)
def _surprise(part: str) -> float:
    if part.isdigit():
        return _BITS_TO_START_A_NUMBER + len(part) * _BITS_OF_A_DIGIT
    return sum(map(_SURPRISE.__getitem__, pairwise(f" {part[:_JUDGED_CHARS].lower()} ")))
