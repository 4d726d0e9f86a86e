"""Seeded random requests against a worker whose memory and processor time are capped.

Whatever is sent, the answer is a result or a refusal in the backend's envelope, and it comes cheaply.
Options come from their declaration, so a new one is covered as soon as it exists.
SHOC_TEST_FUZZ_ROUNDS makes a longer run.
"""

import gzip
import json
import os
import random
import re
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest

from sidecar.clustering.options import describe_options
from sidecar.search.options import SearchOptions
from tests.search.asking import batch
from tests.serving import running_sidecar
from tests.web.conftest import SUBJECTS, Rig
from tests.web.wire import MEGABYTE, stand_in

ROUNDS = int(os.environ.get("SHOC_TEST_FUZZ_ROUNDS", 200))
TIME_BUDGET = 2
MOST_SECONDS = TIME_BUDGET + 1  # of processor time, for one request
MOST_GROWTH = 150 * MEGABYTE

OPTIONS = describe_options(SearchOptions)
TITLES = [f"Jaguar {text}" for texts in SUBJECTS.values() for text in texts] * 4
WORDS = [
    *[
        "jaguar",
        "cars",
        "big cats",
        "title",
        "body",
        "subject",
        "_id",
        "_shoc",
        "_shoc.a",
        "shoc",
        "en",
        "zh",
    ],
    *["all", "top", "auto", "rotated", "orthogonal", "signature", "asc", "_count", "true", "1", "*", "a.b.c"],
    *[
        "",
        " ",
        "\0",
        "\ud800",
        "\udc00x",
        "\ufdd0",
        "\r\nX: 1",
        '"',
        "\\",
        "İß",
        "東京",
        "e" + "\u0301" * 150,
        "👩‍👩‍👧",
    ],
]
NUMBERS = [0, 1, 2, 3, 5, 100, 2000, 10_000, -1, 2**31, 2**64, 10**400, 0.5, 1e-320, 1e308, -0.0]
PATTERN_PARTS = [
    *[
        "a",
        ".",
        ".*",
        "\\w+",
        "\\pL",
        "[a-z]",
        "[^",
        "(a|bc)",
        "(a*)*",
        "(.+)+$",
        "(",
        ")",
        "|",
        "\\",
        "\\1",
        "\\b",
    ],
    *["{1000}", "{1 000}", "{0,999}", "{99}", "(?x)", "(?i)", "(?=a)", "(?R)", "{e<=9}", "*", "?", "+"],
]
KEYS = [
    *[
        "aggs",
        "aggregations",
        "shoc",
        "terms",
        "field",
        "meta",
        "size",
        "order",
        "query",
        "match",
        "bool",
        "filter",
    ],
    *[
        "post_filter",
        "term",
        "highlight",
        "fields",
        "sort",
        "collapse",
        "pit",
        "knn",
        "retriever",
        "ext",
        "_shoc",
    ],
    *[
        "buckets_path",
        "max_bucket",
        "bucket_sort",
        "query_string",
        "hybrid",
        "index",
        "source",
        "id",
        "params",
    ],
]
ENDPOINTS = ["_search"] * 4 + [
    *["_msearch", "_search/template", "_msearch/template", "_search_with_clusters", "_count", "_async_search"]
]
PARAMETERS = ["shoc", "filter_path", "pretty", "typed_keys", "q", "source", "format", "scroll", "size"]


def any_value(chance, depth=0):
    match chance.randrange(8 if depth < 4 else 5):
        case 0 | 1:
            return chance.choice(WORDS)
        case 2:
            return chance.choice(NUMBERS)
        case 3:
            return chance.choice([None, True, False])
        case 4:
            return chance.choice(WORDS) * chance.choice([2, 60, 3_000])
        case 5:
            return [any_value(chance, depth + 1) for _ in range(chance.randrange(4))]
    return {chance.choice(KEYS + WORDS[:9]): any_value(chance, depth + 1) for _ in range(chance.randrange(4))}


