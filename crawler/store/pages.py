"""Each page of a run, with its own verdict."""

from collections.abc import Iterator
from typing import NamedTuple

from crawler.store.reader import Reader
from crawler.store.sql import IS_SITE, SHOWN_REASON, SHOWN_STATE, VERDICT

_OWN = "v.url, v.time, v.http_status, v.title, v.language, v.self_label, v.words, v.text"
_SHOWN = f"t.site, {SHOWN_STATE}, {SHOWN_REASON}, {_OWN}, d.readable, d.scores, d.evidence"
# An error's text is a page only where the site speaks in it, as it may when it turns a country away.
_IS_PAGE = f"{IS_SITE} AND v.text IS NOT NULL AND (v.state != 'http_error' OR v.words)"
_PAGES = f"""SELECT t.id AS target, v.id AS place, {_SHOWN}, v.visit IS NULL
        FROM targets t NOT INDEXED CROSS JOIN (SELECT *, NULL AS digest FROM pages) v ON v.target = t.id {VERDICT}
        WHERE {_IS_PAGE} AND (v.visit IS NULL OR v.visit = t.visit)
    UNION ALL SELECT t.id, 0, {_SHOWN}, 0
        FROM targets t NOT INDEXED CROSS JOIN visits v ON v.id = t.visit {VERDICT}
        WHERE {_IS_PAGE} AND NOT v.archived AND NOT EXISTS (SELECT 1 FROM pages WHERE target = t.id AND visit = v.id)
    ORDER BY 1, 2"""


class StoredPage(NamedTuple):
    site: str
    state: str
    reason: str | None
    url: str | None
    time: float
    http_status: int | None
    title: str | None
    language: str | None
    self_label: str | None
    words: int | None
    text: int
    readable: bool | None
    scores: bytes | None
    evidence: str | None
    archived: bool


def stored_pages(store: Reader) -> Iterator[StoredPage]:
    """Site by site: the pages of its latest visit, and every page that an archive gave."""
    return (StoredPage._make(row[2:]) for row in store._query(_PAGES))
