"""Fetching hits, and asking again within an index's limits when the backend names one."""

import re
from functools import partial

from sidecar.search.courier import Courier, Refused
from sidecar.search.jsontext import Json, encode
from sidecar.search.request import Search
from sidecar.search.window import EMPTY_SOURCE, Window, read_window

_MOST_RETRIES = 4
_RESULT_WINDOW = re.compile(r"must be less than or equal to: \[(\d+)\] but was")
_ANALYZED_OFFSET = re.compile(r"(?:has exceeded|max_analyzed_offset\] limit) \[(\d+)\]")
_MISSING_FIELD = re.compile(r"Document with id .{1,512}? is missing field ([^\s\"\\]+)")


class Fetch:
    """Hits on their way. The request leaves when this is made."""

    def __init__(self, courier: Courier, search: Search, body: Json, subject: str, *, ranked: bool = True):
        self._ask = partial(courier.ask, search, subject=subject, ranked=ranked)
        self._courier = courier
        self.body = body
        self._pending = self._ask(body)

    def window(self) -> Window:
        for _ in range(_MOST_RETRIES):
            try:
                window = self._pending.read(read_window)
            except Refused as refused:
                if not self._asked_again(refused.answer):
                    raise
            else:
                # When only some indices object, the status is still 200.
                if not self._asked_again(encode(window.shards.failures)):
                    return window
        return self._pending.read(read_window)

    def _asked_again(self, complaints: bytes) -> bool:
        mended = self._mended(complaints.decode(errors="replace"))
        if mended == self.body:
            return False
        self.body, self._pending = mended, self._ask(mended)
        return True

    def _mended(self, complaints: str) -> Json:
        body = dict(self.body)
        if limits := _RESULT_WINDOW.findall(complaints):
            body["size"] = min(body["size"], *map(int, limits))
        if "highlight" in body and (limits := _ANALYZED_OFFSET.findall(complaints)):
            # Each product rejects the other's spelling, and their old versions reject both.
            option = "max_analyzed_offset" if self._courier.from_elasticsearch else "max_analyzer_offset"
            body["highlight"] = body["highlight"] | {option: min(map(int, limits)) - 1}
        if body["_source"] == EMPTY_SOURCE and "_source is disabled" in complaints:
            body["_source"] = False  # stored fields can still be highlighted
        if body["_source"] is not True and (missing := _MISSING_FIELD.findall(complaints)):
            # A search pipeline needs a field that the lean `_source` left out.
            body["_source"] = list(dict.fromkeys([*(body["_source"] or ()), *missing]))
        return body
