"""Tell a notice or a parking page by what it is made of.

Whatever its wording, a notice says that something is wrong, and says it in a small vocabulary. A page that has a
subject has many words from outside it. So the more cues a page has, the smaller the share of known words it needs.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto

from classifier.document import Document
from classifier.page import vocabulary as cue
from classifier.page.vocabulary import STATUS_CODE, Sentence, sentences_of

LONGEST = 3000  # characters
_GLANCE = 300
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s|(?<=[。！？])")
_NOT_ABOUT_THE_PAGE = re.compile(r"javascript|cookie|browser|navigateur|navegador|браузер|©|reproduc", re.IGNORECASE)
_STATUS_LINE = re.compile(
    rf"(?:(?:error|http)\W*)?(?:{STATUS_CODE.pattern})\b(?P<ends>\s*(?:[-–|:]|$))?", re.IGNORECASE
)
_LIST_SEPARATOR = re.compile(r"[,;|·•、，]")
_MENU_WORDS = 5  # a line with no more, and no cue, is a link or a button
_LISTED_ITEMS = 4
_KEYWORDS = 10  # words, in the lists of a parking page
_STRONG = cue.FAILURE | cue.BLOCK
_WEAK = cue.AUTHORITY | cue.FILTER | cue.OWN | cue.APOLOGY | cue.STATUS
# By the weight of a page's cues, the share of its words that must be known.
_SHARE_NEEDED = {2: 0.72, 3: 0.68, 4: 0.64, 5: 0.6, 6: 0.55}
_MORE_WITHOUT_FAILURE, _WORDS_WITHOUT_FAILURE = 0.1, 8  # hints alone need a higher share, of a whole sentence
_AUTHORITIES, _SHARE_OF_AN_ORDER, _SHARE_OF_A_TITLED_ORDER = 3, 0.4, 0.25
_NAMES = 1  # so many unknown words are put down to the site's name
_WORDS_PER_CUE = 25


class Notice(Enum):
    OWN = auto()
    THIRD_PARTY = auto()
    BOT_CHECK = auto()
    PARKING = auto()


def notice_of(document: Document, is_named_after_domain: bool, has_own_pages: Callable[[], bool]) -> Notice | None:
    """What kind of notice a short page is, if it is one."""
    if len(document.body) > 2 * _GLANCE and not is_named_after_domain and not _may_be_notice(document):
        return None
    title, *body = sentences_of([document.title, *filter(None, map(str.strip, _SENTENCE_END.split(document.body)))])
    everything, prose = [title, *body], [sentence for sentence in body if not _is_list(sentence)]
    if _share(prose) >= _SHARE_NEEDED[4]:
        # A site's menu is a list of keywords too, but it leads to pages.
        has_adverts = _has_keywords(body) and not _words_with(cue.OWN, prose) and not has_own_pages()
        if _is_parking(everything, is_named_after_domain, has_adverts):
            return Notice.PARKING
        if has_adverts and _reads_as_notice(prose, prose):
            return Notice.THIRD_PARTY
    if len(_words_with(cue.ROBOT, everything)) >= 2 and _share(body) >= _SHARE_NEEDED[3]:
        return Notice.BOT_CHECK
    # A question asserts nothing, and neither a plea for a better browser nor a ban on copying is a notice.
    said = [one for one in everything if not (one.text.endswith(("?", "？")) or _NOT_ABOUT_THE_PAGE.search(one.text))]
    headlines = {title.text, *document.headings.split("\n")[:2]}
    # Under a headline that is a notice, the site's menus and footer do not speak against it.
    is_headed = any(one.text in headlines and _reads_as_notice([one], [one]) for one in said)
    # A bare status code over a line or two needs no language.
    has_status = _length(prose) <= _WORDS_PER_CUE and any(one.text in headlines and _is_status(one) for one in said)
    if not (has_status or _reads_as_notice(said, prose if is_headed else body or [title]) or _is_official(title, said)):
        return None
    others, own = _words_with(cue.BLOCK | cue.AUTHORITY | cue.FILTER, said), _words_with(cue.OWN, said)
    return Notice.THIRD_PARTY if len(others) > len(own) else Notice.OWN


def _may_be_notice(document: Document) -> bool:
    """A glance, which spares most pages the rest: a notice shows in its headlines or in its longest line."""
    longest = max(document.body.split("\n"), key=len)[:_GLANCE]
    line, *headlines = sentences_of([longest, document.title, document.headings.partition("\n")[0]])
    if _words_with(_STRONG | cue.NEGATION | cue.STATUS | cue.DOMAIN, headlines):
        return True
    needed = _SHARE_OF_AN_ORDER if _words_with(_STRONG | cue.AUTHORITY, [line]) else min(_SHARE_NEEDED.values())
    return line.length > _MENU_WORDS and _share([line]) >= needed


def is_notice(text: str) -> bool:
    """Whether a line is a message such as "This page could not be found"."""
    sentences = sentences_of([text]) if len(text) <= LONGEST // 10 else []
    return _reads_as_notice(sentences, sentences)


def may_be_from_a_filter(document: Document) -> bool:
    """Whether a page that speaks of blocking has no other subject, and names no court or provider instead."""
    text = sentences_of([document.title, document.body])
    names_others = len(_words_with(cue.AUTHORITY, text)) > len(_words_with(cue.FILTER, text))
    return _share(text) >= _SHARE_NEEDED[3] and not names_others


def _reads_as_notice(said: Sequence[Sentence], text: Sequence[Sentence]) -> bool:
    strong = _words_with(_STRONG, said) | {word for sentence in said for word in _negated(sentence)}
    weak = _words_with(_WEAK, said) - strong
    weight = 2 * len(strong) + len(weak)
    if weight < min(_SHARE_NEEDED) or weight * _WORDS_PER_CUE < _length(text):
        return False
    needed = _SHARE_NEEDED[min(weight, max(_SHARE_NEEDED))]
    if not strong:
        is_addressed = _length(text) >= _WORDS_WITHOUT_FAILURE and bool(_words_with(cue.APOLOGY | cue.AUTHORITY, said))
        return is_addressed and _share(text) >= needed + _MORE_WITHOUT_FAILURE
    return _share(text) >= needed


def _is_status(headline: Sentence) -> bool:
    found = _STATUS_LINE.match(headline.text)
    return bool(found and (found["ends"] is not None or not headline.unknown))


def _is_official(title: Sentence, said: Sequence[Sentence]) -> bool:
    """An order to block names its offices, laws and addresses, so fewer of its words are known."""
    authorities = len(_words_with(cue.AUTHORITY, said))
    is_titled = bool(_words_with(cue.BLOCK, [title]))
    if not _words_with(_STRONG, said) or authorities < max(_AUTHORITIES, _length(said) / (2 * _WORDS_PER_CUE)):
        return False
    return _share(said) >= (
        _SHARE_OF_A_TITLED_ORDER if is_titled and authorities > _AUTHORITIES else _SHARE_OF_AN_ORDER
    )


def _has_keywords(body: list[Sentence]) -> bool:
    keywords = _length(one for one in body if one.length > 1 and one.unknown and _is_list(one))
    return keywords >= max(_KEYWORDS, _length(body) / 4)


def _is_parking(text: list[Sentence], is_named_after_domain: bool, has_adverts: bool) -> bool:
    """For a page whose prose has no subject: whether it offers its own name, or is there for its adverts."""
    if _together(cue.DOMAIN, cue.SALE, text) and (is_named_after_domain or _share(text[1:]) >= _SHARE_NEEDED[2]):
        return True
    if _words_with(cue.ADVERTS, text) and (is_named_after_domain or _words_with(cue.DOMAIN, text)):
        return any(map(_is_list, text[1:]))
    return has_adverts and (is_named_after_domain or _together(cue.DOMAIN | cue.SITE, cue.LAPSE, text))


def _together(one: int, other: int, sentences: Iterable[Sentence]) -> bool:
    return any(_words_with(one, [sentence]) and _words_with(other, [sentence]) for sentence in sentences)


def _is_list(sentence: Sentence) -> bool:
    items = len(_LIST_SEPARATOR.findall(sentence.text)) + 1
    if items >= _LISTED_ITEMS and sentence.length <= 3 * items + _MENU_WORDS:
        return True
    return sentence.length <= _MENU_WORDS and not _words_with(_STRONG | cue.STATUS, [sentence])


def _negated(sentence: Sentence) -> set[str]:
    return _words_with(cue.NEGATED, [sentence]) if _words_with(cue.NEGATION, [sentence]) else set()


def _words_with(wanted: int, sentences: Iterable[Sentence]) -> set[str]:
    return {word for sentence in sentences for word, found in sentence.cues.items() if found & wanted}


def _length(sentences: Iterable[Sentence]) -> int:
    return sum(sentence.length for sentence in sentences)


def _share(sentences: Sequence[Sentence]) -> float:
    known, unknown = sum(one.known for one in sentences), max(0, sum(one.unknown for one in sentences) - _NAMES)
    return known / (known + unknown) if unknown else 1
