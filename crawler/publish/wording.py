"""Visits and standings in words, for `why` and `review`."""

from collections.abc import Iterator

from classifier.model.card import Card
from classifier.state import State
from crawler.rows import Row
from crawler.standing.evidence import DAY, Cause, day, labels_of, landed_on, percent
from crawler.standing.names import parents
from crawler.standing.rules import CLEAR_DAYS, NEVER_JUDGED, can_clear
from crawler.standing.run import Run
from crawler.standing.standings import SiteStanding
from crawler.store.publications import Policy
from crawler.store.records import Visit

_OUTCOMES = {
    State.THIN: "its page had too little text to judge",
    State.UNSUPPORTED_LANGUAGE: "its page was in a language that the model cannot read",
    State.PARKED: "it showed only a for-sale or default page",
    State.CHALLENGE: "it showed only a check for robots",
    State.GATED: "it showed only an age, login or consent wall",
    State.UNAVAILABLE: "it showed only a notice in the site's place, such as an error or maintenance page",
    State.NOT_HTML: "it did not serve a web page",
    State.TOO_COMPLEX: "its page was too complex to read",
    State.ROBOTS_DENIED: "it asked crawlers to keep out",
    State.HTTP_ERROR: "it answered with an error",
    State.UNREACHABLE: "it could not be reached",
    State.NXDOMAIN: "its name did not resolve",
    State.REFUSED_ADDRESS: "it led to a private address",
    State.FILTERED: "the network's own filter answered in its place",
    State.EXCLUDED: "it was excluded from crawling",
    State.INVALID: "it was not a valid address",
}


_CLEARING = (
    f"A site leaves the list only when it shows a full page of its own about something else, on two checks at least "
    f"{CLEAR_DAYS} days apart."
)


def reason_of(found: SiteStanding, policy: Policy) -> str:
    """A site with no verdict on a list's labels may well have one on another label."""
    return f"no check has found it to be {policy}" if found.standing is NEVER_JUDGED else found.standing.reason


def how_judged(run: Run, found: SiteStanding, policy: Policy) -> Iterator[str]:
    """What a standing rests on, and what has been seen since, in sentences."""
    answer = found.standing
    if not found.history:
        yield "Its own pages have not been checked."
        return
    if answer.visit and answer.cause is Cause.MODEL:
        words = ", ".join(run.row(answer.visit).evidence[:5])
        yield f"That is an automatic reading of its text{f', led by: {words}' if words else ''}."
        if answer.visit.offsite:
            yield f"It is judged by the page that it leads to, on {landed_on(answer.visit)}."
    if answer.cause is Cause.SUSPECT:
        effect = "this list takes suspects too" if answer.listed else "it blocks nothing until a person decides"
        yield f"That is only a suspicion, and {effect}."
    elif answer.listed and answer.visit and answer.visit.archived:
        yield "That rests on an archived copy, and gives way to the first newer page that shows otherwise."
    yield from _since(run, found, policy)
    if answer.cause in (Cause.UNJUDGED, Cause.SUSPECT) and not answer.listed and policy.labels:
        yield "This does not show that the site is harmless."


def _since(run: Run, found: SiteStanding, policy: Policy) -> Iterator[str]:
    answer, last = found.standing, found.history[-1]
    row = run.row(last, policy.threshold)
    if answer.changed:
        yield f"Since then, {seeming_change(answer.changed, run.card)}."
        if can_clear(answer.changed):
            due = day(answer.changed.time + CLEAR_DAYS * DAY)
            yield f"That is the first of the two checks that clear a site: a second, from {due} on, takes it off."
        else:
            yield _CLEARING
    is_told = last in (answer.visit, answer.changed) and answer.cause not in (Cause.SUSPECT, Cause.UNJUDGED)
    if not is_told and (last != answer.visit or last.state != State.SCORED):
        check = "In its newest archived copy, of" if last.archived else "At the last check, on"
        yield f"{check} {day(last.time)}, {outcome_in_words(row, last)}."
        if answer.cause in (Cause.MODEL, Cause.SELF_LABEL) and not answer.changed:
            yield f"That changes nothing. {_CLEARING}"


def seeming_change(visit: Visit, card: Card) -> str:
    topic = next(iter(labels_of(visit, card)), "something else")
    if visit.offsite:
        return f"on {day(visit.time)} it redirected to {landed_on(visit)}, which reads as {topic}"
    return f"on {day(visit.time)} it showed a {'full' if can_clear(visit) else 'short'} page that reads as {topic}"


def how_found(found: SiteStanding) -> Iterator[str]:
    """Why a site that no input had was checked at all."""
    for visit in found.history[-1:]:
        if visit.origin and visit.host in parents(visit.origin):
            yield f"It was checked because its subdomain {visit.origin} was in a log."
        elif visit.origin:
            way = "links" if "://" in visit.origin else "was in a log and redirects"
            yield f"It was checked because {visit.origin} {way} to it."


def outcome_in_words(row: Row, visit: Visit) -> str:
    redirect = f"it redirected to {landed_on(visit)}, where " if visit.offsite and landed_on(visit) else ""
    if row.state is State.SCORED:
        return redirect + (f"its text read as {row.label}" if row.label else "the model was unsure of its text")
    if row.label:
        return f"{redirect}it gave only a few words, which read as {row.label}"
    return redirect + _OUTCOMES[row.state]


def verdict_in_short(row: Row) -> str:
    own = f"; calls itself {row.self_label}" if row.self_label else ""
    if row.state is not State.SCORED or not row.scores:
        label = f": {row.label} {percent(row.scores[row.label])}" if row.label else ""
        return f"{row.state}{f' ({row.reason})' if row.reason else ''}{label}{own}"
    best = max(row.scores, key=row.scores.__getitem__)
    return f"scored: {'' if row.label else 'unsure, nearest '}{best} {percent(row.scores[best])}{own}"


def visit_fields(run: Run, visit: Visit, policy: Policy) -> Iterator[str]:
    """One to a line. Scores are left out where they cannot count: for a page in another language, or a filter's."""
    row, card = run.row(visit, policy.threshold), run.card
    counts = visit.readable and visit.state != State.FILTERED
    best = sorted(row.scores, key=lambda label: -row.scores[label])[:3]
    shown = dict.fromkeys([*best, *(label for label in policy.labels if label in row.scores)])

    def needs(label: str) -> str:
        if label not in policy.labels:
            return ""
        if visit.state != State.SCORED and not (visit.words and label in card.listable):
            return " (does not count)"
        bar = card.needed(label, visit.state, visit.words or 0, policy.threshold, visit.name_label)
        return f" (needs {100 * bar:.3g}%)"

    scores = (f"{label} {percent(row.scores[label])}{needs(label)}" for label in shown if counts)
    hops = " -> ".join([*row.redirects, row.url or ""]) + " (another site)" * row.offsite_redirect
    fields = {
        "Site": row.site,
        "Checked": f"{row.fetched_at} by model {row.model}",
        "Redirects" if row.redirects else "URL": hops,
        "Title": (row.title or "")[:200],
        "State": verdict_in_short(row),
        "Scores": ", ".join(scores),
        "Words": ", ".join(row.evidence) if counts else "",
        "Found on": row.found_on,
    }
    return (f"{name:<10} {value}" for name, value in fields.items() if value)
