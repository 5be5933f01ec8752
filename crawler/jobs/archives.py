"""Audit the sites in WARC and WET files, with no network: store every page, then judge each site that gained any.

What always holds: a file's pages are stored in its order, each batch in one transaction with the bookmark after it.
"""

import asyncio
import math
import os
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec

from classifier.corpus.warc_records import Record
from classifier.errors import UserError
from classifier.model.file import read_model_file
from classifier.parallel import usable_cores
from crawler.engine.archive_orders import WORKER, Answer, JudgeSites, Order, ReadRecords, ReadSlice
from crawler.engine.channel import POLL_SECONDS, ArchiveProgress, Channel
from crawler.engine.coordinator import BACKLOG, find_block_pages, shown_state
from crawler.engine.order_pool import OrderPool
from crawler.engine.transport import Link, WorkerLost
from crawler.settings import Settings
from crawler.sources.archives import STDIN
from crawler.store.archives import ArchivedPage, Bookmark, Sample
from crawler.store.layout import model_path
from crawler.store.writer import Writer
from crawler.terminal import plural

SMALLEST_SLICE, LARGEST_SLICE = 1 << 17, 4 << 20
BYTES_PER_WORKER = 1 << 20  # less is not worth another process
BATCH_BYTES, BATCH_RECORDS = 4 << 20, 400
COMMIT_SECONDS = 0.5
_decode = msgspec.msgpack.Decoder(Answer).decode


class ArchivePlan:
    kind = "audit"
    worker = WORKER

    def __init__(self, paths: Sequence[str], settings: Settings) -> None:
        for option in ("follow", "render", "keep_raw"):
            if getattr(settings, option):
                raise UserError(f"--{option.replace('_', '-')} is for a crawl, and an archive is read with no network.")
        for path in paths:
            if path != STDIN and not os.access(path, os.R_OK):
                raise UserError(f"{path} cannot be read: permission denied.")
        self._paths = paths

    async def run(self, folder: Path, settings: Settings, channel: Channel, first_worker: Link) -> None:
        async with aclosing(await Writer.open(folder)) as writer:
            channel.crawl = writer.crawl
            model = read_model_file(model_path(folder, writer.card.id))[1]
            pool = OrderPool(WORKER, model, settings, channel.notices.append)
            audit = _Audit(writer, pool, settings, channel)
            tasks = [asyncio.create_task(audit.run(self._paths)), asyncio.create_task(pool.run(first_worker))]
            try:
                while not channel.stopping and not any(task.done() for task in tasks):
                    await asyncio.wait(tasks, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                for task in filter(asyncio.Task.done, tasks):
                    task.result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)


@dataclass
class _File:
    path: str
    size: int
    mark: Bookmark


