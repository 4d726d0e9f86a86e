"""Which callers the backend has lately accepted, so that one wrong password counts as one failed login.

A cluster may lock a user or an address out after a few failures. So the further requests for topics leave
beside the caller's own search only if the same credentials worked before. Otherwise they wait for it.
This saves time and grants nothing: every request still carries the credentials.
"""

import hashlib

from cachetools import TTLCache

from sidecar.search.wire.messages import Headers, identifying

_CALLERS = 10_000
_SECONDS = 600


class Logins:
    def __init__(self) -> None:
        self._accepted: TTLCache[bytes, bool] = TTLCache(_CALLERS, _SECONDS)

    def accepted(self, headers: Headers) -> bool:
        return _key(headers) in self._accepted

    def note(self, headers: Headers, status: int) -> None:
        if status == 200:
            self._accepted[_key(headers)] = True
        elif status == 401:
            self._accepted.pop(_key(headers), None)


def _key(headers: Headers) -> bytes:
    return hashlib.blake2b(repr(identifying(headers)).encode()).digest()
