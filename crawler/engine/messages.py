"""What the coordinator and its workers say to each other."""

from msgspec import Struct

from crawler.settings import Settings
from crawler.store.records import Validators
from crawler.visit.results import Findings


class Job(Struct, array_like=True, gc=False):
    id: int
    site: str
    host: str  # the one that this job needs, without `www.`
    depth: int = 0
    root: str | None = None  # for a category page, the branch that is being walked
    validators: Validators | None = None
    fetch_log: bytes | None = None  # of a paused visit
    logged: bool = False
    urgency: int = 0  # above zero, it starts at once even in a full worker; the higher, the sooner
    memory: bytes | None = None  # of the host
    memory_age: float = 0  # seconds since the coordinator received it
    stay_away: float = 0  # what is left of the host's Retry-After
    has_turn: bool = True  # without it, the job has only a copy of the memory, and makes no request


class Paused(Struct, frozen=True, array_like=True, gc=False):
    host: str
    seconds: float
    fetch_log: bytes | None
    gave_way: bool = False  # to an urgent job


class Outcome(Struct, frozen=True, array_like=True, gc=False):
    """How a job ended: with findings or a pause. Either way its host is free again after `rest` seconds."""

    id: int
    findings: Findings | None
    paused: Paused | None
    memory: bytes | None = None
    rest: float = 0
    away: float = 0  # seconds for which the host has asked to be left alone
    answers_others: bool = False  # the memory is likely to be all that the jobs in the host's queue need


class Setup(Struct, frozen=True):
    settings: Settings
    model_path: bytes = b""  # for a worker on this machine,
    model: bytes = b""  # and the file itself for one of a cluster


class Order(Struct, frozen=True):
    jobs: list[Job]
    workers: int  # how many share the budgets


class Report(Struct, frozen=True):
    outcomes: list[Outcome]
    wanted: int
    urgent_wanted: int
    log: list[str]
    has_compiled: bool  # and so holds the compiler's 400 MB, which a new worker would not