class _Audit:
    def __init__(self, writer: Writer, pool: OrderPool, settings: Settings, channel: Channel) -> None:
        self._writer, self._pool, self._settings, self._channel = writer, pool, settings, channel
        self._deadline = channel.began + (settings.deadline or math.inf)
        self._committed = 0.0
        self._progress = channel.archives = ArchiveProgress()

    async def run(self, paths: Sequence[str]) -> None:
        files, progress = [await self._begin(path) for path in paths], self._progress
        reused, resumed = sum(file.mark.done for file in files), sum(map(_is_begun, files))
        progress.size = sum(file.size - file.mark.offset for file in files if not file.mark.done)
        useful = usable_cores() if STDIN in paths else min(usable_cores(), 1 + progress.size // BYTES_PER_WORKER)
        if reused < len(files):
            self._pool.local_workers = self._settings.workers or useful
        await self._writer.commit()
        await self._read(files)
        await self._writer.commit()
        progress.is_read = True
        await self._judge()
        done = sum(file.mark.done for file in files)
        said = f"Read {plural(progress.pages, 'page')} from {plural(len(files) - reused, 'archive')}"
        said += f" ({resumed:,} resumed)" * bool(resumed)
        progress.summary = said + f", and reused {plural(reused, 'archive')} read earlier" * bool(reused) + "."
        progress.damaged = [file.mark.damage for file in files if file.mark.damage]
        self._channel.notices.extend(progress.damaged)
        if done < len(files):
            self._channel.met_deadline = True
            left = plural(len(files) - done, "archive")
            self._channel.notices.append(f"Stopped at the deadline with {left} left. The same command carries on.")

    async def _begin(self, path: str) -> _File:
        if path == STDIN:  # never the same twice
            return _File(path, 0, await self._writer.archives.begin(path, 0, time.time_ns()))
        status = os.stat(path)  # noqa: PTH116
        mark = await self._writer.archives.begin(os.path.realpath(path), status.st_size, status.st_mtime_ns)  # noqa: ASYNC240
        return _File(path, status.st_size, mark)

    @property
    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    async def _ask(self, order: Order) -> Answer:
        """A worker may be lost through no fault of the order's, so it gets a second."""
        message = msgspec.msgpack.encode(order)
        try:
            return _decode(await self._pool.ask(message))
        except WorkerLost:
            return _decode(await self._pool.ask(message))

    async def _store(self, file: _File, pages: Sequence[ArchivedPage]) -> None:
        await self._writer.archives.add(file.mark, pages)
        self._progress.pages += sum(page.text is not None for page in pages)
        await self._commit_if_due()

    async def _commit_if_due(self) -> None:
        if time.monotonic() - self._committed > COMMIT_SECONDS:
            await self._writer.commit()
            self._committed = time.monotonic()

    # Workers read a file by slices. Each must start where the one before it ended, or else is read again from there.

    async def _read(self, files: list[_File]) -> None:
        async with aclosing(self._pool.in_order(self._read_slice, self._slices(files))) as answers:
            async for (file, order), answer in answers:
                mark = file.mark
                while not (mark.done or self._is_late) and (mark.offset < order.stop or not file.size):
                    if answer.start != mark.offset:
                        answer = await self._read_slice((file, ReadSlice(order.path, mark.offset, order.stop, True)))
                    await self._take(file, answer)

    async def _slices(self, files: list[_File]) -> AsyncIterator[tuple[_File, ReadSlice]]:
        for file in files:
            path, start, is_exact = os.fsencode(os.path.abspath(file.path)), file.mark.offset, True  # noqa: PTH100, ASYNC240
            while not (file.mark.done or self._is_late) and (start < file.size or is_exact):
                step = min(max(self._progress.size // (8 * self._pool.size), SMALLEST_SLICE), LARGEST_SLICE)
                yield file, ReadSlice(path, start, min(start + step, file.size), is_exact)
                start, is_exact = start + step, False

    async def _read_slice(self, item: tuple[_File, ReadSlice]) -> Answer:
        file, order = item
        if file.path != STDIN and not file.mark.records:
            try:
                answer = await self._ask(order)
            except WorkerLost:
                return Answer(start=order.start, is_unsliceable=True)  # a stream can leave out the record to blame
            if answer.problem and self._settings.cluster:
                where = "every machine of the cluster needs it at this same path"
                raise UserError(f"A worker cannot read {os.fsdecode(order.path)} ({answer.problem}): {where}.")
            if answer.problem:
                raise UserError(f"{file.path} cannot be read: {answer.problem}.")
            return answer
        return Answer(start=order.start, is_unsliceable=True)

    async def _take(self, file: _File, answer: Answer) -> None:
        mark, before = file.mark, file.mark.offset
        if answer.is_unsliceable:
            await self._stream(file)
        else:
            mark.offset, mark.done = answer.end, answer.end >= file.size
            if answer.damage and not mark.damage:
                mark.damage = f"{file.path} is damaged: {answer.damage}."
            await self._store(file, answer.pages)
        self._progress.read += (file.size if mark.done else mark.offset) - before

    # What has no places to start at, the coordinator unpacks itself, and deals out in batches.

    async def _stream(self, file: _File) -> None:
        from classifier.corpus.warc import records_in

        records, mark = islice(records_in(file.path), file.mark.records, None), file.mark
        ending: list[str] = []  # once the stream has ended, with its damage or with none

        async def batches() -> AsyncIterator[list[Record]]:
            while not (ending or self._is_late):
                yield await asyncio.to_thread(_batch, records, ending)

        async with aclosing(self._pool.in_order(self._read_records, batches())) as answers:
            async for batch, pages in answers:
                mark.records += len(batch)
                await self._store(file, pages)
        if ending:
            mark.done, mark.damage = True, mark.damage or ending[0]
            await self._store(file, [])

    async def _read_records(self, records: list[Record]) -> list[ArchivedPage]:
        try:
            return (await self._ask(ReadRecords(records))).pages if records else []
        except WorkerLost as lost:
            if half := len(records) // 2:
                return await self._read_records(records[:half]) + await self._read_records(records[half:])
            from crawler.visit.archived import page_in

            self._channel.notices.append(f"A worker {lost} on {records[0].url[:200]}, so that page was not read.")
            return list(filter(None, [page_in(records[0], None)]))

    async def _judge(self) -> None:
        writer, channel = self._writer, self._channel
        channel.left = await writer.archives.count_unjudged()
        if channel.left and not self._pool.local_workers:
            self._pool.local_workers = self._settings.workers or min(usable_cores(), 1 + channel.left // 2000)
        async with aclosing(self._pool.in_order(self._judge_sites, writer.archives.samples())) as answers:
            async for _, answer in answers:
                await writer.archives.replace_visits(answer.visits)
                await writer.commit()
                latest = dict(answer.visits)
                channel.states.update(map(shown_state, latest.values()))
                channel.left -= len(latest)
                channel.finished.extend(latest if channel.streams_rows else ())
                while len(channel.finished) > BACKLOG:  # noqa: ASYNC110 - it is another thread that makes room
                    await asyncio.sleep(POLL_SECONDS)
        await find_block_pages(writer)
        await writer.block_pages.settle()
        await writer.commit()

    async def _judge_sites(self, samples: list[Sample]) -> Answer:
        try:
            return await self._ask(JudgeSites(samples))
        except WorkerLost as lost:
            raise ChildProcessError(f"A worker {lost} twice, perhaps for lack of memory: try again") from None


def _is_begun(file: _File) -> bool:
    return not file.mark.done and bool(file.mark.offset or file.mark.records)


def _batch(records: Iterator[Record], ending: list[str]) -> list[Record]:
    batch, size = [], 0
    try:
        for record in records:
            batch.append(record)
            if (size := size + len(record.block)) > BATCH_BYTES or len(batch) == BATCH_RECORDS:
                return batch
        ending.append("")
    except UserError as error:
        ending.append(str(error))
    return batch