def any_entry(chance):
    pattern = "".join(chance.choices(PATTERN_PARTS, k=chance.randint(1, 6)))
    nested = f"(({pattern}){chance.choice(['{1000}', '{30}', '*'])}){chance.choice(['{1000}', '{30}', '+'])}"
    glob = "".join(chance.choices(["*", "?", "a", " ", "jaguar"], k=chance.randint(1, 40)))
    return chance.choice(
        [f"/{pattern}/", f"/{nested}/", glob, glob, chance.choice(WORDS), chance.choice(WORDS)]
    )


def any_repeats(chance):
    """A valid pattern whose counted repeats multiply."""
    pattern, spaced = chance.choice(["a", "(a|bc)" * 25, "\\w", "[^x]"]), chance.random() < 0.5
    for _ in range(chance.randint(1, 3)):
        pattern = f"({pattern}){{{chance.choice(['1 000', '1 00'] if spaced else ['1000', '100', '1,30'])}}}"
    return f"/(?x){pattern}/" if spaced else f"/{pattern}/"


def any_dictionary(chance):
    if chance.random() < 0.3:
        return {"synonyms": [[f"a{chance.choice(WORDS)}", chance.choice(WORDS)], chance.choice(WORDS)]}
    entries = [chance.choice([any_entry, any_repeats])(chance) for _ in range(chance.randint(1, 3))]
    return {chance.choice(["exclude_labels", "stop_words"]): entries}


def any_options(chance):
    """Mostly values of the right type, so that the request gets past the checks."""
    options = {}
    for name in chance.sample(sorted(OPTIONS), chance.randint(1, 3)):
        default = OPTIONS[name].default
        if chance.random() < 0.2:
            options[name] = any_value(chance)
        elif isinstance(default, tuple):
            entries = [any_entry(chance) for _ in range(chance.choice([1, 1, 2, 5]))]
            entries = [f"{entry}{n or ''}" for entry in entries for n in range(chance.choice([1, 1, 90]))]
            options[name] = [entries[:100], ["jaguar", "car"]] if name == "synonyms" else entries
        elif isinstance(default, bool):
            options[name] = not default
        else:
            options[name] = chance.choice(NUMBERS if "number" in OPTIONS[name].allowed else WORDS)
    return options


def mutated(chance, value):
    """The same JSON with one value replaced, or one key added, somewhere in it."""
    if not isinstance(value, dict) or chance.random() < 0.1:
        return any_value(chance)
    key = chance.choice([*value, *value, chance.choice(KEYS)])
    return value | {key: mutated(chance, value.get(key))}


def any_request(chance):
    topics = chance.choice([{"shoc": {}}, {"terms": {"field": "_shoc"}}])
    body = {"query": {"match": {"title": "jaguar"}}, "aggs": {"t": topics | {"aggs": {"n": {"max": {}}}}}}
    endpoint = chance.choice(ENDPOINTS)
    if "template" in endpoint:
        body = {"source": body}
    elif endpoint == "_search_with_clusters":
        body = {"search_request": {}, "query_hint": "", "field_mapping": {"title": ["_source.title"]}}
    for _ in range(chance.randint(1, 3)):
        body = mutated(chance, body)
    text = json.dumps(body).encode()
    if chance.random() < 0.03:
        unit = chance.choice([b"{},", b"[],", b"1.5,", b'"ab",', b'{"a":{}},'])
        text = b'{"ext":[' + unit * (chance.choice([300_000, 9_000_000]) // len(unit)) + b"1]," + text[1:]
    if "_msearch" in endpoint:
        text = (
            json.dumps(chance.choice([{}, mutated(chance, {"index": "a"})])).encode() + b"\n" + text + b"\n"
        )
    if chance.random() < 0.2:
        at, filler = (
            chance.randrange(len(text)),
            chance.choice([b"{},", b"[", b"\n", b"/*", b"\xff", b"\\u", b"9"]),
        )
        text = text[:at] + filler * chance.choice([1, 5_000, 1_000_000]) + text[at + chance.randrange(2) :]
    values = [quote(chance.choice(WORDS), errors="surrogatepass") for _ in PARAMETERS]
    query = "&".join(
        chance.sample([f"{n}={v}" for n, v in zip(PARAMETERS, values, strict=True)], chance.randrange(2))
    )
    zipped = chance.random() < 0.2
    headers = {"Content-Encoding": "gzip"} if zipped else None
    return f"/a/{endpoint}?{query}", gzip.compress(text, 1) if zipped else text, headers


def find_the_same_hits(exchange):
    """Damaged searches go to no real server, which others share and which some of them could harm."""
    hits = [{"_index": "a", "_id": str(n), "_source": {"title": title}} for n, title in enumerate(TITLES)]
    answer = {"hits": {"total": {"value": len(hits), "relation": "eq"}, "hits": hits}}
    if exchange.command == "GET":
        answer = {}
    elif "_render" in exchange.target:
        answer = {"template_output": json.loads(exchange.body).get("source")}
    elif "_msearch" in exchange.target:
        answer = {"responses": [answer] * min(exchange.body.count(b"\n") // 2, 200)}
    exchange.reply(body=json.dumps(answer).encode())


@pytest.fixture(scope="module")
def capped():
    with stand_in() as node, running_sidecar(node.url, "--time-budget", TIME_BUDGET) as sidecar:
        if psutil.LINUX:
            [worker] = sidecar.workers()
            worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + 600 * MEGABYTE,) * 2)
            worker.rlimit(psutil.RLIMIT_CPU, (30 + ROUNDS,) * 2)
        yield Rig(node, sidecar)


def peak_memory(worker):
    if not psutil.LINUX:
        return worker.memory_info().rss
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1])


