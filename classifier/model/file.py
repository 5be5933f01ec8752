"""The model file: a magic line, a format version, a checksum, a JSON header and compressed arrays. Never code.

This module imports neither NumPy nor the kernels, so that a process which only passes a model on starts quickly.
"""

import re
import struct
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from classifier.errors import UserError
from classifier.model.card import Card

FORMAT = 2
METHODS = ("bayes", "monson", "joachims", "svm")
MAGIC = b"bayescrawl model\n"
BUILTIN = Path(__file__).with_name("data") / "builtin.bcm"
_PRELUDE = struct.Struct(f"<{len(MAGIC)}sI32sI")  # magic, format, SHA-256 of the rest, length of the header
_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")  # a run names its copy of a model by this


class Header(msgspec.Struct, frozen=True):
    card: Card
    method: str
    reading: str
    about: dict[str, Any]  # how it was trained and on what
    arrays: dict[str, tuple[str, tuple[int, ...]]]  # the type and shape of each, in the order in which they follow


def damaged(name: str) -> UserError:
    return UserError(f"The model {name} is damaged or incomplete: copy or train it again.")


def pack(header: Header, body: bytes) -> bytes:
    encoded = msgspec.json.encode(header)
    return _PRELUDE.pack(MAGIC, FORMAT, sha256(encoded + body).digest(), len(encoded)) + encoded + body


def unpack(data: bytes, name: str) -> tuple[Header, memoryview]:
    if not data.startswith(MAGIC):
        raise UserError(f"{name} is not a bayescrawl model, or is damaged: `bayescrawl train` makes one.")
    if len(data) < _PRELUDE.size:
        raise damaged(name)
    _, version, digest, length = _PRELUDE.unpack_from(data)
    if version > FORMAT:
        raise UserError(f"The model {name} has format {version}, and this bayescrawl reads up to {FORMAT}: upgrade it.")
    rest = memoryview(data)[_PRELUDE.size :]
    if version < 1 or sha256(rest).digest() != digest:
        raise damaged(name)
    try:
        header = msgspec.json.decode(rest[:length], type=Header)
    except msgspec.DecodeError as error:
        raise damaged(name) from error
    if not _is_sound(header.card):
        raise damaged(name)
    return header, rest[length:]


def _is_sound(card: Card) -> bool:
    return bool(
        _ID.fullmatch(card.id)
        and len(card.thresholds) == len(set(card.labels)) == len(card.labels) > 1
        and all(0 <= threshold <= 1 for threshold in card.thresholds)
        and card.labels[len(card.labels) - len(card.added) :] == card.added != card.labels
    )


def checksum(data: bytes) -> bytes:
    """Of a file that `unpack` has accepted."""
    return bytes(_PRELUDE.unpack_from(data)[2])


def read_bytes(path: str | PathLike[str]) -> bytes:
    """A model file's content. Any other file is given up on after its first bytes."""
    try:
        with (BUILTIN if str(path) == "builtin" else Path(path)).open("rb") as stream:
            start = stream.read(len(MAGIC))
            return start + stream.read() if start == MAGIC else start
    except OSError as error:
        raise UserError(f"The model {path} cannot be read: {error.strerror}.") from error


def read_model_file(path: str | PathLike[str]) -> tuple[Card, bytes]:
    """The card and the content of a model file, or of "builtin", once its version and checksum are checked."""
    data = read_bytes(path)
    return unpack(data, str(path))[0].card, data
