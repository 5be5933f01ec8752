"""Whether a piece of text is meant as a site. This picks columns and formats; `parse_site` has the last word."""

import re
from ipaddress import ip_address

from classifier.domains import public_suffixes

_SITE = re.compile(
    r"(?:https?|\*)://\S.*|(?:\*?\.|\[\*\.\])?"
    r"(?P<host>(?:[\w\u0300-\u036f\u0900-\u0e7f\ufffd-]+[.。])+[^\W\d_][\w\u0900-\u0e7f-]+)\.?"
    r"(?::\d+)?(?:[/?]\S*)?|(?P<address>\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?(?:/\S*)?",
    re.I,
)
_PRIVATE_ENDINGS = {"test", "example", "invalid", "localhost", "local", "lan", "internal", "home", "corp"}


def looks_like_site(text: str) -> bool:
    return len(text) < 10_000 and bool(_SITE.fullmatch(text))


def is_surely_site(text: str) -> bool:
    """A URL, or a name with a real ending: not `index.html`, `j.smith` or an address."""
    match = _SITE.fullmatch(text)
    if not match or match["address"]:
        return False
    if not match["host"]:
        return True
    ending = match["host"].replace("。", ".").rpartition(".")[2].lower()
    return ending in _PRIVATE_ENDINGS or is_top_level_domain(ending)


def is_top_level_domain(ending: str) -> bool:
    return bool(public_suffixes().publicsuffix(f"a.{ending}", accept_unknown=False))


def is_ip(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True
