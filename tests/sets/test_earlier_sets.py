"""Sets that version 0.2 wrote: one by `shoc topics fit`, and one that the explorer offered for download."""

import json
import shutil
from pathlib import Path

import pytest

from sidecar.sets.files import read_set
from tests.sets.tickets import indexed, tickets

WRITTEN = Path(__file__).with_name("written_by_0.2")
# As version 0.2 counted the topics, each followed by its subtopics.
COUNTS = {
    "fitted.json": {
        "Password Reset, Login Rejects": [87, 33, 29, 25],
        "Paper Jam, Toner": [64, 35, 16],
        "Wifi, Connection": [55, 39, 30],
    },
    "downloaded.json": {"Password": [24], "VPN Connection": [18]},
}


@pytest.fixture(scope="module")
def index(backend_url):
    with indexed(backend_url, tickets(300)) as name:
        yield name


@pytest.mark.parametrize("name", COUNTS)
def test_the_topics_count_as_they_did(shoc, backend_url, index, name):
    checked = shoc("topics", "check", WRITTEN / name, "--index", index, "--json", "--url", backend_url)
    assert COUNTS[name] == {
        topic["label"]: [each["doc_count"] for each in [topic, *topic["subtopics"]]]
        for topic in json.loads(checked.stdout)["topics"]
    }


def test_an_update_keeps_the_topics_and_leaves_out_the_dropped_one(shoc, backend_url, index, tmp_path):
    before = read_set(WRITTEN / "downloaded.json")
    file = shutil.copyfile(WRITTEN / "downloaded.json", tmp_path / "support.json")
    shoc("topics", "fit", index, "--out", file, "--update", "--url", backend_url)
    after = read_set(file)
    assert after.topics[:2] == before.topics
    assert [topic.label for topic in after.deleted] == ["Printer"]
    added = " ".join(word for topic in after.topics[2:] for word in topic.words).lower()
    assert "laptop" in added
    assert "toner" not in added
