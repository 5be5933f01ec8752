"""Read the model-written lists in this folder."""

import re
import tomllib
from itertools import product
from pathlib import Path
from typing import Any

GUARDED = ("adult", "gambling")
_ORDER = ("offer", "against", "trade", "subject", "neutral")  # of a term in several lists, the last counts


def read(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text("utf-8"))


def expanded(entry: str) -> list[str]:
    parts = re.split(r"\{(.*?)\}", entry)
    return list(map("".join, product(*(part.split("|") if n % 2 else [part] for n, part in enumerate(parts)))))


def listed(language: str) -> dict[str, dict[str, list[str]]]:
    lists = read(f"lexicon/{language}")
    return {
        label: {role: [term for entry in lists[label].get(role, []) for term in expanded(entry)] for role in _ORDER}
        for label in GUARDED
    }
