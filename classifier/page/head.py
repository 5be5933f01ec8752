"""What a page's meta tags say."""

import re
from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser

Metas = dict[str, list[str]]

_NAMES = ("keywords", "description", "rating")
_ADULT_RATING = re.compile(r"rta-5042-1996-1400-1577-rta|(?:^|,)\s*adult\s*(?:$|,)", re.IGNORECASE)
_REFRESH = re.compile(r"\s*(\d{1,9}|(?=\.))[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.*)", re.IGNORECASE | re.DOTALL)
_AT_ONCE = 1  # seconds
LONGEST_WAIT = 10  # on a page with nothing else to read, waiting is all that a visitor can do


def metas_of(tree: LexborHTMLParser) -> Metas:
    """The contents of the meta tags that matter, by `name` or `http-equiv`."""
    metas: Metas = defaultdict(list)
    for node in tree.tags("meta"):
        attributes = node.attributes
        name = (attributes.get("name") or "").strip().lower()
        name = name if name in _NAMES else (attributes.get("http-equiv") or "").strip().lower()
        if content := attributes.get("content"):
            metas[name].append(content)
    return metas


def is_adult_rating(value: str) -> bool:
    """Whether a `rating` meta tag or header declares the site adult."""
    return bool(_ADULT_RATING.search(value))


def refresh_target(content: str, has_text: bool = True) -> str | None:
    """Where a `Refresh` header or meta tag sends a browser, if it does so before the page could be read."""
    found = _REFRESH.match(content)
    if not found or int(found[1] or 0) > (_AT_ONCE if has_text else LONGEST_WAIT):
        return None
    target = found[2].strip()
    return (target[1:].partition(target[0])[0] if target.startswith(("'", '"')) else target) or None
