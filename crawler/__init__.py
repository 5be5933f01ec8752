"""Crawl sites and classify them as they arrive. docs/python.md has examples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from classifier.errors import UserError
    from classifier.state import State
    from crawler.jobs.audit import audit
    from crawler.jobs.crawl import Crawl
    from crawler.jobs.forget import forget
    from crawler.jobs.harvest import harvest
    from crawler.jobs.rescore import rescore
    from crawler.rows import CorpusRow, Row
    from crawler.standing.run import Run

__all__ = ["CorpusRow", "Crawl", "Row", "Run", "State", "UserError", "audit", "forget", "harvest", "rescore"]

# Imported on first use, so that a command loads only what it needs.
_HOMES = {
    "CorpusRow": "crawler.rows",
    "Crawl": "crawler.jobs.crawl",
    "Row": "crawler.rows",
    "Run": "crawler.standing.run",
    "State": "classifier.state",
    "UserError": "classifier.errors",
    "audit": "crawler.jobs.audit",
    "forget": "crawler.jobs.forget",
    "harvest": "crawler.jobs.harvest",
    "rescore": "crawler.jobs.rescore",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'crawler' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
