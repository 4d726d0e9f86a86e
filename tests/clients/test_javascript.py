"""OpenSearch's real JavaScript client."""

import json
import subprocess
from pathlib import Path

from tests.search.asking import search, topics_of, with_topics
from tests.search.corpus import documents


def test_index_search_and_drill_into_a_topic(node, sidecar_url, index_name):
    command = [node, Path(__file__).with_name("topics.mjs"), sidecar_url, index_name]
    given = json.dumps(list(documents(120)))
    run = subprocess.run(command, input=given, capture_output=True, text=True, timeout=60)
    assert run.returncode == 0, run.stderr
    seen = json.loads(run.stdout)
    expected = search(sidecar_url, f"/{index_name}/_search", with_topics())
    assert seen["indexed"] == 120
    assert topics_of(seen["found"]) == topics_of(seen["batched"]) == topics_of(expected)
    assert seen["found"]["hits"] == expected["hits"]
    assert seen["inside"] == topics_of(expected)[0]["doc_count"]
    assert seen["refused"][0] == 400
    assert "Option [size]" in seen["refused"][1]
