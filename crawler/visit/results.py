"""What a visit comes back with. The coordinator reads it, and so this imports nothing that fetches or parses."""

import time
from typing import Self

from msgspec import Struct

from classifier.state import State
from crawler.sites import Entry
from crawler.store.corpus import Extract
from crawler.store.records import VisitRecord, VisitRow


class Findings(Struct, array_like=True, gc=False):
    """A visit's record, and what it discovered."""

    record: VisitRecord
    moved_to: str | None = None  # the other site's host that it redirects to
    leads: dict[str, float] = {}  # sites to follow, with their promise
    listings: list[Entry] = []
    subcategories: dict[str, str] = {}  # by URL
    extract: Extract | None = None  # in a harvest

    @classmethod
    def of_failure(cls, state: State, reason: str, transient: bool = False) -> Self:
        return cls(VisitRecord(VisitRow(time.time(), state, reason, transient)))
