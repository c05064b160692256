"""The one family of errors. Each message names the cause, the place and the way out."""


class KpreasonError(Exception):
    """kpreason refused to go on; the store is as it was."""


class InputError(KpreasonError):
    """A file, a query, a rule, a term or a setting cannot be used."""


class FormatError(InputError):
    """An answer cannot be written in any format that was asked for."""


class RequestError(InputError):
    """An HTTP request breaks the protocol."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class ConflictError(InputError):
    """A verdict or an undo would overwrite one that its author has not seen."""


class ForbiddenError(KpreasonError):
    """The request is well formed, but not allowed."""


class LimitError(KpreasonError):
    """The work would pass a stated limit of size or time."""


class BusyError(KpreasonError):
    """The server has no more time or room for the request."""


class StoreError(KpreasonError):
    """The store cannot be opened, read or written."""


class LockedError(StoreError):
    """Another program holds the store."""


class ReasonerError(KpreasonError):
    """An external reasoner is missing or has failed."""
