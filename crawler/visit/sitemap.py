"""The pages that a site's sitemaps list (sitemaps.org). They are scanned, not parsed, as many are not valid XML."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from xml.sax.saxutils import unescape

from msgspec.structs import replace

from classifier.domains import bare
from classifier.page.content import unpacked
from crawler.net.reply import FetchError
from crawler.net.urls import Url
from crawler.visit.navigator import Navigator

MAX_REQUESTS = 6  # for sitemaps, indexes and redirects
MAX_BYTES = 8 << 20  # of one, once inflated
MAX_ENTRIES = 5000  # that are looked at in one
CHOICE = 4  # times as many pages as are wanted are enough to choose from
_LOCATION = re.compile(rb"<(?:(?!image|video)\w{1,20}:)?loc>\s*+(?:<!\[CDATA\[\s*+)?([^\s<]{1,2048}?)\s*(?:\]\]>|<)")
_LINE = re.compile(rb"^(?:\xef\xbb\xbf)?(https?://\S{1,2048})", re.M)
_INDEX = re.compile(rb"<(?:\w{1,20}:)?sitemapindex")


async def sitemap_urls(navigator: Navigator, home: Url, within: Callable[[Url], bool], wanted: int) -> list[Url]:
    """From the sitemaps on the home page's host that robots.txt names, or else from /sitemap.xml."""
    named = (url for reference in navigator.sitemaps(home) if (url := _on_host(home, reference)))
    waiting = list(named) or [replace(home, path="/sitemap.xml")]
    asked: set[Url] = set()
    pages: list[Url] = []
    while waiting and len(asked) < MAX_REQUESTS and len(pages) < CHOICE * wanted:
        if (sitemap := waiting.pop(0)) in asked:
            continue
        asked.add(sitemap)
        try:
            reply = await navigator.fetch_asset(sitemap)
        except FetchError:
            continue
        if reply.is_redirect:
            waiting[:0] = filter(None, [_on_host(sitemap, reply.fields[b"location"])])
        elif reply.status == 200:
            body = unpacked(reply.body, "gzip", MAX_BYTES)
            urls = filter(None, (_on_host(sitemap, reference) for reference in _references(body)))
            if _INDEX.search(body, 0, 4096):
                waiting += islice(urls, MAX_REQUESTS)
            else:  # under the scheme and name that are known to answer
                pages += (replace(home, path=url.path) for url in urls if within(url))
    return pages


def _references(body: bytes) -> Iterator[str]:
    entries = _LOCATION if b"<" in body[:4096] else _LINE
    for entry in islice(entries.finditer(body), MAX_ENTRIES):
        yield unescape(entry[1].decode(errors="replace"), {"&apos;": "'", "&quot;": '"', "&#38;": "&", "&#038;": "&"})


def _on_host(base: Url, reference: str | bytes) -> Url | None:
    with suppress(ValueError):
        url = base.join(reference)
        return url if bare(url.host) == bare(base.host) and url.port == base.port else None
    return None
