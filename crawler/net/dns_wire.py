"""DNS messages (RFC 1035), as far as asking for addresses needs. c-ares shows no Extended DNS Errors (RFC 8914)."""

import socket
import struct
from enum import Enum, IntEnum

from msgspec import Struct

_OPT, _EXTENDED_ERROR = 41, 15
_BLOCKED = (b"\0\x0f", b"\0\x10", b"\0\x11")  # Blocked, Censored and Filtered
_EDNS = struct.pack("!BHHIH", 0, _OPT, 1232, 0, 0)
_HEADER, _RECORD, _OPTION = struct.Struct("!6H"), struct.Struct("!HHIH"), struct.Struct("!HH")
HEADER_SIZE = _HEADER.size


class RecordType(IntEnum):
    A = 1
    AAAA = 28


class Status(Enum):
    OK = "it has no address"
    NXDOMAIN = "it does not exist"
    FILTERED = "the resolver says that it is blocked"
    SERVFAIL = "the resolver answered SERVFAIL"
    REFUSED = "the resolver answered REFUSED"
    FORMERR = "the resolver did not understand the query"
    TRUNCATED = "the answer was cut short"
    TIMEOUT = "the resolver did not answer"
    UNREACHABLE = "the resolver cannot be reached"


class Answer(Struct, frozen=True, gc=False):
    status: Status
    addresses: list[str] = []


_STATUSES = {0: Status.OK, 1: Status.FORMERR, 3: Status.NXDOMAIN, 4: Status.FORMERR, 5: Status.REFUSED}
_FAMILIES: dict[tuple[int, int], int] = {(RecordType.A, 4): socket.AF_INET, (RecordType.AAAA, 16): socket.AF_INET6}


def question(name: str, kind: RecordType) -> bytes:
    """For a host name in normal form."""
    labels = b"".join(len(label).to_bytes() + label for label in name.encode().split(b"."))
    return labels + struct.pack("!BHH", 0, kind, 1)


def query(number: int, asked: bytes, edns: bool) -> bytes:
    return _HEADER.pack(number, 0x0100, 1, 0, 0, edns) + asked + _EDNS * edns


def read_answer(message: bytes, asked: bytes) -> Answer | None:
    """None if the message is no answer to the question, or is damaged."""
    try:
        _, flags, questions, answers, authorities, extras = _HEADER.unpack_from(message)
        status, at = _STATUSES.get(flags & 15, Status.SERVFAIL), HEADER_SIZE + len(asked)
        if not flags & 0x8000:
            return None
        if not questions and status in (Status.FORMERR, Status.REFUSED, Status.SERVFAIL):
            return Answer(status)
        if questions != 1 or message[HEADER_SIZE : at - 4].lower() + message[at - 4 : at] != asked:
            return None
        if flags & 0x0200:
            return Answer(Status.TRUNCATED)
        addresses = []
        for index in range(answers + authorities + extras):
            while 0 < message[at] < 0xC0:
                at += 1 + message[at]
            at += 2 if message[at] else 1
            kind, _, _, size = _RECORD.unpack_from(message, at)
            at += _RECORD.size + size
            data = message[at - size : at]
            if kind == _OPT and _says_blocked(data):
                return Answer(Status.FILTERED)
            if index < answers and kind == asked[-3] and (family := _FAMILIES.get((kind, size))):
                addresses.append(socket.inet_ntop(family, data))
    except (struct.error, IndexError, ValueError):
        return None
    return Answer(status, addresses if status is Status.OK else [])


def _says_blocked(options: bytes) -> bool:
    while options:
        code, size = _OPTION.unpack_from(options)
        if code == _EXTENDED_ERROR and options[4:6] in _BLOCKED:
            return True
        options = options[4 + size :]
    return False
