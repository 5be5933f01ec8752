"""What points to a label, short of the site's own words. It lists nothing unless a policy asks for suspects."""

from collections.abc import Callable
from functools import cache

import seeds
from classifier.domains import bare
from classifier.state import State
from crawler.standing.evidence import NO_SITE, Cause, Standing, landed_on, score_of
from crawler.standing.names import lineage
from crawler.store.layout import unpack_scores
from crawler.store.reader import Reader
from crawler.store.records import Visit

MIRRORS_LISTED = 1 / 3  # a stock page, such as a framework's shell, is shared with far more sites than that


def suspicion(
    visit: Visit, found: Standing, label: str, store: Reader, is_listed: Callable[[str], bool]
) -> Standing | None:
    """Why a site that is not listed may belong on the list. `visit` is its latest, and `found` its standing."""
    if visit.state in NO_SITE:
        return None
    if visit.associated and visit.offsite and is_listed(host := landed_on(visit)):
        reason: str | None = f"it redirects to {host}, which is listed as {label}"
    elif found.cause is not Cause.UNJUDGED:
        return None
    else:
        reason = _by_itself(visit, found, label, store) or _by_association(visit, label, store, is_listed)
    return Standing(False, Cause.SUSPECT, reason, visit, found.score) if reason else None


def _by_itself(visit: Visit, found: Standing, label: str, store: Reader) -> str | None:
    card, is_named = store.card, visit.name_label == label.casefold()
    is_likely = found.visit is visit and found.score and score_of(visit, label, card) >= card.threshold(label)
    if visit.lone_page and is_likely:
        return found.reason
    if visit.state == State.SCORED:
        is_doubtful = visit.scores and label in card.doubts(unpack_scores(visit.scores))
        return f"its name points to {label}, and {found.reason}" if is_named and is_doubtful else None
    if is_named:
        return f"its name points to {label}, and it gave no page to judge"
    return found.reason if is_likely else None


def _by_association(visit: Visit, label: str, store: Reader, is_listed: Callable[[str], bool]) -> str | None:
    if not visit.associated:
        return None
    mirrors = store.mirrors_of(visit) if visit.digest is not None else []
    if (listed := list(filter(is_listed, mirrors))) and len(listed) >= MIRRORS_LISTED * len(mirrors):
        return f"it shows the same page as {listed[0]}, which is listed as {label}"
    host = bare(visit.host)
    if _common_links().isdisjoint(lineage(host)) and (source := next(filter(is_listed, store.linking_to(host)), None)):
        return f"it gave no page to judge, and {source}, which is listed as {label}, links to it"
    return None


@cache
def _common_links() -> frozenset[str]:
    lines = (seeds.FOLDER / "common-links.txt").read_text("utf-8").splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())
