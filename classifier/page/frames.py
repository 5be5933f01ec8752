"""The frames in which a page shows its site."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from classifier.page.tree import value_of

_SMALLEST_PAGE = 400  # pixels; a smaller iframe is a widget
_NO_ROOM = re.compile(r"0*[0-5](?:px)?|0+[%*]")
_NO_ADDRESS = ("about:", "javascript:", "data:")
_MAX_FRAMESETS = 8  # deep


def frameset_frames(tree: LexborHTMLParser) -> list[str]:
    return [source for node in tree.tags("frameset")[:1] for source in _shown(node, _MAX_FRAMESETS)]


def _shown(frameset: LexborNode, depth: int) -> list[str]:
    """A frame has no room if its size is nought, or if it gets what is left beside one of 100%."""
    rows, columns = ("".join(value_of(frameset, side).split()).split(",") for side in ("rows", "cols"))
    is_grid = len(rows) > 1 and len(columns) > 1
    sizes = [] if is_grid else max(rows, columns, key=len)
    sources = []
    for number, node in enumerate(node for node in frameset.iter() if node.tag in ("frame", "frameset")):
        size = sizes[number] if number < len(sizes) else ""
        if _NO_ROOM.fullmatch(size) or (size != "100%" and "100%" in sizes[:2] and size in ("*", "")):
            continue
        if node.tag == "frame":
            sources.append(value_of(node, "src"))
        elif depth:
            sources += _shown(node, depth - 1)
    return list(filter(None, sources))


def main_iframe(tree: LexborHTMLParser) -> list[str]:
    sources = [value_of(node, "src") for node in tree.tags("iframe") if not _is_small(node)]
    return [source for source in sources if source and not source.startswith(_NO_ADDRESS)][:1]


def _is_small(frame: LexborNode) -> bool:
    sizes = (value_of(frame, side).removesuffix("px") for side in ("width", "height"))
    return any(size.isdecimal() and float(size) < _SMALLEST_PAGE for size in sizes)
