"""The files of a run, and how values are packed into its columns."""

import sqlite3
import struct
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from pathlib import Path

import msgspec
import zstandard

from classifier.document import Document
from classifier.errors import UserError

FORMAT = 1
APPLICATION_ID = 0x42594352
DATABASE = "run.sqlite"
MODEL = "scored-by-{}.bcm"
LOCK = "lock"
SCHEMA = Path(__file__).with_name("schema.sql")


class Kind(IntEnum):
    SITE = 0
    CATEGORY = 1


class Status(IntEnum):
    RESERVE = 0
    PENDING = 1
    TAKEN = 2
    DONE = 3


class Offsite(IntEnum):
    NO = 0
    NAMESAKE = 1  # example.com to example.org
    UNRELATED = 2


def is_run(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


def model_path(folder: Path, model_id: str) -> Path:
    return folder / MODEL.format(model_id)


def check_format(db: sqlite3.Connection, folder: Path) -> None:
    if sqlite3.sqlite_version_info < (3, 35):
        raise UserError(f"Runs need SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}.")
    try:
        application, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise UserError(f"The run {folder} cannot be read: {error}.") from error
    if application != APPLICATION_ID:
        raise UserError(f"{folder / DATABASE} is not a bayescrawl run.")
    if version > FORMAT:
        raise UserError(f"The run {folder} has format {version}, and this bayescrawl reads up to {FORMAT}: upgrade it.")


@cache
def _compressor() -> zstandard.ZstdCompressor:
    """Making one costs as much as using it. Only a worker's one thread compresses."""
    return zstandard.ZstdCompressor(level=1)


def pack_documents(documents: Sequence[Document]) -> bytes:
    return _compressor().compress(msgspec.msgpack.encode(documents))


def unpack_documents(packed: bytes) -> list[Document]:
    return msgspec.msgpack.decode(zstandard.decompress(packed), type=list[Document])


def pack_scores(scores: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(scores)}d", *scores)


def unpack_scores(packed: bytes) -> tuple[float, ...]:
    return struct.unpack(f"<{len(packed) // 8}d", packed)
