"""Which links are worth following: a site's own for --pages, and other sites' for --follow."""

import re
from collections.abc import Iterator

from classifier.domains import bare
from crawler.net.urls import Url
from crawler.visit.landing import Landing, resolved

MAX_LINKS = 500
_FILE = re.compile(r"\.(?!(?:[sxp]?html?|php\d?|aspx?|jspx?|cfm|cgi|pl|do)$)[a-z][a-z0-9]{1,4}$", re.I)
# Pages that read alike on every site, or that act when they are fetched.
_NO_TOPIC = re.compile(
    r"\b(?:log[ _-]?(?:in|out|on|off)|sign[ _-]?(?:in|out|up)|register|account|password|cart|basket|checkout"
    r"|(?:un)?subscribe|delete|privacy|terms|cookies?|legal|disclaimer|imprint|impressum|datenschutz|agb|feed|rss"
    r"|wp-admin|cdn-cgi)\b",
    re.I,
)
_LITTLE_TOPIC = re.compile(r"\b(?:contact|kontakt|sitemap|search|help|careers|jobs|tag|author|print|share)\b", re.I)
_SUMMARY = re.compile(r"\b(?:about|services|products|welcome|enter|main|overview|what we do|über uns)\b", re.I)


def links_of(landing: Landing) -> Iterator[tuple[Url, str]]:
    if page := landing.page:
        for reference, anchor in page.links[:MAX_LINKS]:
            if url := resolved(landing.url, page, reference):
                yield url, anchor


def is_file(path: str) -> bool:
    """Whether a path ends as those of pages do not."""
    return bool(_FILE.search(path.partition("?")[0]))


def promise(url: Url, anchor: str) -> float | None:
    """How much a page of the same site is likely to say of the site's topic; None if it should not be read."""
    path, _, query = url.path.partition("?")
    described = f"{url.path} {anchor}"
    if is_file(path) or _NO_TOPIC.search(described):
        return None
    return (
        2 * bool(_SUMMARY.search(described))
        - 3 * bool(_LITTLE_TOPIC.search(described))
        + min(len(anchor.split()), 4) / 4
        - path.rstrip("/").count("/") / 4
        - bool(query)
    )


def is_part_of(home: Url, listed: Url, url: Url) -> bool:
    """A site listed by a path is that folder, and not the rest of a host that others may share."""
    if bare(url.host) != bare(home.host) or url.port != home.port:
        return False
    if listed.path == "/":
        return True
    parent, _, last = home.path.partition("?")[0].rpartition("/")
    folder = f"{parent}/" if not last or "." in last else f"{parent}/{last}/"
    return url.path.startswith(folder)
