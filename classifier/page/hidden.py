"""Take out of a page what others have put there: hidden links to other sites, the text around them, hidden frames."""

import re
from collections import Counter
from collections.abc import Iterable

from classifier.domains import registered_domain
from classifier.page.cut import Cutter

Span = tuple[int, int]

_REPEATS = 3  # of a run's commonest word: link spam is made of keywords, and a list of friends is not
_OWN_BYTES = 150  # a page that says less need share only one of a run's two commonest words
_HIDING_SCRIPT = re.compile(
    rb"""ById\(\s*["']([\w-]+)["']\s*\)\.style\.(?:display|visibility)\s*=\s*["'](?:none|hidden)"""
)
_HOST = re.compile(r"[a-z]+://(?:[^/?#@]*@)?([^/?#:]+)")
_KEYWORD = re.compile(rb"[a-z\x80-\xff]{4,}")


def site_of(url: str) -> str:
    """The domain under which a page's links are its own."""
    return registered_domain(found[1]) if (found := _HOST.match(url.lower())) else ""


def visible_parts(cutter: Cutter, sheets: bytearray) -> tuple[bytes, bytes]:
    """The cut's text and links, without what does not count."""
    by_script = _HIDING_SCRIPT.findall(sheets) if b"ById(" in sheets else []
    spans = cutter.spans(b"".join([b"#%s{display:none}" % name for name in by_script] + [sheets]))
    if not spans:
        return bytes(cutter.text), bytes(cutter.links)
    hidden = [(start, end) for start, end, in_links, _ in spans if in_links >= 0]
    runs = [(start, end) for start, end, in_links, _ in spans if in_links < 0]
    text = _without(cutter.text, hidden + _unlike_the_page(runs, hidden, cutter.text), b"\n")
    return text, _without(cutter.links, [(start, end) for _, _, start, end in spans if start >= 0], b"")


def _unlike_the_page(runs: list[Span], hidden: list[Span], text: bytearray) -> list[Span]:
    """The runs that repeat words which the rest of the page lacks: a script or another file may well hide them.

    An affiliate's page is about what it links to, and keeps its runs.
    """
    keywords = {}
    for start, end in runs:
        commonest = Counter(_KEYWORD.findall(text[start:end].lower())).most_common(2)
        if commonest and commonest[0][1] >= _REPEATS:
            keywords[start, end] = [word for word, _ in commonest]
    if not keywords:
        return []
    rest = _without(text, [*keywords, *hidden], b"").lower()
    are_found = all if len(rest) >= _OWN_BYTES else any
    return [run for run, words in keywords.items() if not are_found(word in rest for word in words)]


def _without(data: bytearray, spans: Iterable[Span], gap: bytes) -> bytes:
    parts, at = [], 0
    for start, end in sorted(spans):
        parts.append(data[at:start])
        at = max(at, end)
    return gap.join([*parts, data[at:]]) if parts else bytes(data)
