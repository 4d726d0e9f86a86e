"""Every error that the package raises on purpose.

SidecarError
    InvalidInput      the caller can mend it: an option, a document, a file, a setting
        TooLarge      past a stated limit
    OutOfTime         the time budget for clustering ran out
    BackendError      no whole answer came from a search server
        BackendTimeout
"""

import traceback


class SidecarError(Exception):
    """The message is fit to show to the caller."""


class InvalidInput(SidecarError, ValueError):
    """The message names the cause and the remedy."""


class TooLarge(InvalidInput):
    pass


class OutOfTime(SidecarError):
    pass


class BackendError(SidecarError):
    pass


class BackendTimeout(BackendError):
    pass


def frames_of(error: BaseException) -> list[str]:
    """Where it was raised. Unlike its message, that cannot quote a query or a document."""
    return [f"{at.filename}:{at.lineno} in {at.name}" for at in traceback.extract_tb(error.__traceback__)]
