"""What one visit shows by itself."""

import time
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import urlsplit

from classifier.model.card import Card
from classifier.state import State
from crawler.store.layout import unpack_scores
from crawler.store.reader import Brief, Scored
from crawler.store.records import Visit

AGAINST = 0.1  # a verdict is not confidently against a label that still scores this much
DAY = 86_400
JUDGED, UNSURE = "judged", "unsure"
NO_SITE = (State.NXDOMAIN, State.PARKED, State.INVALID, State.EXCLUDED, State.REFUSED_ADDRESS)  # to suspect

_LITTLE_TEXT: dict[str, str] = {
    State.GATED: "the page at its entrance",
    State.HTTP_ERROR: "the page with which it turned us away",
    State.UNAVAILABLE: "its own notice",
}


class Cause(Enum):
    MODEL = auto()
    SELF_LABEL = auto()
    BLOCKED = auto()
    # Of these, the earlier tells more about why a site is on no list.
    PROTECTED = auto()
    ALLOWED = auto()
    SUSPECT = auto()
    CLEARED = auto()
    EXPIRED = auto()
    UNJUDGED = auto()
    OTHER_TOPIC = auto()


class Standing(NamedTuple):
    listed: bool
    cause: Cause
    reason: str  # a clause that can follow "because"
    visit: Visit | None = None  # the one that decided
    score: float = 0  # for the label, where it fell short
    changed: Visit | None = None  # a later visit at which a listed site seemed to be something else


def labels_of(visit: Visit | Scored | Brief, card: Card, threshold: float | None = None) -> list[str]:
    """Best first."""
    if not (visit.readable and visit.scores) or visit.state == State.FILTERED:
        return []
    labels = card.labels_of(unpack_scores(visit.scores), visit.state, visit.words or 0, threshold, visit.name_label)
    if visit.lone_page:  # a casino's page or a forum's spam: only the name can tell
        return [label for label in labels if label not in card.listable or label.casefold() == visit.name_label]
    return labels


def outcome(visit: Visit | Scored | Brief, card: Card, threshold: float | None = None) -> str:
    """`JUDGED`, `UNSURE`, or the state that left the visit with no verdict."""
    if labels_of(visit, card, threshold):
        return JUDGED
    if visit.state != State.SCORED or not visit.scores:
        return visit.state
    return JUDGED if card.multi_label and max(unpack_scores(visit.scores)) < AGAINST else UNSURE


def score_of(visit: Visit, label: str, card: Card) -> float:
    return unpack_scores(visit.scores)[card.labels.index(label)] if visit.scores and label in card.labels else 0.0


def finding(visit: Visit, label: str, threshold: float | None, card: Card) -> Standing | None:
    """Whether the visit shows that the site has the label, or that it is about something else, or neither."""
    if visit.self_label == label.casefold():
        return Standing(True, Cause.SELF_LABEL, f"it labelled itself {label} {occasion(visit)}", visit)
    score = score_of(visit, label, card)
    if label in labels_of(visit, card, threshold):
        return Standing(
            True, Cause.MODEL, _scored(visit, label, score) + _why_enough(visit, label, threshold, card), visit
        )
    if visit.state != State.SCORED or not visit.scores or score >= AGAINST:
        return None
    # The model's own thresholds decide what counts against, so that a lower --threshold unblocks nothing.
    if others := [other for other in labels_of(visit, card) if other != label]:
        best = percent(score_of(visit, others[0], card))
        reason = f"it scored {best} for {others[0]} and {percent(score)} for {label}"
    elif card.multi_label:
        reason = f"it scored only {percent(score)} for {label}"
    else:
        return None
    return Standing(False, Cause.OTHER_TOPIC, f"{reason} {occasion(visit)}", visit)


def shortfall(visit: Visit, label: str, threshold: float | None, card: Card) -> Standing | None:
    """Why a visit that scored the label did not give it."""
    if not (visit.readable and label in card.labels):
        return None
    score = score_of(visit, label, card)
    if visit.lone_page and score >= card.threshold(label, threshold):
        reason = f"only one inner page of it was archived, which scored {percent(score)} for {label}"
        return Standing(False, Cause.UNJUDGED, f"{reason} on {day(visit.time)} but may be anybody's post", visit, score)
    if visit.state != State.SCORED and not (visit.words and label in card.listable and visit.state != State.FILTERED):
        if score < card.threshold(label, threshold):
            return None
        reason = f"the page that scored {percent(score)} for {label} {occasion(visit)} was not a page to judge it by"
        return Standing(False, Cause.UNJUDGED, reason, visit)
    bar = card.needed(label, visit.state, visit.words or 0, threshold, visit.name_label)
    needed = "needed" if visit.state == State.SCORED else "that so few words need"
    gap = f"short of the {100 * bar:.3g}% {needed}" if score < bar else "and more for another label"
    return Standing(False, Cause.UNJUDGED, f"{_scored(visit, label, score)}, {gap}", visit, score)


def _scored(visit: Visit, label: str, score: float) -> str:
    subject = "it" if visit.state == State.SCORED else _LITTLE_TEXT.get(visit.state, "the little text that it has")
    return f"{subject} scored {percent(score)} for {label} {occasion(visit)}"


def _why_enough(visit: Visit, label: str, threshold: float | None, card: Card) -> str:
    if visit.lone_page and label in card.listable:
        return ", by one inner page, and its name points the same way"
    if score_of(visit, label, card) < card.needed(label, visit.state, visit.words or 0, threshold, None):
        return ", and its name points the same way"
    return "" if visit.state == State.SCORED else ", which is plain enough even in so few words"


def occasion(visit: Visit) -> str:
    redirect = f", after a redirect to {landed_on(visit)}" if visit.offsite and visit.redirects else ""
    return f"{'in an archive of' if visit.archived else 'on'} {day(visit.time)}{redirect}"


def landed_on(visit: Visit) -> str:
    return urlsplit(visit.url or "").hostname or ""


def day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def percent(score: float) -> str:
    """Rounded down, and never the certainty that no model has."""
    return f"{min(int(score * 1000 + 1e-6), 999) / 10:g}%"
