"""Rows, packed so that a browser can search a million of them. packed.js unpacks them.

Each chunk is three gzipped parts in base64, which no text from a page can break out of: fixed-width numbers to
filter and sort by, a line for each row to search, and the details, unpacked only for the rows on screen.
"""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import msgspec
from ada_url import idna_to_unicode
from isal import igzip

from crawler.terminal import printable

CHUNK = 20_000

PackedRow = tuple[bytes, str, tuple[object, ...]]  # its numbers, its line and its details


def chunks(rows: Iterable[PackedRow]) -> Iterator[str]:
    rows = iter(rows)
    while batch := list(islice(rows, CHUNK)):
        numbers, lines, details = zip(*batch, strict=True)
        parts = b"".join(numbers), "".join(lines).encode(), msgspec.json.Encoder().encode_lines(details)
        yield " ".join(base64.b64encode(igzip.compress(part, 2)).decode() for part in parts) + "\n"


def line(site: str, title: str = "") -> str:
    """What a row is found by: its site, its title and, for a name in punycode, its own letters."""
    spelt = ""
    if "xn--" in site and "/" not in site:
        with suppress(ValueError):
            spelt = printable(idna_to_unicode(site))
    if site.isprintable() and title.isprintable():
        return f"{site}\t{title}\t{spelt}\n"
    return f"{printable(site)}\t{printable(title)}\t{spelt}\n"
