"""What the coordinator and its workers say to each other."""

from msgspec import Struct

from crawler.settings import Settings
from crawler.store.records import Validators
from crawler.visit.results import Findings


class Job(Struct, array_like=True, gc=False):
    id: int
    site: str
    host: str  # the one that this job has to itself, without `www.`
    depth: int = 0
    root: str | None = None  # for a category page, the branch that is being walked
    validators: Validators | None = None
    fetch_log: bytes | None = None  # of a paused visit
    memory: bytes | None = None  # of the host
    logged: bool = False
    memory_age: float = 0  # seconds since the coordinator received it


class Paused(Struct, frozen=True, array_like=True, gc=False):
    host: str
    seconds: float
    fetch_log: bytes | None


class Outcome(Struct, frozen=True, array_like=True, gc=False):
    """How a job ended: with findings or a pause. Either way its host is free again after `rest` seconds."""

    id: int
    findings: Findings | None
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
