"""What passes between the coordinator and a worker that reads archives."""

from msgspec import Struct

from classifier.corpus.warc_records import Record
from crawler.store.archives import ArchivedPage, Sample
from crawler.store.records import VisitRecord

WORKER = "crawler.engine.archive_worker"


class ReadSlice(Struct, frozen=True, array_like=True, tag=True):
    """Read the records that start in a range of a file."""

    path: bytes
    start: int
    stop: int
    is_exact: bool  # a record is known to start at `start`


class ReadRecords(Struct, frozen=True, array_like=True, tag=True):
    """Read records that the coordinator took from a stream."""

    records: list[Record]


class JudgeSites(Struct, frozen=True, array_like=True, tag=True):
    samples: list[Sample]


Order = ReadSlice | ReadRecords | JudgeSites


class Answer(Struct, frozen=True, array_like=True):
    pages: list[ArchivedPage] = []
    visits: list[tuple[int, VisitRecord]] = []
    start: int | None = None  # of the first record in a slice, if it has any
    end: int = 0  # where the next record starts
    damage: str = ""
    is_unsliceable: bool = False
    problem: str = ""  # why the worker could not open the file
