"""What the coordinator and its workers say to each other."""

from msgspec import Struct

from classifier.state import State
from crawler.settings import Settings
from crawler.sites import Entry


class Validators(Struct, frozen=True, array_like=True, gc=False):
    url: str
    etag: str | None
    last_modified: str | None


class Job(Struct, array_like=True, gc=False):
    id: int
    site: str
    host: str  # the one that this job has to itself, without `www.`
    depth: int = 0
    root: str | None = None  # for a category page, the branch that is being walked
    validators: Validators | None = None
    trail: bytes | None = None  # of a paused visit
    memory: bytes | None = None  # of the host


class StoredVerdict(Struct, frozen=True, array_like=True, gc=False):
    """The columns of the verdicts table."""

    readable: bool
    best: str
    confidence: float
    scores: bytes
    evidence: str


class Visit(Struct, array_like=True, gc=False):
    """The columns of the visits table, then what hangs on them."""

    time: float
    state: State
    reason: str | None = None
    transient: bool = False
    url: str | None = None
    redirects: str | None = None
    offsite: int = 0
    ip: str | None = None
    tls_valid: bool | None = None
    http_status: int | None = None
    title: str | None = None
    language: str | None = None
    self_label: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    digest: int | None = None

    documents: bytes | None = None
    verdict: StoredVerdict | None = None
    exchanges: bytes | None = None
    unchanged: bool = False  # the server said that the page is as it was
    behind_filter: bool = False  # the resolver applies one of our lists
    leads: dict[str, float] = {}  # hosts to follow, with their promise
    listings: list[Entry] = []
    subcategories: dict[str, str] = {}  # by URL


class Paused(Struct, frozen=True, array_like=True, gc=False):
    host: str
    seconds: float
    trail: bytes | None


class Outcome(Struct, frozen=True, array_like=True, gc=False):
    """How a job ended: with a visit or a pause. Either way its host is free again after `rest` seconds."""

    id: int
    visit: Visit | None
    paused: Paused | None
    memory: bytes | None
    rest: float


class Setup(Struct, frozen=True):
    settings: Settings
    model: bytes


class Order(Struct, frozen=True):
    jobs: list[Job]
    workers: int  # how many share the budgets


class Report(Struct, frozen=True):
    outcomes: list[Outcome]
    wanted: int
