"""Whether a site is listed, and why.

What always holds:
- A protected name is never listed. Otherwise a person's decision is final.
- A visit that names the label lists the site. Only a confident verdict against the label, or the death of its
  name, takes it off again. Every other visit leaves it as it stood.
"""

import time
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from classifier.model.card import Card
from classifier.state import State
from crawler.standing.names import protection
from crawler.standing.overrides import Override
from crawler.store.layout import unpack_scores

CLEAR = 0.1  # a verdict is not confidently against a label that still scores this much
DEAD_CRAWLS = 3
DEAD_DAYS = 7
DAY = 86_400


class Visit(NamedTuple):
    target: int
    site: str
    crawl: int
    time: float
    state: str
    self_label: str | None
    scores: bytes | None
    offsite_url: str | None
    provisional: bool = False  # its crawl has not ended, and may yet find that it was a filter's block page


class Cause(Enum):
    MODEL = auto()
    SELF_LABEL = auto()
    BLOCKED = auto()
    ALLOWED = auto()
    PROTECTED = auto()
    CLEARED = auto()
    EXPIRED = auto()
    UNJUDGED = auto()


class Standing(NamedTuple):
    listed: bool
    cause: Cause
    reason: str  # a clause that can follow "because"
    visit: Visit | None = None  # the one that decided
    score: float = 0  # for the label, where it fell short


class Resolver(Protocol):
    """What the rest of a run shows about the resolver that a crawl used."""

    def lost_the_list(self, crawl: int) -> bool:
        """Whether the listed names stopped resolving together in this crawl."""

    def serves_the_list(self, crawl: int) -> bool:
        """Whether this crawl reached a site that had long been listed."""


_NEVER_JUDGED = Standing(False, Cause.UNJUDGED, "no check has given a confident verdict on it")


def standing(
    name: str,
    history: Sequence[Visit],
    override: Override | None,
    label: str,
    threshold: float | None,
    card: Card,
    resolver: Resolver,
) -> Standing:
    """A site's standing on the list of one label. `history` has the visits to both its spellings, oldest first."""
    if override and override.allows:
        return Standing(False, Cause.ALLOWED, f"it is allowed by {override.place}")
    if override:
        found = Standing(True, Cause.BLOCKED, f"it is blocked by {override.place}")
    else:
        found = _by_history(history, label, threshold, card, resolver)
    if found.listed and (what := protection(name)):
        return Standing(False, Cause.PROTECTED, f"it is {what}, although {found.reason}", found.visit)
    return found


def finding(visit: Visit, label: str, threshold: float | None, card: Card) -> Standing | None:
    """What one visit shows by itself, if anything."""
    if visit.self_label == label:
        return Standing(True, Cause.SELF_LABEL, f"it labelled itself {label} {_occasion(visit)}", visit)
    if visit.state != State.SCORED or not visit.scores:
        return None
    scores = unpack_scores(visit.scores)
    score = scores[card.labels.index(label)] if label in card.labels else 0.0
    if label in card.decide(scores, threshold):
        return Standing(True, Cause.MODEL, f"it scored {percent(score)} for {label} {_occasion(visit)}", visit)
    if score >= CLEAR:
        return None
    # The model's own thresholds decide what counts against, so that a lower --threshold unblocks nothing.
    if others := [other for other in card.decide(scores) if other != label]:
        reason = f"it scored {percent(max(scores))} for {others[0]} and {percent(score)} for {label}"
    elif card.multi_label:
        reason = f"it scored only {percent(score)} for {label}"
    else:
        return None
    return Standing(False, Cause.CLEARED, f"{reason} {_occasion(visit)}", visit)


def _by_history(
    history: Sequence[Visit], label: str, threshold: float | None, card: Card, resolver: Resolver
) -> Standing:
    current = _NEVER_JUDGED
    answering: set[int] = set()
    dead: list[Visit] = []  # the visits since both spellings stopped resolving
    for visit in history:
        if visit.state == State.NXDOMAIN:
            answering.discard(visit.target)
            if current.listed and not answering:
                dead.append(visit)
                current = _expiry(dead, resolver) or current
            continue
        answering.add(visit.target)
        dead.clear()
        found = finding(visit, label, threshold, card)
        if found and not _outvoted(visit, current) and (found.listed or not (current.listed and visit.provisional)):
            current = found
    return _doubt(history, label, threshold, card) if current is _NEVER_JUDGED else current


def _doubt(history: Sequence[Visit], label: str, threshold: float | None, card: Card) -> Standing:
    """The standing of a site that no visit decided."""
    for visit in reversed(history):
        if visit.state == State.SCORED and visit.scores and label in card.labels:
            score, bar = unpack_scores(visit.scores)[card.labels.index(label)], card.threshold(label, threshold)
            shortfall = f"short of the {100 * bar:.4g}% needed" if score < bar else "and more for another label"
            reason = f"it scored {percent(score)} for {label} {_occasion(visit)}, {shortfall}"
            return Standing(False, Cause.UNJUDGED, reason, visit, score)
    return _NEVER_JUDGED


def _outvoted(visit: Visit, current: Standing) -> bool:
    """Where `www.` and the bare name disagree in one crawl, the one that lists the site counts."""
    other = current.visit
    return current.listed and other is not None and other.crawl == visit.crawl and other.target != visit.target


def _expiry(dead: Sequence[Visit], resolver: Resolver) -> Standing | None:
    first, last = dead[0], dead[-1]
    if last.time - first.time < DEAD_DAYS * DAY or resolver.lost_the_list(first.crawl):
        return None
    if not resolver.serves_the_list(last.crawl) or (crawls := len({visit.crawl for visit in dead})) < DEAD_CRAWLS:
        return None
    reason = f"its name did not exist in {crawls} checks from {day(first.time)} to {day(last.time)}"
    return Standing(False, Cause.EXPIRED, reason, last)


def _occasion(visit: Visit) -> str:
    redirect = f", after a redirect to {urlsplit(visit.offsite_url).hostname}" if visit.offsite_url else ""
    return f"on {day(visit.time)}{redirect}"


def day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def percent(score: float) -> str:
    """Rounded down, and never the certainty that no model has."""
    return f"{min(int(score * 1000 + 1e-6), 999) / 10:g}%"
