"""Draw sites from the reserve until each label, or the whole harvest, has its number of usable ones.

What must always hold: the sites drawn for a group are a prefix of its seeded order, and one more is drawn only if the
group would fall short even if every site still out proved usable. So the same sites are fetched and kept, however many
workers there are and in whatever order they finish.
"""

import time
from collections.abc import Callable, Mapping
from typing import Any, Self

from crawler.store.corpus import JUDGED, group_of
from crawler.store.writer import Writer

_TABLES = """
    CREATE TEMP TABLE queue (name TEXT, priority INTEGER, target INTEGER, PRIMARY KEY (name, priority, target))
        WITHOUT ROWID;
    CREATE TEMP TABLE drawn (name TEXT, target INTEGER);
    INSERT OR IGNORE INTO queue SELECT {group}, t.priority, t.id FROM listings l JOIN targets t ON t.id = l.target
        WHERE l.label != '' AND t.host != '' ORDER BY 1, 2, 3;"""
_HOPEFUL = f"""WITH {JUDGED} SELECT name, count(*) FROM drawn d CROSS JOIN targets t ON t.id = d.target
    WHERE t.status != 3 OR t.id IN (SELECT id FROM judged WHERE left_out IS NULL) GROUP BY name"""
_NEXT = "SELECT name, priority, target FROM queue WHERE name = ?1 ORDER BY priority, target LIMIT ?2"


class Quota:
    def __init__(self, writer: Writer, size: int, remaining: dict[str, int]) -> None:
        self._writer = writer
        self._size = size
        self._remaining = remaining
        self._next_count = 0.0

    @classmethod
    async def open(cls, writer: Writer, manifest: Mapping[str, Any], notify: Callable[[str], None]) -> Self:
        await writer.db.executescript(_TABLES.format(group=group_of(manifest)))
        size = manifest["per_label"] or manifest["limit"]
        listed = dict(await writer.all("SELECT name, count(*) FROM queue GROUP BY name"))
        for name, count in listed.items():
            if count < size:
                subject = f"The label '{name}'" if name else "The sample"
                notify(f"{subject} cannot fill: {size:,} sites were asked for, and only {count:,} are listed.")
        return cls(writer, size, listed)

    async def top_up(self, idle: bool) -> int:
        """Returns how many sites were drawn."""
        began = time.monotonic()
        if not idle and began < self._next_count:
            return 0
        hopeful = dict(await self._writer.all(_HOPEFUL))
        self._next_count = began + 20 * (time.monotonic() - began)
        counts = {name: min(left, self._size - hopeful.get(name, 0)) for name, left in self._remaining.items()}
        return sum([await self._draw(name, count) for name, count in counts.items() if count > 0])

    async def _draw(self, name: str, count: int) -> int:
        writer = self._writer
        await writer.change(f"INSERT INTO drawn SELECT name, target FROM ({_NEXT})", name, count)
        sql = f"UPDATE targets SET status = 1, listed_in = ?3 WHERE status = 0 AND id IN (SELECT target FROM ({_NEXT}))"
        await writer.change(sql, name, count, writer.crawl)
        await writer.change(f"DELETE FROM queue WHERE (name, priority, target) IN ({_NEXT})", name, count)
        self._remaining[name] -= count
        return count
