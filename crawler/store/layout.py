"""The files of a run, the numbers in its columns, and how values are packed into them."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec
import zstandard

from classifier.document import Document
from classifier.errors import UserError

FORMAT = 2
APPLICATION_ID = 0x42594352
DATABASE = "run.sqlite"
PUBLICATIONS = "published.sqlite"
MODEL = "scored-by-{}.bcm"
ALLOW, BLOCK = "allow.txt", "block.txt"
LOCK = "lock"
RELOAD_DUE = "reload-due"  # there while the filter may not have loaded the list that a watch published


class Kind(IntEnum):
    SITE = 0
    CATEGORY = 1  # a directory's page


class Status(IntEnum):
    RESERVE = 0
    PENDING = 1
    TAKEN = 2
    DONE = 3


class Offsite(IntEnum):
    NO = 0
    NAMESAKE = 1  # example.com to example.org
    UNRELATED = 2


class Damaged(UserError):
    def __init__(self, what: object, cause: object) -> None:
        super().__init__(what, cause)

    def __str__(self) -> str:
        return "{} is damaged ({}): restore it from a backup, or crawl into a new run.".format(*self.args)


def is_run(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


def model_path(folder: Path, model_id: str) -> Path:
    path = folder / MODEL.format(model_id)
    if path.parent != folder:
        raise Damaged(f"The run {folder}", "the id of its model is a path")
    return path


def database_files(folder: Path) -> list[Path]:
    return [folder / f"{name}{ending}" for name in (DATABASE, PUBLICATIONS) for ending in ("", "-wal", "-shm")]


def files_of(folder: Path) -> list[Path]:
    """Every file that is, or may come to be, a part of the run. No output may take the place of one."""
    others = (folder / name for name in (ALLOW, BLOCK, LOCK, RELOAD_DUE))
    return [*database_files(folder), *others, *folder.glob(MODEL.format("*"))]


def short_hash(data: bytes) -> int:
    return int.from_bytes(sha256(data).digest()[:8], signed=True)


@cache
def _compressor() -> zstandard.ZstdCompressor:
    """Making one costs as much as using it. Only a worker's one thread compresses."""
    return zstandard.ZstdCompressor(level=1)


def pack_documents(documents: Sequence[Document]) -> bytes:
    return _compressor().compress(msgspec.msgpack.encode(documents))


def unpack_documents(packed: bytes) -> list[Document]:
    try:
        return msgspec.msgpack.decode(zstandard.decompress(packed), type=list[Document])
    except (zstandard.ZstdError, msgspec.DecodeError, UnicodeError, TypeError) as error:
        raise Damaged("The run", f"a stored text cannot be read: {error}") from error


def pack_scores(scores: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(scores)}d", *scores)


def unpack_scores(packed: bytes) -> tuple[float, ...]:
    try:
        return struct.unpack(f"<{len(packed) // 8}d", packed)
    except (struct.error, TypeError) as error:
        raise Damaged("The run", "a stored verdict cannot be read") from error