def survives(capped, requests):
    """The statuses that the requests got."""
    [worker] = capped.sidecar.workers()
    memory, log_length, statuses = peak_memory(worker), len(capped.sidecar.log), []
    for target, body, headers in requests:
        spent = sum(worker.cpu_times()[:2])
        answer = capped.call("POST", target, body, headers)
        sent = f"{target} {body!r:.600}"
        assert '"error"' not in capped.sidecar.log[log_length:], f"{sent}\n{capped.sidecar.log[-3000:]}"
        assert answer.status == 200 or answer.json()["status"] == answer.status != 500, sent
        assert sum(worker.cpu_times()[:2]) - spent < MOST_SECONDS, sent
        assert peak_memory(worker) - memory < MOST_GROWTH, sent
        statuses.append(answer.status)
    return statuses


def test_options_in_searches(capped, backend_url, jaguars):
    capped.node.behave(lambda exchange: exchange.forward(backend_url))
    chance = random.Random(1)
    bodies = ({"aggs": {"t": {"shoc": any_options(chance)}}} for _ in range(ROUNDS))
    statuses = survives(capped, ((f"/{jaguars}/_search", body, None) for body in bodies))
    assert min(statuses.count(200), statuses.count(400)) > ROUNDS / 10


def test_options_and_documents_of_the_callers_own(capped):
    chance = random.Random(2)

    def body():
        odd = [{chance.choice(["title", "snippet", "id", "body"]): any_value(chance, 3)} for _ in range(2)]
        return {"documents": [{"title": title} for title in TITLES] + odd} | any_options(chance)

    statuses = survives(capped, (("/_shoc/cluster", body(), None) for _ in range(ROUNDS)))
    assert min(statuses.count(200), statuses.count(400)) > ROUNDS / 20


def test_dictionaries(capped):
    chance, documents = random.Random(4), [{"title": f"{title} {'a' * 39}"} for title in TITLES]
    bodies = ({"documents": documents} | any_dictionary(chance) for _ in range(ROUNDS))
    statuses = survives(capped, (("/_shoc/cluster", body, None) for body in bodies))
    assert min(statuses.count(200), statuses.count(400)) > ROUNDS / 10


def test_a_batch_of_many_costly_dictionaries(capped):
    capped.node.behave(find_the_same_hits)
    search = {"aggs": {"t": {"shoc": {"exclude_labels": ["/\\pL{100}/"]}}}}
    survives(capped, [("/a/_msearch", batch(*[{}, search] * 200), None)])


def test_damaged_requests(capped):
    capped.node.behave(find_the_same_hits)
    chance = random.Random(3)
    statuses = survives(capped, (any_request(chance) for _ in range(2 * ROUNDS)))
    assert min(statuses.count(200), statuses.count(400)) > ROUNDS / 10
