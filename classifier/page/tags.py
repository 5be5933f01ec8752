"""What the cut does with each tag and attribute, as lookup tables that compiled code can read."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Roles = NDArray[np.int64]  # rows of (key, role), addressed by the key; a free row holds the role of unknown names
ROWS = 2048
RADIX = 257

# Of tags.
KEEP = 1 << 0  # the parser gets this tag
FILTERED = 1 << 1  # but only with an attribute, or a `name`, that DECLARES something
PICTURE = 1 << 2  # its `alt` attribute is text
BREAK = 1 << 3  # ends a word
BOX = 1 << 4  # its end tag also ends a heading left open in it
HEADING = 1 << 5
LINK = 1 << 6
FRAME = 1 << 7
NAMES_SITE = 1 << 8  # may give the site's canonical address
RAW = 1 << 9  # holds no tags, up to its end tag
SHOWN = 1 << 10  # raw, and a browser shows it
LITERAL = 1 << 11  # shown with no character references
ENDLESS = 1 << 12  # raw to the end of the page
COPIED = 1 << 13  # raw, and set aside to be read later
SCRIPT = 1 << 14
SVG = 1 << 15
FOREIGN = 1 << 16  # opens content in which nothing is raw
HOLDS_HTML = 1 << 17  # in foreign content
LEAVES_FOREIGN = 1 << 18
TEMPLATE = 1 << 19
VOID = 1 << 20
ROOT = 1 << 21  # never ends, and is never taken for hidden
OPTIONAL_END = 1 << 22
FORMATTING = 1 << 23  # the parser opens it again in each later block, until it is closed
LIST = 1 << 24
ITEM = 1 << 25  # items of different kinds nest in each other, until their list ends
TABLE = 1 << 26
TABLE_PART = 1 << 27
SIZED = 1 << 28  # obeys `width` and `height`
# Of attributes, and of their values.
WANTED = 1 << 32  # the parser gets this attribute
DECLARES = 1 << 33

HEADINGS = "h1 h2 h3 h4 h5 h6"
BOXES = """address article aside blockquote button caption center dd details dialog dir div dl dt fieldset figcaption
    figure footer form header hgroup legend li listing main marquee menu nav ol pre search section select summary table
    tbody td tfoot th thead tr ul"""
BREAKS = f"{BOXES} {HEADINGS} area br hr iframe image img input optgroup option p plaintext rt textarea xmp"
_FORMATTING = "b big code em font i nobr s small strike strong tt u"

_SYNTAX = {
    RAW: "iframe noembed noframes noscript plaintext script style textarea title xmp",
    SHOWN: "plaintext textarea title xmp",
    LITERAL: "plaintext xmp",
    ENDLESS: "plaintext",
    SCRIPT: "script",
    SVG: "svg",
    FOREIGN: "math svg",
    HOLDS_HTML: "desc foreignobject mi mn mo ms mtext title",
    LEAVES_FOREIGN: f"""{HEADINGS} {_FORMATTING} blockquote body br center dd div dl dt embed head hr img li listing
        menu meta ol p pre ruby span sub sup table ul var""",
    TEMPLATE: "template",
    VOID: "area base br col embed frame hr image img input link meta param source track wbr",
    ROOT: "body head html",
    OPTIONAL_END: "body dd dt head html li option p tbody td tfoot th thead tr",
    FORMATTING: f"a {_FORMATTING}",
    LIST: "dir dl menu ol ul",
    ITEM: "dd dt li",
    TABLE: "table",
    TABLE_PART: "caption table tbody td tfoot th thead tr",
}
_TEXT = _SYNTAX | {
    BREAK: BREAKS,
    PICTURE: "area image img input",
    KEEP: "base body frame frameset html iframe meta title",
    FILTERED: "meta",
    DECLARES: "charset description http-equiv keywords rating",
    WANTED: "charset cols content height href http-equiv lang name rows src width",
    HEADING: HEADINGS,
    BOX: BOXES,
    LINK: "a area",
    FRAME: "iframe",
    NAMES_SITE: "link",
    SIZED: "iframe marquee",
    COPIED: "style",
}
_EMBEDDED = _TEXT | {
    RAW: _SYNTAX[RAW].replace("noscript", ""),
    COPIED: "script",
    KEEP: "body div iframe meta title",
    FILTERED: "div",
    DECLARES: "data-page",
    WANTED: "charset content data-page http-equiv name onload property srcdoc",
}
_TREE = _SYNTAX | {
    WANTED: "alt charset class content href http-equiv id lang name rel src title type value",
    BOX: BOXES.replace(" form ", " "),  # </form> closes nothing but the form
}


def key(name: str) -> int:
    """A name in lower case as a number, the same that the kernels make of it."""
    number = 0
    for byte in name.encode():
        number = number * RADIX + byte
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


def roles(names_by_role: Mapping[int, str], default: int = 0, never: str = "") -> Roles:
    by_name: dict[str, int] = {}
    for role, names in names_by_role.items():
        for name in names.split():
            by_name[name] = by_name.get(name, 0 if name in never.split() else default) | role
    table, taken = np.full((ROWS, 2), (0, default), dtype=np.int64), set()
    for name, role in by_name.items():
        row = key(name) % ROWS
        while row in taken:
            row = (row + 1) % ROWS
        taken.add(row)
        table[row] = key(name), role
    return table


TEXT = roles(_TEXT)
EMBEDDED = roles(_EMBEDDED)  # for a thin page: scripts, every meta tag, `noscript` and `srcdoc`
TREE = roles(_TREE, default=KEEP, never="math noembed noframes noscript plaintext script style svg template xmp")
