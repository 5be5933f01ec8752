"""What goes into the store, and what comes out of it. Columns are matched to fields by name."""

from typing import NamedTuple

from msgspec import Struct

from classifier.state import State


class Verdict(Struct, frozen=True, array_like=True, gc=False):
    readable: bool
    best: str
    confidence: float
    scores: bytes
    evidence: str  # a JSON list


class Text(Struct, frozen=True, array_like=True, gc=False):
    """A verdict and what it rests on: documents, or the texts of several pages together."""

    hash: int
    verdict: Verdict
    documents: bytes | None = None
    parts: str | None = None  # a JSON list of hashes


class VisitRow(Struct, array_like=True, gc=False):
    """What one visit saw. Nothing here depends on the model's verdict."""

    time: float
    state: State  # `scored` with an unreadable verdict is shown as `unsupported_language`
    reason: str | None = None
    transient: bool = False  # the site gave no real answer, so the next crawl asks again
    url: str | None = None
    redirects: str | None = None  # URLs, separated by spaces
    offsite: int = 0  # an `Offsite`
    ip: str | None = None
    tls_valid: bool | None = None
    http_status: int | None = None
    title: str | None = None
    language: str | None = None
    self_label: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    digest: int | None = None  # of the text less the site's own name: equal for duplicate pages
    words: int = 0  # of the site's own, counted as far as a full page
    name_label: str | None = None  # what the site's name points to
    stopped_early: bool = False  # the verdict was settled before the page's end
    behind_list: bool = False  # the name did not resolve, and the resolver applies one of our lists
    archived: bool = False  # it stands for pages from an archive, and `time` is theirs
    lone_page: bool = False  # those are a single inner page, which anybody may have posted


class PageRow(Struct, frozen=True, array_like=True, gc=False):
    """One page of several. The fields mean what they do in a visit."""

    time: float
    url: str
    state: State
    reason: str | None
    http_status: int | None
    title: str | None
    language: str | None
    self_label: str | None
    words: int
    # Of a page from an archive.
    capture: int | None = None  # a hash of its URL and date, which its WARC and its WET share
    rank: int | None = None  # the home page's is 0. A site is judged by its lowest, and by one page of each
    ip: str | None = None
    location: str | None = None  # where it redirects


class VisitRecord(Struct, array_like=True, gc=False):
    """All that is stored of one visit."""

    row: VisitRow
    text: Text | None = None
    pages: list[tuple[PageRow, Text]] = []  # if it read more than one
    links: list[str] = []
    exchanges: bytes | None = None
    unchanged: bool = False  # the server said that the page is as it was


class Validators(Struct, frozen=True, array_like=True, gc=False):
    url: str
    etag: str | None
    last_modified: str | None


class NewTarget(NamedTuple):
    site: str
    host: str  # empty if the entry is invalid
    input: str | None = None
    rank: int | None = None
    hits: int | None = None
    logged: bool = False
    origin: str | None = None
    priority: int = 0
    problem: str = ""  # why it is invalid


class Pending(NamedTuple):
    """A target that has been taken from the frontier."""

    id: int
    site: str
    host: str  # the one that it needs next
    depth: int
    root: str | None  # for a category page, the branch that is being walked
    logged: bool
    fetch_log: bytes | None
    validators: Validators | None
    priority: int
    is_suspect: bool  # its last visit cost a worker


class PausedTarget(NamedTuple):
    id: int
    due: float  # by the monotonic clock
    fetch_log: bytes | None = None
    host: str = ""
    gave_way: bool = False  # to an urgent visit, so it is not urgent itself any longer


class Visit(NamedTuple):
    """A stored visit as it is shown, with its site and its verdict by the run's model."""

    id: int
    target: int
    site: str
    host: str
    input: str | None
    rank: int | None
    hits: int | None
    origin: str | None
    crawl: int
    text: int | None
    time: float
    state: str
    reason: str | None
    url: str | None
    redirects: str | None
    offsite: int
    ip: str | None
    tls_valid: int | None
    http_status: int | None
    title: str | None
    language: str | None
    self_label: str | None
    digest: int | None
    words: int | None  # None in a visit of format 1
    name_label: str | None
    archived: bool
    lone_page: bool
    readable: bool | None
    best: str | None
    scores: bytes | None
    evidence: str | None
    associated: bool  # it has no page to judge, and other sites of the run may say something of it


class Listing(NamedTuple):
    category: str
    label: str
    title: str
    description: str
