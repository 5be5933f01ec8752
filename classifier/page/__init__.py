"""Bytes to a page: its text by zone, its language, and whether it is the site's own page at all."""

from classifier.page.content import ContentDecoder
from classifier.page.head import is_adult_rating, refresh_target
from classifier.page.limits import MAX_PAGE_BYTES, MAX_RESPONSE_BYTES, TooComplex
from classifier.page.page import Page
from classifier.page.read import PageReader, read_page, text_page
from classifier.page.tree import parse
from classifier.page.words import enough_text

__all__ = [
    "MAX_PAGE_BYTES",
    "MAX_RESPONSE_BYTES",
    "ContentDecoder",
    "Page",
    "PageReader",
    "TooComplex",
    "enough_text",
    "is_adult_rating",
    "parse",
    "read_page",
    "refresh_target",
    "text_page",
]
