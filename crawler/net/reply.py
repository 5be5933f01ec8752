"""What a request ends in: a reply, a failure that is the site's, or a pause that is ours."""

import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from enum import IntEnum

from msgspec import Struct

from classifier.state import State


class Reply(Struct, array_like=True, gc=False):
    url: str
    ip: str
    tls_valid: bool | None
    time: float
    status: int
    status_line: str
    headers: list[tuple[bytes, bytes]]
    fields: dict[bytes, bytes]  # the headers by lower-case name
    body: bytes  # still in its content encoding
    cut: str  # why the body is incomplete, if it is

    def header(self, name: bytes) -> str:
        return self.fields.get(name, b"").decode("latin-1")

    @property
    def is_redirect(self) -> bool:
        return self.status in (300, 301, 302, 303, 307, 308) and b"location" in self.fields

    @property
    def is_challenge(self) -> bool:
        return self.fields.get(b"cf-mitigated") == b"challenge" or b"x-amzn-waf-action" in self.fields

    @property
    def is_busy(self) -> bool:
        return self.status in (408, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        """Seconds to stay away, from either form of the header."""
        value = self.header(b"retry-after").strip()
        if value.isdecimal():
            return float(value[:9])
        with suppress(ValueError, OverflowError):
            if date := parsedate_tz(value):
                return max(0, mktime_tz(date) - time.time())
        return None


class Stage(IntEnum):
    """How far an attempt got."""

    NO_NAME = 0
    LOOKUP = 1
    CONNECT = 2
    GUARD = 3
    TLS = 4
    SENT = 5
    ANSWERED = 6


class Failure(Struct, frozen=True, array_like=True, tag=True):
    state: State
    reason: str
    stage: Stage
    transient: bool = True  # worth asking again in the next crawl
    ip: str | None = None
    status: int | None = None


class FetchError(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Pause(Exception):
    """The visit must go back to the coordinator, and go on later or with another host's turn."""

    def __init__(self, host: str, seconds: float = 0) -> None:
        self.host = host
        self.seconds = seconds


class Overload(Exception):
    """This machine ran out of something. That says nothing about the site."""
