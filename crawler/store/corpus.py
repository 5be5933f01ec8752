"""Which harvested sites are in the corpus. No model has a say in it."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any

from msgspec import Struct

from classifier.corpus.duplicates import later_copies
from classifier.corpus.given import DROPPED
from crawler.store.layout import Offsite
from crawler.store.sql import IS_SITE, LATEST, STATE, among, as_list

_GIVEN = """SELECT target, label FROM listings WHERE target NOT IN (SELECT target FROM corrections)
    UNION ALL SELECT target, label FROM corrections"""
DROPPED_SITES = f"(SELECT target FROM ({_GIVEN}) WHERE label = '{DROPPED}')"
# Each site's labels as they now stand. A label is empty where a category maps to none.
LABELS = f"(SELECT target, label FROM ({_GIVEN}) WHERE target NOT IN {DROPPED_SITES})"
_OWN_FAULT = f"""CASE
    WHEN t.id IN {DROPPED_SITES} THEN 'dropped'
    WHEN {STATE} != 'scored' THEN {STATE}
    WHEN v.offsite = {Offsite.UNRELATED} THEN 'offsite_redirect'
    WHEN NOT EXISTS (SELECT 1 FROM listings WHERE target = t.id AND label != '')
        AND t.id NOT IN (SELECT target FROM corrections) THEN 'unlabelled' END"""
CANDIDATES = f"""SELECT t.id, v.digest, e.sketch FROM {LATEST} LEFT JOIN extracts e ON e.text = v.text
    WHERE {IS_SITE} AND {_OWN_FAULT} IS NULL ORDER BY t.priority, t.id"""
# `:duplicates` is what `duplicates_among` makes of the `CANDIDATES`.
JUDGED = f"""judged AS (
    SELECT t.id, t.priority, iif(t.id {among(":duplicates")}, 'duplicate', {_OWN_FAULT}) AS left_out
    FROM {LATEST} WHERE {IS_SITE})"""


class Extract(Struct, frozen=True, array_like=True, gc=False):
    """What a harvest keeps of a site's pages besides their text."""

    text: int  # the hash of that text
    sketch: bytes  # by which near-duplicates are found
    description: str | None
    main_text: bytes | None  # packed as a document; None if it was not asked for


def duplicates_among(candidates: Iterable[tuple[int, int | None, bytes | None]]) -> str:
    """Of pages that are equal or nearly so, the one that the seeded order draws first stands for them all."""
    digests, equal, sketched, sketches = set(), [], [], []
    for target, digest, sketch in candidates:
        if digest in digests:
            equal.append(target)
        digests.add(digest)
        if sketch:
            sketched.append(target)
            sketches.append(sketch)
    return as_list([*equal, *(sketched[place] for place in later_copies(sketches))])


def group_of(manifest: Mapping[str, Any]) -> str:
    """SQL for the group whose quota a label `l` counts towards."""
    return "l.label" if manifest.get("per_label") else "''"


def members(manifest: Mapping[str, Any]) -> str:
    """Common table expressions that end in `members(id, left_out)`, with a null `left_out` for a usable site."""
    quota = manifest.get("per_label") or manifest.get("limit")
    if not quota:
        return f"{JUDGED}, members AS (SELECT id, left_out FROM judged)"
    return f"""{JUDGED},
    places AS (
        SELECT j.id, dense_rank() OVER (PARTITION BY {group_of(manifest)} ORDER BY j.priority, j.id) AS place
        FROM {LABELS} l CROSS JOIN judged j ON j.id = l.target WHERE l.label != '' AND j.left_out IS NULL),
    members AS (
        SELECT id, iif(id IN (SELECT id FROM places WHERE place <= {int(quota)}), NULL,
            coalesce(left_out, 'over_quota')) AS left_out FROM judged)"""


def draw(site: str, seed: int) -> int:
    """The site's place in the seeded order."""
    return int.from_bytes(blake2b(f"{seed} {site}".encode(), digest_size=7).digest())
