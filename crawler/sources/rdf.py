"""DMOZ's RDF dumps. They are not well-formed XML, so they are cut at their own tags and not given to a parser."""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import unescape

from classifier.errors import UserError
from classifier.files import Part
from classifier.files.text import decoded
from crawler.sites import Entry
from crawler.sources.categories import spelt

MAX_ELEMENT = 4_000_000

_START = re.compile(r"<(?:[\w.-]++:)?+(?=ExternalPage\s|Topic\s|Alias\s)")
_USUAL = re.compile(
    r'ExternalPage about="([^"]*+)">\s*+<d:Title>([^<]*+)</d:Title>\s*+'
    r"<d:Description>([^<]*+)</d:Description>\s*+<topic>([^<]++)</topic>"
)
_ADDRESS = re.compile(r"""[^>]*?[\s:](?:about|id)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_CHILDREN = [
    re.compile(rf"<(?:\w+:)?{name}(?:\s[^<>]*)?(?<!/)>(.*?)(?:</(?:\w+:)?{name}\s*>|\Z)", re.S)
    for name in ("Title", "Description", "topic")
]
_END = re.compile(r"</(?:\w+:)?RDF\s*>")
_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_rdf(part: Part) -> Iterator[Entry]:
    """The listings of a content dump. A structure dump has none."""
    name, usual, topic = part.name, _USUAL.match, ""
    for elements in _elements(part):
        for element in elements:
            if match := usual(element):
                url, title, description, own = match.groups()
            elif element.startswith("ExternalPage"):
                url = _address(element)
                title, description, own = (child[1] if (child := find.search(element)) else "" for find in _CHILDREN)
            else:
                topic = element if element.startswith("Topic") else topic
                continue
            category = _category(own if own.strip() else _address(topic))
            yield Entry(_text(url), "", name, None, None, "", category, "", _text(title), _text(description))


def _elements(part: Part) -> Iterator[list[str]]:
    """The dump's text, cut before each top-level element."""
    rest = ""
    for piece in decoded(part):
        *whole, rest = _START.split(rest + piece)
        yield whole
        if len(rest) > MAX_ELEMENT:
            raise UserError(f"{part.name} has an element longer than the limit of {MAX_ELEMENT:,} characters.")
    if not _END.search(rest):
        raise UserError(f"{part.name} is cut short: it does not end with </RDF>.")
    yield [rest]


def _address(element: str) -> str:
    match = _ADDRESS.match(element)
    return match[1] or match[2] or "" if match else ""


@lru_cache(256)
def _category(topic: str) -> str:
    return spelt(_text(topic).split("/")) if topic.strip() else ""


def _text(raw: str) -> str:
    if "&" in raw or "<" in raw:
        raw = _ESCAPE.sub(lambda escape: unescape(escape[0]) if escape[1] is None else escape[1], raw)
    return raw.strip() if raw.isprintable() else " ".join(_FORBIDDEN.sub("", raw).split())
