"""The process that reads archives. It answers one order at a time, and has no network and no store."""

import gc
import os
import socket
import time
from pathlib import Path

import msgspec

from classifier.corpus.warc_records import Record
from classifier.corpus.warc_slices import Slices, Unsliceable
from classifier.model.scorer import Scorer
from classifier.model.weights import Model
from classifier.page import read_page
from classifier.page.language import language_of
from crawler.engine.archive_orders import Answer, JudgeSites, Order, ReadRecords, ReadSlice
from crawler.store.archives import ArchivedPage
from crawler.visit.archived import page_in, visit_of
from crawler.visit.scoring import Scoring

SLICE_SECONDS = 3  # far short of the silence that counts as a stall


def answer(order: Order, scorer: Scorer) -> Answer:
    if isinstance(order, JudgeSites):
        return Answer(visits=[(sample.target, visit_of(sample, Scoring(scorer))) for sample in order.samples])
    if isinstance(order, ReadRecords):
        return Answer(_pages(order.records, scorer))
    try:
        return _read_slice(order, scorer)
    except Unsliceable:
        return Answer(start=order.start, is_unsliceable=True)
    except OSError as error:
        return Answer(problem=str(error.strerror or error).lower())


def _read_slice(order: ReadSlice, scorer: Scorer) -> Answer:
    with Path(os.fsdecode(order.path)).open("rb") as file:
        if os.fstat(file.fileno()).st_size < order.stop:
            return Answer(problem="it is shorter than when the command began")
        slices, until = Slices(file), time.monotonic() + SLICE_SECONDS
        start = order.start if order.is_exact else slices.find_start(order.start, order.stop)
        if start is None:
            return Answer()
        pages: list[ArchivedPage] = []
        for records in slices.read(start, order.stop):
            pages += _pages(records, scorer)
            if time.monotonic() > until and slices.at > start:
                break
        return Answer(pages, start=start, end=slices.at, damage=slices.damage)


def _pages(records: list[Record], scorer: Scorer) -> list[ArchivedPage]:
    return [page for record in records if (page := page_in(record, Scoring(scorer)))]


def main(descriptor: int) -> None:
    decode = msgspec.msgpack.Decoder(Order).decode
    with socket.socket(fileno=descriptor) as line, line.makefile("rb") as incoming:
        scorer = None
        try:
            while message := incoming.read(int.from_bytes(incoming.read(8))):
                reply = msgspec.msgpack.encode(answer(decode(message), scorer)) if scorer else b""
                scorer = scorer or _ready(message)
                line.sendall(len(reply).to_bytes(8) + reply)
        except (ConnectionError, msgspec.DecodeError):
            pass  # the coordinator has gone


def _ready(model: bytes) -> Scorer:
    """Whatever must be compiled is compiled now, when a long silence is allowed."""
    scorer = Scorer(Model.from_bytes(model))
    page = read_page(b"<p>The first page.")
    scorer.score(page.document)
    language_of(page.document.body)
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    return scorer
