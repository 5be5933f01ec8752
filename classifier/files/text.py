"""Bytes as text and as numbered lines."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, starmap

import webencodings

from classifier.errors import UserError
from classifier.files.unpack import Part, Source, parts

MAX_LINE = 1_000_000
NOT_UTF8 = "is not UTF-8: save the file as UTF-8 (in Excel, as CSV UTF-8)"

Line = tuple[int, str]
Block = tuple[int, list[str]]  # the lines that arrived together, and the number of the first

_SAMPLE = 4096
_WEB_ARCHIVE = re.compile(r"\s*WARC/\d+\.\d+\s|filedesc://")
_SIGNATURES = ("%PDF-", "SQLite format 3\0", "{\\rtf")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]+")


def lines(source: Source) -> Iterator[Line]:
    """Every line of a path, or of standard input for "-", with its number and without its line end."""
    return chain.from_iterable(numbered(blocks(part)) for part in parts(source))


def numbered(runs: Iterable[Block]) -> Iterator[Line]:
    return chain.from_iterable(starmap(lambda first, texts: enumerate(texts, first), runs))


def decoded(part: Part, errors: str = "replace") -> Iterator[str]:
    """A part's text, in pieces: UTF-8, or what its byte-order mark says."""
    pieces, _ = webencodings.iter_decode(part.chunks, "utf-8", errors)
    first = next(pieces, "")
    if _WEB_ARCHIVE.match(first):
        raise UserError(f"{part.name} is a web archive, not a list or a table.")
    if _is_binary(first[:_SAMPLE]):
        raise UserError(f"{part.name} is not a text file: save it as UTF-8 text, CSV or .xlsx.")
    yield first
    yield from pieces


def blocks(part: Part, limit: int = MAX_LINE, errors: str = "replace") -> Iterator[Block]:
    """A part's lines as soon as each is whole, whatever ends them."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number, length = 1, 0
    unfinished: list[str] = []
    try:
        for piece in decoded(part, errors):
            *whole, rest = newlines.decode(piece).split("\n")
            length += len(whole[0] if whole else rest)
            if length > limit:
                raise UserError(f"{part.name}, line {number} is longer than the limit of {limit:,} characters.")
            if whole:
                whole[0] = "".join([*unfinished, whole[0]])
                yield number, whole
                number, length, unfinished = number + len(whole), len(rest), []
            unfinished.append(rest)
    except UnicodeDecodeError as error:
        number += error.object[: error.start].count(b"\n")
        raise UserError(f"{part.name}, line {number} {NOT_UTF8}.") from None
    if length:
        yield number, ["".join(unfinished)]


def _is_binary(sample: str) -> bool:
    """A stray control character is common in text. One in every fifty is not."""
    runs = len(_CONTROLS.findall(sample))
    is_noise = "\0" in sample and sample.count("\ufffd") > len(sample) // 10
    return is_noise or runs > max(3, len(sample) // 50) or set(sample) == {"\0"} or sample.startswith(_SIGNATURES)
