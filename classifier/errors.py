"""The one kind of error that is the user's to fix."""

from importlib import import_module
from types import ModuleType


class UserError(ValueError):
    """A wrong call or a bad input. The message is one sentence that names the cause."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        command = f'pip install ".[{extra}]"'
        raise UserError(f"This needs the '{extra}' extra: run {command} in the bayescrawl checkout.") from error
