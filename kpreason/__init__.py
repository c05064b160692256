"""Deduce and predict the missing types of a knowledge graph. Start with `Plugin`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kpreason.model.errors import (
    ForbiddenError,
    InputError,
    KpreasonError,
    LimitError,
    LockedError,
    ReasonerError,
    StoreError,
)

if TYPE_CHECKING:
    from kpreason.filling import fill
    from kpreason.plugin import Plugin
    from kpreason.server.main import serve

__version__ = "0.4.0"
__all__ = [
    "ForbiddenError",
    "InputError",
    "KpreasonError",
    "LimitError",
    "LockedError",
    "Plugin",
    "ReasonerError",
    "StoreError",
    "fill",
    "serve",
]
_LATE = {"Plugin": "kpreason.plugin", "fill": "kpreason.filling", "serve": "kpreason.server.main"}


def __getattr__(name: str) -> Any:
    """The numeric libraries load only when needed, so that `--help` is instant."""
    if name not in _LATE:
        raise AttributeError(f"module 'kpreason' has no attribute {name!r}")
    return getattr(import_module(_LATE[name]), name)
