"""The README's example, sent to the demo's documents through a real sidecar."""

import json
import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

from sidecar.cli.demo import INDEX
from sidecar.cli.flags import DEFAULT_PORT
from sidecar.demo import corpus
from tests.web.wire import call

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")


def paths_in(value, path=""):
    """Every path of keys, with all levels of subtopics counted as one."""
    if isinstance(value, list):
        return {found for item in value for found in paths_in(item, path)}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in paths_in(item, f"{path}.{key}")}
    return {f"{path.replace('.subtopics.buckets', '')}: {type(value).__name__}"}


def test_the_example_answers_as_shown(backend, sidecar_url, index_name):
    """The labels depend on the versions of Python, NumPy and SciPy, so only what they share is checked."""
    command, shown = re.search(r"```sh\n(curl .*?)```.*?```json\n(.*?)```", README, re.DOTALL).groups()
    words = shlex.split(command.replace("\\\n", ""))
    url = urlsplit(next(word for word in words if word.startswith("http://")))
    header, body = (words[words.index(flag) + 1] for flag in ("-H", "-d"))
    assert (url.port, url.path) == (DEFAULT_PORT, f"/{INDEX}/_search")

    corpus.load(backend, index_name)
    target = f"/{index_name}/_search?{url.query}"
    answer = call(sidecar_url, "POST", target, body.encode(), dict([header.split(": ")])).json()
    assert paths_in(answer) == paths_in(json.loads(shown))

    asked = json.loads(body)
    *topics, other = answer["aggregations"]["topics"]["buckets"]
    counts = [topic["doc_count"] for topic in topics]
    assert 3 <= len(topics) <= asked["aggs"]["topics"]["shoc"].get("size", 15)
    assert counts == sorted(counts, reverse=True)
    assert other["key"] == "Other topics"
    assert other["doc_count"] < sum(counts)

    keys = {topic["key"] for topic in topics}
    assert asked["query"]["multi_match"]["query"].title() not in keys
    assert len(answer["hits"]["hits"]) == asked["size"]
    assert all(hit["_shoc"]["topics"][0]["key"] in keys | {other["key"]} for hit in answer["hits"]["hits"])
