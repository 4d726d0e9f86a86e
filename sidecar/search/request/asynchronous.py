"""An asynchronous search with topics runs as an ordinary one, and is answered as already finished.

A later poll would reach the backend alone, which knows no topics. So the answer has no id to poll with.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from sidecar.search.request.recognition import Endpoint, Recognised
from sidecar.search.wire.jsontext import Json

_ASYNCHRONOUS_ONLY = {"wait_for_completion_timeout", "keep_on_completion", "keep_alive", "index"}


def to_search(submitted: Recognised) -> tuple[Recognised, Callable[[Any], Json]]:
    """The ordinary search, and a function that wraps its answer."""
    target = submitted.request.url
    elastic = target.path.removesuffix("/").endswith("/_async_search")
    started = _now()

    def finished(response: Any) -> Json:
        times = {"start_time_in_millis": started, "expiration_time_in_millis": (ended := _now())}
        if not elastic:
            return {"state": "SUCCEEDED", **times, "response": response}
        times["completion_time_in_millis"] = ended
        return {"is_partial": False, "is_running": False, **times, "response": response}

    # OpenSearch's plugin also takes the indices as a parameter.
    index = target.index or quote(target.get("index") or "", safe=",*")
    search = replace(target.without(_ASYNCHRONOUS_ONLY), path=f"/{index}/_search" if index else "/_search")
    request = replace(submitted.request, target=str(search))
    return replace(submitted, endpoint=Endpoint.SEARCH, request=request), finished


def _now() -> int:
    return time.time_ns() // 1_000_000
