"""The coordinator's side of a run. Only `commit` commits, so that a visit and what it led to go in together."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import aiosqlite

from classifier.model.card import Card
from crawler.store.archives import Archives
from crawler.store.blockpages import BlockPages
from crawler.store.connections import WRITING, read_meta, writing
from crawler.store.database import Database
from crawler.store.hosts import Hosts
from crawler.store.layout import DATABASE, database_files, files_of
from crawler.store.leads import Leads
from crawler.store.listings import Listings
from crawler.store.targets import Targets
from crawler.store.visits import Visits
from crawler.store.watched import WatchedTargets


class Writer:
    """One for each run, in the hands of whoever has claimed it."""

    def __init__(self, folder: Path, db: Database, last_visit: int) -> None:
        self.folder = folder
        self._db = db
        self._is_private = False
        self.visits = Visits(db, last_visit)
        self.targets = Targets(db, self.visits)
        self.hosts = Hosts(db)
        self.leads = Leads(db)
        self.listings = Listings(db)
        self.block_pages = BlockPages(db, self.visits)
        self.archives = Archives(db, self.visits)

    @classmethod
    async def open(cls, folder: Path) -> Self:
        """Opening begins a crawl."""
        with writing(folder) as db:
            meta, card = read_meta(db, folder)
            (last_visit,) = db.execute("SELECT coalesce(max(id), 0) FROM visits").fetchone()
        connection = await aiosqlite.connect(folder / DATABASE)
        try:
            await connection.executescript(WRITING)
            writer = cls(folder, Database(connection, meta, card), last_visit)
            await writer.begin_crawl()
        except BaseException:
            await connection.close()
            raise
        return writer

    @property
    def card(self) -> Card:
        return self._db.card

    @property
    def crawl(self) -> int:
        return self._db.crawl

    async def begin_crawl(self) -> None:
        await self.remember("crawl", self.crawl + 1)

    def watch(self, refresh: float) -> WatchedTargets:
        """Keep the frontier as a watch needs it from now on."""
        self.targets = watched = WatchedTargets(self._db, self.visits)
        watched.age = refresh
        return watched

    def recall(self, key: str, default: Any = None) -> Any:
        return self._db.meta.get(key, default)

    async def remember(self, key: str, value: object) -> None:
        """Keep a setting, as JSON, for later crawls."""
        await self._db.remember(key, value)

    async def commit(self) -> None:
        await self._db.connection.commit()

    async def aclose(self) -> None:
        await self._db.connection.close()

    def make_private(self, *, folder_too: bool = True) -> None:
        """A log says what people looked at. An older folder, or one with other files, may hold a list in use."""
        if not self._is_private:
            self._is_private = True
            own = folder_too and self.crawl == 1 and set(self.folder.iterdir()) <= set(files_of(self.folder))
            for path in [*database_files(self.folder), *[self.folder] * own]:
                with suppress(FileNotFoundError, PermissionError):  # a file of someone else's is theirs to share
                    path.chmod(path.stat().st_mode & 0o7700)
