"""`POST /_shoc/cluster`: the Python API over HTTP, for documents that the caller already holds."""

import codecs
import time

import msgspec

from sidecar.clustering.options import ClusterOptions, option_warnings, parse_options
from sidecar.errors import InvalidInput, TooLarge
from sidecar.search.clusterer import Clusterer, Overloaded
from sidecar.search.config import Limits, SearchConfig
from sidecar.search.options import MAX_WINDOW_SIZE
from sidecar.search.request.scanning import plain_size
from sidecar.search.resources.memory import hold
from sidecar.search.resources.threads import offload
from sidecar.search.wire.bodies import plain_body
from sidecar.search.wire.jsontext import Json, check_depth, decode_for_reading, encode
from sidecar.search.wire.messages import Reply, Request
from sidecar.search.wire.replies import JSON_HEADERS

MAX_DOCUMENTS = MAX_WINDOW_SIZE
# Each `[]` or `{}` takes thirty times its size once it is parsed.
MAX_BRACKETS = 500_000

_OBJECT = msgspec.json.Decoder(Json)


async def answer_cluster(request: Request, clusterer: Clusterer, config: SearchConfig) -> Reply:
    deadline = time.monotonic() + config.time_budget
    size = plain_size(request, config.limits)
    with clusterer.admission() as admitted:
        if not admitted:
            raise Overloaded
        documents, query, options, warnings = await offload(_parse, request, config, size=size)
        result = await clusterer.cluster(documents, query, options, deadline)
    pretty = request.url.flag("pretty")
    notes = {"warnings": warnings} if warnings else {}
    return Reply(200, JSON_HEADERS, await offload(lambda: encode(result.to_dict() | notes, pretty=pretty)))


def _parse(request: Request, config: SearchConfig) -> tuple[list[Json], str, ClusterOptions, list[str]]:
    values = _decode(request, config.limits)
    documents, query = values.pop("documents", None), values.pop("query", "")
    if not isinstance(documents, list):
        raise InvalidInput("The body needs [documents]: a list of objects, each with a title or a snippet.")
    if len(documents) > MAX_DOCUMENTS:
        raise TooLarge(f"[documents] holds {len(documents):,}. Send at most {MAX_DOCUMENTS:,}.")
    complete = config.defaults.as_defaults_for(values, ClusterOptions.__struct_fields__)
    options = parse_options(ClusterOptions, complete)
    return documents, query, options, option_warnings(options, values)


def _decode(request: Request, limits: Limits) -> Json:
    body = plain_body(request, limits.body_size).removeprefix(codecs.BOM_UTF8)
    brackets = body.count(b"[") + body.count(b"{")
    if brackets > MAX_BRACKETS:
        raise TooLarge(f"The body holds over {MAX_BRACKETS:,} opening brackets. Send only what is clustered.")
    hold(3 * len(body) + 100 * brackets + 40 * body.count(b",") + 15 * body.count(b'"'))  # as measured
    try:
        values = decode_for_reading(body, _OBJECT)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The body must be a JSON object with [documents]: {error}.") from None
    check_depth(values, limits.json_depth)
    return values
