"""How much of a page is read."""

MAX_RESPONSE_BYTES = 16 << 20  # once inflated, scripts and all
MAX_PAGE_BYTES = 2 << 20  # the rest of a longer page is left unread
MAX_TAGS = 100_000  # that reach the parser
MAX_DEPTH = 2048
MAX_COPIED_BYTES = 4 << 20  # of unclosed formatting tags, which the parser repeats in every later block
MAX_TITLE = 500
MAX_PHRASE = 200  # of a heading or a link's text: more means that it was never closed


class TooComplex(ValueError):
    """A page past the parser's limits."""
