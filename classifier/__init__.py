"""Bytes in, verdict out. No network, no event loop, and no import of `crawler`.

The public names are imported when first used, so that commands which score nothing start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from classifier.document import Document, Example, Zone
    from classifier.errors import UserError
    from classifier.estimator import PageClassifier
    from classifier.evaluation import evaluate
    from classifier.model.scorer import Scorer, Verdict
    from classifier.model.weights import Model
    from classifier.training import train

__all__ = [
    "Document",
    "Example",
    "Model",
    "PageClassifier",
    "Scorer",
    "UserError",
    "Verdict",
    "Zone",
    "evaluate",
    "train",
]
_HOMES = {
    "Document": "document", "Example": "document", "Zone": "document", "UserError": "errors",
    "Model": "model.weights", "Scorer": "model.scorer", "Verdict": "model.scorer",
    "PageClassifier": "estimator", "evaluate": "evaluation", "train": "training",
}  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
