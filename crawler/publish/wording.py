"""A visit in words, for `why` and `review`."""

from collections.abc import Iterator

from classifier.model.card import Card
from classifier.state import State
from crawler.rows import Row
from crawler.standing.evidence import percent
from crawler.store.publications import Policy

_OUTCOMES = {
    State.THIN: "its page had too little text to judge",
    State.UNSUPPORTED_LANGUAGE: "its page was in a language that the model cannot read",
    State.PARKED: "it showed only a for-sale or default page",
    State.CHALLENGE: "it showed only a check for robots",
    State.GATED: "it showed only an age, login or consent wall",
    State.UNAVAILABLE: "it showed only a notice in the site's place",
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


def outcome_in_words(row: Row) -> str:
    if row.state is not State.SCORED:
        return _OUTCOMES[row.state]
    return f"its text read as {row.label}" if row.label else "the model was unsure of its text"


def verdict_in_short(row: Row) -> str:
    own = f"; calls itself {row.self_label}" if row.self_label else ""
    if row.state is not State.SCORED or not row.scores:
        return f"{row.state}{f' ({row.reason})' if row.reason else ''}{own}"
    best = max(row.scores, key=row.scores.__getitem__)
    return f"scored: {'' if row.label else 'unsure, nearest '}{best} {percent(row.scores[best])}{own}"


def facts(row: Row, card: Card, policy: Policy) -> Iterator[str]:
    """A visit's fields, one to a line."""
    best = sorted(row.scores, key=lambda label: -row.scores[label])[:3]
    shown = dict.fromkeys([*best, *(label for label in policy.labels if label in row.scores)])
    scores = (
        f"{label} {percent(row.scores[label])}"
        + (f" (needs {percent(card.threshold(label, policy.threshold))})" if label in policy.labels else "")
        for label in shown
    )
    hops = " -> ".join([*row.redirects, row.url or ""]) + " (another site)" * row.offsite_redirect
    fields = {
        "Site": row.site,
        "Checked": f"{row.fetched_at} by model {row.model}",
        "Redirects" if row.redirects else "URL": hops,
        "Title": (row.title or "")[:200],
        "State": verdict_in_short(row),
        "Scores": ", ".join(scores),
        "Words": ", ".join(row.evidence),
        "Found on": row.found_on,
    }
    return (f"{name:<10} {value}" for name, value in fields.items() if value)
