"""How much of a page is read. What lies past a limit is left unread."""

MAX_RESPONSE_BYTES = 16 << 20  # once inflated, scripts and all
MAX_TEXT_BYTES = 256 << 10  # of what the cut keeps: about 40,000 words
MAX_TAG_BYTES = 256 << 10  # of one tag, counting only what is read of each value
MAX_COPIED_BYTES = 128 << 10  # of style sheets
MAX_EMBEDDED_BYTES = 256 << 10  # of a thin page's scripts
FIRST_CHECKPOINT = 5600  # bytes of text: about 800 words
MAX_TITLE = 500
MAX_DESCRIPTION = 2000
MAX_PHRASE = 200  # of a heading or a link's text: more means that it was never closed

# For a page that is held whole, and parsed whole.
MAX_PAGE_BYTES = 2 << 20
MAX_TAGS = 100_000
MAX_DEPTH = 2048
MAX_REPEATED_BYTES = 4 << 20  # of unclosed formatting tags, which the parser repeats in every later block


class TooComplex(ValueError):
    """A page past the parser's limits."""
