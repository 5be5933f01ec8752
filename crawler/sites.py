"""What people list, and the normal form that names a site in a run."""

import re
from enum import Enum, auto
from typing import NamedTuple

from ada_url import URL
from msgspec import Struct

# Our lists that answer NXDOMAIN for their entries answer this name with the null address, and no other resolver does.
# That is how a crawl can tell that its resolver applies one of them.
CANARY, CANARY_ADDRESS = "canary.bayescrawl.test", "0.0.0.0"
MAX_URL = 8192
_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
_PLAIN_NAME = re.compile(rf"(?:(?!xn--){_LABEL}\.)+[a-z]{{2,63}}")
_HOST = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*|\[[0-9a-f:]+\]")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_MATCH_PATTERN = re.compile(r"(?:(\*|https?)://(?:\*\.|\[\*\.\])?|\[\*\.\])([^/*]+?)(?::\*)?(/[^*]*)?((?<=/)\*)?", re.I)


class Effect(Enum):
    """What a line would do in a filter. A name that is merely listed blocks."""

    BLOCKS = auto()
    EXCEPTS = auto()
    CANCELS = auto()  # switches off a rule that is otherwise spelt the same
    NEITHER = auto()  # applies to some requests only, or maps the name to a real address


class Entry(Struct, frozen=True, gc=False):
    """One site as a list or a directory gives it."""

    target: str  # a host or a URL, with the list's own syntax taken off
    input: str = ""  # as it was written, where that differs from `target`
    place: str = ""  # such as "sites.csv, line 12"
    rank: int | None = None
    hits: int | None = None  # its count in a log
    problem: str = ""  # why the reader could make no site of it
    category: str = ""
    label: str = ""
    title: str = ""  # the directory editor's
    description: str = ""
    logged: bool = False  # it comes from a log, so somebody on the network asked for it
    effect: Effect = Effect.BLOCKS


class Site(NamedTuple):
    name: str  # a host, or a URL where it has a path, a query or a port
    host: str


def site_of(entry: Entry) -> Site:
    """Raises ValueError with the reader's objection, or else with that of `parse_site`."""
    if entry.problem:
        raise ValueError(entry.problem)
    return parse_site(entry.target)


def parse_site(text: str) -> Site:
    """The normal form of a typed host or web URL. Raises ValueError, with the cause, for anything else."""
    text = text.strip()
    if len(text) <= 253 and _PLAIN_NAME.fullmatch(text):
        return Site(text, text)
    if "*" in text and (pattern := _MATCH_PATTERN.fullmatch(text)):  # a browser's, such as *://*.example.com/*
        text = f"{'http' if pattern[1] == 'http' else 'https'}://{pattern[2]}{pattern[3] or ''}"
    if text.count(":") > 1 and re.fullmatch(r"[0-9a-fA-F:]+", text):
        text = f"[{text}]"
    has_scheme = _SCHEME.match(text)
    if not has_scheme and "@" in text.partition("/")[0]:
        raise ValueError("it looks like an email address")
    if re.match(r"(?i)https?//", text):
        raise ValueError("a colon is missing after its scheme")
    url = web_url(text if has_scheme else "https://" + text)
    if url.hostname.replace(".", "").isdigit() and not has_scheme and not text.startswith(url.hostname):
        raise ValueError("it is a number, not a host name or an address in full")
    if url.pathname == "/" and not url.search and not (url.port and has_scheme):
        return Site(url.host, url.hostname)
    return Site(url.href, url.hostname)


def web_url(text: str) -> URL:
    """Parse an absolute URL as a browser does, less its fragment and credentials. Raises ValueError."""
    if len(text) > MAX_URL:
        raise ValueError(f"it is longer than {MAX_URL:,} characters")
    try:
        url = URL(text)
    except ValueError:
        raise ValueError("it is not a host name or a URL") from None
    if url.protocol not in ("http:", "https:"):
        raise ValueError(f"{url.protocol} is not a web scheme")
    host = url.hostname.removesuffix(".")
    if len(host) > 253 or not _HOST.fullmatch(host):
        raise ValueError("its host is not a valid name")
    if host != url.hostname:
        url.hostname = host
    if "#" in text:
        url.hash = ""
    if "@" in text:
        url.username = url.password = ""
    return url
