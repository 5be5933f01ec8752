"""A page's text without its menus and footers, by Resiliparse."""

from selectolax.lexbor import LexborHTMLParser

from classifier.errors import require
from classifier.page.content import unpacked
from classifier.page.limits import MAX_PAGE_BYTES, MAX_TEXT_BYTES, TooComplex
from classifier.page.media import SNIFFED_BYTES, Media, media_of
from classifier.page.read import read_document
from classifier.page.tree import parse
from classifier.page.words import visible

# Resiliparse's time grows with the sum of the elements' depths. Few real pages reach a fifth of this.
MAX_DEPTH_SUM = 750_000


def main_text(body: bytes, content_type: str = "", content_encoding: str = "") -> str:
    """Empty for a page that is all navigation, or too complex to take apart in a moment."""
    body = unpacked(body, content_encoding, MAX_PAGE_BYTES)
    if media_of(body[:SNIFFED_BYTES], content_type) in (Media.TEXT, Media.OTHER):
        return read_document(body, content_type).body
    try:
        tree = parse(body, content_type)  # Resiliparse's own parser would stall on some markup
    except TooComplex:
        return ""
    if _is_too_deep(tree):
        return ""
    extract = require("resiliparse.extract.html2text", "main-text").extract_plain_text
    text: str = extract(tree.html or "", main_content=True, alt_texts=False, list_bullets=False)
    return "\n".join(filter(None, map(visible, text[:MAX_TEXT_BYTES].splitlines())))


def _is_too_deep(tree: LexborHTMLParser) -> bool:
    level, depth, total = [tree.root] if tree.root else [], 0, 0
    while level and total <= MAX_DEPTH_SUM:
        depth += 1
        total += depth * len(level)
        level = [child for node in level for child in node.iter()]
    return total > MAX_DEPTH_SUM
