"""What the cut does with each tag and attribute, as lookup tables that compiled code can read."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.int64]  # rows of (key, role), addressed by the key; a free row holds the role of unknown names
ROWS = 2048
RADIX = 257

KEEP = 1 << 0  # the parser gets this tag
WANTED = 1 << 1  # the parser gets this attribute
ALT = 1 << 2  # this attribute's value is text
PICTURE = 1 << 3  # has an ALT attribute
BREAK = 1 << 4  # ends a word
BOX = 1 << 5  # its end tag also ends a heading left open in it
HEADING = 1 << 6
ANCHOR = 1 << 7
RAW = 1 << 8  # holds no tags, up to its end tag
SHOWN = 1 << 9  # raw, and a browser shows it
LITERAL = 1 << 10  # shown with no character references
ENDLESS = 1 << 11  # raw to the end of the page
SCRIPT = 1 << 12
SVG = 1 << 13
LEAVES_SVG = 1 << 14
TEMPLATE = 1 << 15
VOID = 1 << 16
OPTIONAL_END = 1 << 17
FORMATTING = 1 << 18  # the parser opens it again in each later block, until it is closed
LIST = 1 << 19
ITEM = 1 << 20  # items of different kinds nest in each other, until their list ends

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
    LEAVES_SVG: f"{BOXES} {HEADINGS} {_FORMATTING} body br embed hr img meta p ruby span sub sup var",
    TEMPLATE: "template",
}
_WORDS = _SYNTAX | {BREAK: BREAKS, PICTURE: "area image img input", ALT: "alt", ANCHOR: "a"}
_TEXT = _WORDS | {
    KEEP: "base body frame frameset html iframe meta title",
    WANTED: "charset content height href http-equiv lang name src width",
    HEADING: HEADINGS,
    BOX: BOXES,
}
_TREE = _SYNTAX | {
    WANTED: "alt charset class content href http-equiv id lang name rel src title type value",
    VOID: "area base br col embed frame hr image img input link meta param source track wbr",
    OPTIONAL_END: "body dd dt head html li option p tbody td tfoot th thead tr",
    LIST: "dir dl menu ol ul",
    ITEM: "dd dt li",
    FORMATTING: f"a {_FORMATTING}",
    BOX: BOXES.replace(" form ", " "),  # </form> closes nothing but the form
}


def _key(name: str) -> int:
    key = 0
    for byte in name.encode():
        key = key * RADIX + byte
    return (key + (1 << 63)) % (1 << 64) - (1 << 63)


def _table(names_by_role: Mapping[int, str], default: int = 0, never: str = "") -> Table:
    table = np.full((ROWS, 2), (0, default), dtype=np.int64)
    for role, names in names_by_role.items():
        for name in names.split():
            key = _key(name)
            row = key % ROWS
            while table[row, 0] not in (0, key):
                row = (row + 1) % ROWS
            table[row] = key, (table[row, 1] | role) & ~(default if name in never.split() else 0)
    return table


TEXT = _table(_TEXT)
TEXT_WITHOUT_SCRIPTS = _table(_TEXT | {RAW: _SYNTAX[RAW].replace("noscript", "")})
LINKS = _table(_WORDS | {KEEP: "a area", WANTED: "href"})
TREE = _table(_TREE, default=KEEP, never="noembed noframes noscript plaintext script style svg template xmp")
