"""Tell a site's own page from one that stands in its place.

A sign alone decides nothing, since any page may mention a sale or carry a banner. The page must also have little else
to say: few words outside the sentences that such a stand-in is made of.
"""

import re
from collections.abc import Collection

from classifier.document import Document
from classifier.page.patterns import ANY_DOMAIN, Kind, signs, words_of
from classifier.page.words import ALWAYS_ENOUGH, count_words, enough_text
from classifier.state import State

_LONGEST = 8000  # characters; no stand-in says more
_LONGEST_UNTITLED = 2500  # nor this much, unless its title gives it away
_OPENING = 1200  # and each says what it is this early
_UNTITLED_OPENING = 600  # or this, if it is a full page whose title says nothing
_MARKUP_BYTES = 1 << 16
_SIGNS_ON_A_FULL_PAGE = 3
_ROOM_ON_A_FULL_PAGE = 30  # words of its own
_WORDS_PER_TERM = 10  # so many words of a sentence are put down to each term of the vocabulary in it
_ADVERT_WORDS = 6
_BESIDE_A_STOCK_TITLE = 2  # words
_SENTENCE_END = re.compile(r"\n|[.!?]\s|[。！？]")
_TITLE_SEPARATOR = re.compile(r"\s[-–—·•»‹]\s|[|:/]|!\s")


def state_of(document: Document, markup: bytes = b"") -> tuple[State, str | None]:
    """The state of a page that could be read, and its cause."""
    if len(document.body) <= _LONGEST and (kind := _stand_in(document, markup)):
        return kind.state, kind.reason
    if enough_text(document):
        return State.SCORED, None
    return State.THIN, "too little text" if document.body else "no text in the page's body"


def _stand_in(document: Document, markup: bytes) -> Kind | None:
    known, title = signs(), words_of(document.title)
    titles = {" ".join(title), *(" ".join(words_of(part)) for part in _TITLE_SEPARATOR.split(document.title))}
    in_title = known.phrases(title)
    titled = [
        kind
        for kind in known.kinds
        if kind in in_title or not titles.isdisjoint(kind.titles) or not titles.isdisjoint(kind.stock)
    ]
    if len(document.body) > _LONGEST_UNTITLED and not titled and title != [ANY_DOMAIN]:
        return None
    short = count_words(document.body, ALWAYS_ENOUGH) < ALWAYS_ENOUGH
    in_body = known.phrases(words_of(document.body[: _OPENING if short or titled else _UNTITLED_OPENING]))
    source = markup[:_MARKUP_BYTES].lower() if short else b""
    if not (short or in_body):
        return None
    for kind in known.kinds:
        phrases = in_body.get(kind, {}).values()
        if phrases and _is_stock(titles & kind.stock, title):
            return kind
        if short:
            found = len(phrases) + (kind in titled) + any(marker in source for marker in kind.markup)
            if found and _own_words(document.body, kind, phrases) < kind.room * min(found, 2):
                return kind
        elif phrases and _fills_the_page(
            document.body, kind, kind in titled or (kind.adverts and title == [ANY_DOMAIN])
        ):
            return kind
    return None


def _is_stock(parts: Collection[str], title: list[str]) -> bool:
    """Whether a stock part is the whole title, give or take a name or a version: an article about it says more."""
    words = [word for word in title if not word.isdigit() and word != ANY_DOMAIN]
    return any(len(words) - len(part.split()) <= _BESIDE_A_STOCK_TITLE for part in parts)


def _fills_the_page(body: str, kind: Kind, titled: bool) -> bool:
    phrases = signs().phrases(words_of(body))[kind].values()
    return len(phrases) + 2 * titled >= _SIGNS_ON_A_FULL_PAGE and _own_words(body, kind, phrases) < _ROOM_ON_A_FULL_PAGE


def _own_words(body: str, kind: Kind, phrases: Collection[str]) -> int:
    own = 0
    for words in map(words_of, _SENTENCE_END.split(body)):
        if not (kind.adverts and len(words) <= _ADVERT_WORDS):
            line = f" {' '.join(words)} "
            terms = sum(word in kind.vocabulary for word in words) + 2 * sum(phrase in line for phrase in phrases)
            own += max(0, len(words) - terms * _WORDS_PER_TERM)
    return own
