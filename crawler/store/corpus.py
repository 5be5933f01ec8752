"""Which harvested sites are in the corpus. No model has a say in it."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from crawler.store.layout import Offsite
from crawler.store.sql import IS_SITE, STATE

_IS_ELSEWHERE = f"v.offsite = {Offsite.UNRELATED}"
# Of equal pages, the one that the seeded order draws first stands for them all.
JUDGED = f"""judged AS MATERIALIZED (
    SELECT t.id, t.priority, CASE
        WHEN {STATE} != 'scored' THEN {STATE}
        WHEN {_IS_ELSEWHERE} THEN 'offsite_redirect'
        WHEN NOT labelled THEN 'unlabelled'
        WHEN row_number() OVER (PARTITION BY v.digest, {STATE}, {_IS_ELSEWHERE}, labelled ORDER BY t.priority, t.id) > 1
            THEN 'duplicate' END AS left_out
    FROM visits v CROSS JOIN (
        SELECT *, EXISTS (SELECT 1 FROM listings WHERE target = targets.id AND label != '') AS labelled FROM targets
    ) t ON t.id = v.target AND t.visit = v.id WHERE {IS_SITE})"""


def group_of(manifest: Mapping[str, Any]) -> str:
    """SQL for the group whose quota a listing `l` counts towards."""
    return "l.label" if manifest.get("per_label") else "''"


def members(manifest: Mapping[str, Any]) -> str:
    """Common table expressions that end in `members(id, left_out)`, with a null `left_out` for a usable site."""
    quota = manifest.get("per_label") or manifest.get("limit")
    if not quota:
        return f"{JUDGED}, members AS (SELECT id, left_out FROM judged)"
    return f"""{JUDGED},
    places AS (
        SELECT j.id, dense_rank() OVER (PARTITION BY {group_of(manifest)} ORDER BY j.priority, j.id) AS place
        FROM judged j JOIN listings l ON l.target = j.id AND l.label != '' WHERE j.left_out IS NULL),
    members AS (
        SELECT id, iif(id IN (SELECT id FROM places WHERE place <= {int(quota)}), NULL,
            coalesce(left_out, 'over_quota')) AS left_out FROM judged)"""


def draw(site: str, seed: int) -> int:
    """The site's place in the seeded order."""
    return int.from_bytes(blake2b(f"{seed} {site}".encode(), digest_size=7).digest())
