"""Tell a site's own page from one that is served in its place.

A phrase alone decides nothing, since any page may mention a sale or carry a banner. The page must also have little else
to say: few words outside the sentences that such an interstitial is made of.
"""

import re
from collections.abc import Collection
from urllib.parse import unquote_plus

from msgspec.structs import replace

from classifier.document import Document
from classifier.page import notices
from classifier.page.hidden import site_of
from classifier.page.interstitials import ANY_DOMAIN, Interstitial, catalogue, words_of
from classifier.page.limits import MAX_TITLE
from classifier.page.notices import Notice
from classifier.page.page import Page
from classifier.page.words import ALWAYS_ENOUGH, enough_text, has_words, one_line
from classifier.state import State

_NOTICES = {
    Notice.OWN: (State.UNAVAILABLE, "a notice that the page is not available"),
    Notice.THIRD_PARTY: (State.UNAVAILABLE, "a notice that access to the site is blocked or suspended"),
    Notice.BOT_CHECK: (State.CHALLENGE, "a bot check"),
    Notice.PARKING: (State.PARKED, "a domain that is for sale or parked"),
}
_LONGEST = 8000  # characters; no interstitial says more
_LONGEST_UNTITLED = 2500  # nor this much, unless its title gives it away
_OPENING = 1200  # and each says what it is this early
_UNTITLED_OPENING = 600  # or this, if it is a full page whose title says nothing
_SEARCH_LINKS = 5
_OWN_PAGES = 4
_MATCHES_ON_A_FULL_PAGE = 3
_ROOM_ON_A_FULL_PAGE = 30  # words of its own
_WORDS_PER_TERM = 10  # so many words of a sentence are put down to each term of the vocabulary in it
_ADVERT_WORDS = 6
_BESIDE_A_STOCK_TITLE = 2  # words
_SENTENCE_END = re.compile(r"\n|[.!?]\s|[。！？]")
_TITLE_SEPARATOR = re.compile(r"\s[-–—·•»‹]\s|[|:/]|!\s")


def page_with_state(page: Page, markup: bytes = b"", is_short: bool | None = None) -> Page:
    """The page with its title and state. `markup` is the start of its source, and `is_short` spares a count."""
    document, title = page.document, one_line(page.document.title, MAX_TITLE) or None
    if is_short is None:
        is_short = not has_words(document.body, ALWAYS_ENOUGH)
    if len(document.body) <= _LONGEST and (found := _interstitial(document, markup, is_short)):
        return replace(page, title=title, state=found.state, reason=found.reason, is_default=found.is_default)
    if len(document.body) <= notices.LONGEST and (notice := _notice(page, is_short)):
        state, reason = _NOTICES[notice]
        return replace(page, title=title, state=state, reason=reason, is_third_party=notice is Notice.THIRD_PARTY)
    if not is_short or enough_text(document):
        return replace(page, title=title, state=State.SCORED, reason=None)
    reason = "too little text" if document.body else "no text in the page's body"
    return replace(page, title=title, state=State.THIN, reason=reason)


def _notice(page: Page, is_short: bool) -> Notice | None:
    is_named_after_domain = words_of(page.document.title) == [ANY_DOMAIN]
    if is_short and (is_named_after_domain or not page.document.title) and _links_to_searches(page.links):
        return Notice.PARKING
    return notices.notice_of(page.document, is_named_after_domain, lambda: _has_own_pages(page))


def _has_own_pages(page: Page) -> bool:
    """Whether it links to several pages, and not just to one with different queries or to other sites."""
    site = site_of(page.document.url)
    paths = {address.partition("?")[0] for address, _ in page.links if "//" not in address or site in address}
    return len(paths) >= _OWN_PAGES


def _links_to_searches(links: list[tuple[str, str]]) -> bool:
    """In any language, a parking page's links are keywords, each of which leads to a search for itself."""
    searches = sum(bool(text) and f"={text.lower()}" in unquote_plus(address).lower() for address, text in links)
    return searches >= max(_SEARCH_LINKS, len(links) * 2 / 3)


def _interstitial(document: Document, markup: bytes, is_short: bool) -> Interstitial | None:
    known, title = catalogue(), words_of(document.title)
    if len(document.body) > _LONGEST_UNTITLED and known.title_words.isdisjoint(title):
        return None
    titles = {" ".join(title), *(" ".join(words_of(part)) for part in _TITLE_SEPARATOR.split(document.title))}
    in_title = known.phrases(title)
    titled = [
        candidate
        for candidate in known.interstitials
        if candidate in in_title or not titles.isdisjoint(candidate.titles) or not titles.isdisjoint(candidate.stock)
    ]
    if len(document.body) > _LONGEST_UNTITLED and not titled and title != [ANY_DOMAIN]:
        return None
    in_body = known.phrases(words_of(document.body[: _OPENING if is_short or titled else _UNTITLED_OPENING]))
    source = markup.lower() if is_short else b""
    if not (is_short or in_body):
        return None
    for candidate in known.interstitials:
        phrases = in_body.get(candidate, {}).values()
        if phrases and _is_stock(titles & candidate.stock, title):
            return candidate
        is_marked = any(marker in source for marker in candidate.markup)
        # A filter's page is taken as news about the user's network, so a site that only talks of filters must not pass.
        if candidate.state is State.FILTERED and phrases and not (is_marked or notices.may_be_from_a_filter(document)):
            continue
        if is_short:
            found = len(phrases) + (candidate in titled) + is_marked
            if found and _own_words(document.body, candidate, phrases) < candidate.room * min(found, 2):
                return candidate
        elif phrases and _fills_the_page(
            document.body, candidate, candidate in titled or (candidate.adverts and title == [ANY_DOMAIN])
        ):
            return candidate
    return None


def _is_stock(parts: Collection[str], title: list[str]) -> bool:
    """Whether a stock part is the whole title, give or take a name or a version: an article about it says more."""
    words = [word for word in title if not word.isdigit() and word != ANY_DOMAIN]
    return any(len(words) - len(part.split()) <= _BESIDE_A_STOCK_TITLE for part in parts)


def _fills_the_page(body: str, candidate: Interstitial, titled: bool) -> bool:
    phrases = catalogue().phrases(words_of(body))[candidate].values()
    return (
        len(phrases) + 2 * titled >= _MATCHES_ON_A_FULL_PAGE
        and _own_words(body, candidate, phrases) < _ROOM_ON_A_FULL_PAGE
    )


def _own_words(body: str, candidate: Interstitial, phrases: Collection[str]) -> int:
    own = 0
    for words in map(words_of, _SENTENCE_END.split(body)):
        if not (candidate.adverts and len(words) <= _ADVERT_WORDS):
            line = f" {' '.join(words)} "
            terms = sum(word in candidate.vocabulary for word in words) + 2 * sum(phrase in line for phrase in phrases)
            own += max(0, len(words) - terms * _WORDS_PER_TERM)
    return own
