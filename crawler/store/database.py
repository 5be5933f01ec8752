"""The coordinator's connection, as the rest of the store uses it."""

from collections.abc import Iterable, Sequence
from typing import Any

import aiosqlite

from classifier.model.card import Card
from crawler.store.sql import SET_META, meta_row


class Database:
    def __init__(self, connection: aiosqlite.Connection, meta: dict[str, Any], card: Card) -> None:
        self.connection = connection
        self.meta = meta
        self.card = card

    @property
    def crawl(self) -> int:
        return int(self.meta["crawl"])

    async def all(self, sql: str, **parameters: object) -> list[Any]:
        """Every statement here may use `:crawl` and `:model`."""
        return list(await self.connection.execute_fetchall(sql, self._with(parameters)))

    async def value(self, sql: str, **parameters: object) -> Any:
        rows = await self.all(sql, **parameters)
        return rows[0][0] if rows else None

    async def change(self, sql: str, **parameters: object) -> int:
        """Run a statement, and return how many rows it changed."""
        async with self.connection.execute(sql, self._with(parameters)) as cursor:
            return cursor.rowcount

    async def many(self, sql: str, rows: Sequence[Iterable[object]]) -> None:
        if rows:
            await self.connection.executemany(sql, rows)

    async def remember(self, key: str, value: object) -> None:
        self.meta[key] = value
        await self.many(SET_META, [meta_row(key, value)])

    def _with(self, parameters: dict[str, object]) -> dict[str, object]:
        return {"crawl": self.crawl, "model": self.card.id, **parameters}
