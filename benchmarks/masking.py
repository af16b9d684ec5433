"""How many real prompts each level of masking changes.

MASKING_PROMPTS names a JSON Lines file with one prompt, as a JSON string, on each line. Without
it, the text is Python's reference manual. MASKING_SHOW=1 prints what was masked.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics

from benchmarks.support import Row
from cuecard.masking import mask, mask_eagerly


def rows() -> Iterator[Row]:
    if source := os.environ.get("MASKING_PROMPTS"):
        with Path(source).open(encoding="utf-8") as lines:
            texts = list(map(json.loads, lines))
    else:
        texts = sorted({part for topic in topics.values() for part in topic.split("\n\n")})
    for name, level in (("as a card", mask), ("eagerly", mask_eagerly)):
        changed = [(text, masked) for text in texts if (masked := level(text)) != text]
        for text, masked in changed if os.environ.get("MASKING_SHOW") else ():
            print("   ", *sorted(set(text.split()) - set(masked.split())))
        yield Row(f"Of {len(texts):,} texts, changed by masking {name}", len(changed))
