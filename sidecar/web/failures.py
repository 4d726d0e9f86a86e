"""Every exception's answer, in the backend's error envelope."""

from dataclasses import replace

from sidecar.errors import BackendError, BackendTimeout, InvalidInput, OutOfTime
from sidecar.search.wire.messages import Reply
from sidecar.search.wire.replies import envelope_reply, error_reply, refusal
from sidecar.web.caller import Stalled
from sidecar.web.logs import log

_ANSWERS = [  # subclasses first
    (OutOfTime, 503, "shoc_busy_exception"),
    (BackendTimeout, 504, "shoc_backend_timeout_exception"),
    (BackendError, 502, "shoc_backend_exception"),
]


def failure_reply(error: Exception, opaque_id: str | None) -> Reply:
    if isinstance(error, Stalled):
        reply = error_reply(408, "shoc_upload_timeout_exception", str(error))
        return replace(reply, headers=(*reply.headers, ("connection", "close")))
    if isinstance(error, InvalidInput):
        return envelope_reply(refusal(error))
    if isinstance(error, BackendError):
        log.warning("backend_error", extra={"detail": str(error), "opaque_id": opaque_id})
    for kind, status, name in _ANSWERS:
        if isinstance(error, kind):
            return error_reply(status, name, str(error))
    log.error("internal_error", exc_info=error, extra={"opaque_id": opaque_id})
    return error_reply(500, "shoc_internal_exception", "The sidecar failed. Its log says where.")
