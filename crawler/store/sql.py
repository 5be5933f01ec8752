"""The pieces of SQL that several queries share. `t` is a target, `v` a visit and `d` its verdict."""

import json
from collections.abc import Iterable

from classifier.state import UNREADABLE
from crawler.store.layout import Kind

IS_SITE = f"t.kind = {Kind.SITE}"
# With no block page in the run, which is usual, the first test spares each row the second.
IS_BLOCK_PAGE = """(EXISTS (SELECT 1 FROM block_pages)
    AND EXISTS (SELECT 1 FROM block_pages b WHERE b.digest = v.digest AND b.ip = v.ip))"""
IS_TRANSIENT = f"(v.transient OR {IS_BLOCK_PAGE})"
STATE = f"iif({IS_BLOCK_PAGE}, 'filtered', v.state)"
_IS_UNREADABLE = "v.state = 'scored' AND NOT d.readable"
SHOWN_STATE = f"iif({_IS_UNREADABLE} AND NOT {IS_BLOCK_PAGE}, 'unsupported_language', {STATE})"
SHOWN_REASON = f"""CASE WHEN {IS_BLOCK_PAGE}
        THEN 'many sites give this same page from ' || v.ip || ', as they do behind a filter'
    WHEN {_IS_UNREADABLE} THEN '{UNREADABLE.replace("'", "''")}' ELSE v.reason END"""
VERDICT = "LEFT JOIN verdicts d ON d.text = v.text AND d.model = :model"
LATEST = "targets t NOT INDEXED CROSS JOIN visits v ON v.id = t.visit"
SET_META = "INSERT OR REPLACE INTO meta VALUES (?, ?)"


def without_www(column: str) -> str:
    return f"iif({column} GLOB 'www.*.*', substr({column}, 5), {column})"


def among(parameter: str) -> str:
    """A test for being in a list, which is passed as `as_list` makes it."""
    return f"IN (SELECT value FROM json_each({parameter}))"


def as_list(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def meta_row(key: str, value: object) -> tuple[str, str]:
    return key, json.dumps(value, separators=(",", ":"))
