"""Every error that the package raises on purpose.

SidecarError
    InvalidInput      the caller can mend it: an option, a document, a file, a setting
        TooLarge      past a stated limit
    OutOfTime         the time budget for clustering ran out
    BackendError      no whole answer came from a search server
        BackendTimeout
"""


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
