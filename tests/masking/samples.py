"""Texts with a made-up secret in the place of `§`, and texts that only look as if they had one."""

import json
import random
import string
from pathlib import Path

FOLDER = Path(__file__).parent
ALPHABETS = {"A": string.ascii_uppercase, "a": string.ascii_lowercase, "9": string.digits}
ORDINARY = (FOLDER / "ordinary.txt").read_text("utf-8").splitlines()


def secrets(seed):
    """Return each text with its secret. A shape without a `9` is the secret itself."""
    chance, made = random.Random(seed), []
    for row in map(json.loads, (FOLDER / "secrets.jsonl").read_text("utf-8").splitlines()):
        secret = row["shape"]
        if "9" in secret:
            secret = "".join(chance.choice(ALPHABETS.get(each, each)) for each in secret)
        made.append((row["text"].replace("§", secret), secret))
    return made
