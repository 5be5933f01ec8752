"""Tell a notice or a parking page by what it is made of.

Whatever its wording, a notice says that something is wrong, and says it in a small vocabulary. A page that has a
subject has many words from outside it. So the more cues a page has, the smaller the share of known words it needs.
"""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto

from classifier.document import Document
from classifier.page import vocabulary as cue
from classifier.page.vocabulary import STATUS_CODE, Sentence, sentences_of

LONGEST = 3000  # characters
_GLANCE = 300
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s|(?<=[。！？])")
_ABOUT_THE_BROWSER = re.compile(r"javascript|cookie|(?:browser|navigateur|navegador|браузер)", re.IGNORECASE)
_STATUS_LINE = re.compile(
    rf"(?:(?:error|http)\W*)?(?:{STATUS_CODE.pattern})\b(?P<ends>\s*(?:[-–|:]|$))?", re.IGNORECASE
)
_LIST_SEPARATOR = re.compile(r"[,;|·•、，]")
_MENU_WORDS = 5  # a line with no more, and no cue, is a link or a button
_LISTED_ITEMS = 4
_STRONG = cue.FAILURE | cue.BLOCK
_WEAK = cue.AUTHORITY | cue.FILTER | cue.OWN | cue.APOLOGY | cue.STATUS
# By the weight of a page's cues, the share of its words that must be known.
_SHARE_NEEDED = {2: 0.75, 3: 0.7, 4: 0.65, 5: 0.6, 6: 0.55}
_SHARE_WITHOUT_FAILURE = 0.8
_AUTHORITIES, _SHARE_OF_AN_ORDER, _SHARE_OF_A_TITLED_ORDER = 3, 0.4, 0.25
_NAMES = 1  # so many unknown words are put down to the site's name
_WORDS_PER_CUE = 25


class Notice(Enum):
    OWN = auto()
    THIRD_PARTY = auto()
    BOT_CHECK = auto()
    PARKING = auto()


def notice_of(document: Document, is_named_after_domain: bool = False) -> Notice | None:
    """What kind of notice a short page is, if it is one."""
    if len(document.body) > 2 * _GLANCE and not is_named_after_domain and not _may_be_notice(document):
        return None
    title, *body = sentences_of([document.title, *filter(None, map(str.strip, _SENTENCE_END.split(document.body)))])
    everything, prose = [title, *body], [sentence for sentence in body if not _is_list(sentence)]
    if _is_parking(title, prose, body, is_named_after_domain):
        return Notice.PARKING
    if len(_words_with(cue.ROBOT, everything)) >= 2 and _share(body) >= _SHARE_NEEDED[3]:
        return Notice.BOT_CHECK
    # A question asserts nothing, and a script shell's plea for a better browser is no notice of the site's.
    said = [one for one in everything if not (one.text.endswith(("?", "？")) or _ABOUT_THE_BROWSER.search(one.text))]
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
    if not strong:
        return weight > min(_SHARE_NEEDED) and _share(text) >= _SHARE_WITHOUT_FAILURE
    return _share(text) >= _SHARE_NEEDED[min(weight, max(_SHARE_NEEDED))]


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


def _is_parking(title: Sentence, prose: list[Sentence], body: list[Sentence], is_named_after_domain: bool) -> bool:
    """It speaks only of its own name, or of nothing, and the rest is a list of keywords."""
    everything = [title, *body]
    is_offered = any(_words_with(cue.DOMAIN, [one]) and _words_with(cue.SALE, [one]) for one in everything)
    speaks_of_name = is_named_after_domain or bool(_words_with(cue.DOMAIN, everything))
    has_adverts = bool(_words_with(cue.ADVERTS, body)) and len(prose) < len(body)
    if not (is_offered or (has_adverts and speaks_of_name)):
        return False
    is_plain = has_adverts or is_named_after_domain or _share(body) >= _SHARE_NEEDED[3]
    return is_plain and _share(prose) >= _SHARE_NEEDED[4]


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
