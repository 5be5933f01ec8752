"""What a request ends in: a reply, a failure that is the site's, or a pause that is ours."""

from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from enum import IntEnum, StrEnum

from msgspec import Struct

from classifier.page import Page
from classifier.state import State
from crawler.net.robots import Rules


class Cut(StrEnum):
    """Why a body is incomplete."""

    TIMED_OUT = "timed out"
    BROKE_OFF = "broke off"
    ABANDONED = "was not read to its end"  # we had enough, or it passed a limit


class Reply(Struct, array_like=True, gc=False):
    url: str
    ip: str
    tls_valid: bool | None
    time: float
    status: int
    status_line: str
    headers: list[tuple[bytes, bytes]]
    fields: dict[bytes, bytes]  # the headers by lower-case name
    wrong_certificate: bool = False  # it names neither this host nor its `www.` twin
    wait: float = 0  # seconds until the headers came
    size: int = 0  # of the body, as far as it was received
    cut: Cut | None = None
    body: bytes = b""  # only where it was asked for, and still in its content encoding
    page: Page | None = None
    rules: Rules | None = None  # of a robots.txt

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
    def is_overloaded(self) -> bool:
        """Whether the server says that it gets more requests than it wants."""
        return self.status in (429, 503) and not self.is_challenge

    @property
    def retry_after(self) -> float | None:
        """Seconds to stay away, from either form of the header. A date is read by the server's own clock."""
        value = self.header(b"retry-after").strip()
        if value.isdecimal():
            return float(value[:9])
        with suppress(ValueError, OverflowError):
            if date := parsedate_tz(value):
                sent = parsedate_tz(self.header(b"date"))
                return max(0, mktime_tz(date) - (mktime_tz(sent) if sent else self.time))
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


class Cause(IntEnum):
    """The failures that decide what is tried next."""

    OTHER = 0
    TIMEOUT = 1
    CONNECTION_REFUSED = 2
    NO_ROUTE = 3
    HANDSHAKE = 4  # it may work with other curves or older ciphers
    BAD_SYNTAX = 5  # the fast parser rejected the reply, and the lenient one may not
    DISCONNECTED = 6  # before any reply, as when the server has just timed out an idle connection
    OUT_OF_TIME = 7  # the visit as a whole, which says nothing about this server
    WRONG_CERTIFICATE = 8
    BAD_CERTIFICATE = 9


class Failure(Struct, frozen=True, array_like=True, tag=True):
    state: State
    reason: str
    stage: Stage
    transient: bool = True  # worth asking again in the next crawl
    ip: str | None = None
    status: int | None = None
    cause: Cause = Cause.OTHER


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
