"""The shipped specifications, drawn by the real Vega from real answers."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.dashboards.panels import DECEMBER, FOLDER, milliseconds, with_answer
from tests.sets.served import documents
from tests.sets.tickets import NEW_SUBJECT

NAMES = sorted(path.name.removesuffix(".vg.json") for path in FOLDER.glob("*.vg.json"))


@pytest.fixture
def draw(node, served):
    def draw(name, change=None, **dashboard):
        spec = with_answer(name, served.url, served.index, **dashboard)
        answer = spec["data"][0]["values"]
        answer["aggregations"]["topics"] |= change or {}
        script = Path(__file__).with_name("render.mjs")
        run = subprocess.run([node, script], input=json.dumps(spec), capture_output=True, encoding="utf-8")
        assert run.returncode == 0, run.stderr
        drawn = json.loads(run.stdout)
        assert drawn["complaints"] == []
        assert "NaN" not in drawn["svg"]
        words = " ".join(ElementTree.fromstring(drawn["svg"]).itertext())
        return (
            drawn
            | answer["aggregations"]["topics"]
            | {"words": words, "total": answer["hits"]["total"]["value"]}
        )

    return draw


def counts(buckets):
    return {bucket["key"]: bucket["doc_count"] for bucket in buckets}


def test_a_bar_is_as_long_as_its_topic_is_large_among_all_matches(draw):
    drawn = draw("topic-bars")
    assert sum(counts(drawn["buckets"]).values()) >= len(documents()) > 300
    unit = drawn["shapes"][0]["width"] / drawn["shapes"][0]["hits"]
    assert {bar["label"]: round(bar["width"] / unit) for bar in drawn["shapes"]} == counts(drawn["buckets"])
    assert all(label[:20] in drawn["words"] for label in counts(drawn["buckets"]))


def test_an_estimate_is_marked(draw):
    assert "~" not in draw("topic-bars")["words"]
    assert "~" in draw("topic-bars", {"meta": {"shoc": {"estimated": True}}})["words"]


def test_a_tile_is_as_large_as_its_topic_and_holds_its_subtopics(draw):
    drawn = draw("topic-treemap")
    areas = {tile["label"]: tile["width"] * tile["height"] for tile in drawn["shapes"] if tile["depth"] == 1}
    hits = counts(drawn["buckets"])
    shares = {label: count / sum(hits.values()) for label, count in hits.items()}
    assert {label: area / sum(areas.values()) for label, area in areas.items()} == pytest.approx(
        shares, abs=0.01
    )
    subtopics = counts(inner for bucket in drawn["buckets"] for inner in bucket["subtopics"]["buckets"])
    assert subtopics
    assert {tile["label"]: tile["hits"] for tile in drawn["shapes"] if tile["depth"] == 2} == subtopics


@pytest.mark.parametrize("interval", ["24h", "30d", "1y"])
def test_a_topic_rises_only_when_its_documents_were_written(draw, interval):
    drawn = draw("topics-over-time", interval=interval)
    for label, count in counts(drawn["buckets"]).items():
        assert sum(bar["hits"] for bar in drawn["shapes"] if bar["label"] == label) == count
    assert all((bar["height"] > 0) == (bar["hits"] > 0) and bar["width"] > 0 for bar in drawn["shapes"])
    times = [bar["time"] for bar in drawn["shapes"] if "expense" in bar["label"].lower() and bar["hits"]]
    assert min(times) >= milliseconds("2024-01-01" if interval == "1y" else "2024-11-01")


def test_the_new_subject_is_first_among_what_is_rising(draw, served):
    drawn = draw("topics-rising", period=DECEMBER)
    first = min(drawn["shapes"], key=lambda bar: bar["y"])
    assert first == drawn["shapes"][0]
    subjects = {"s": {"terms": {"field": "subject"}}}
    inside = served.answer({"query": drawn["filters"][0]["query"], "aggs": subjects})["aggregations"]["s"]
    assert inside["buckets"][0]["key"] == NEW_SUBJECT
    assert " new " in drawn["words"]
    assert "No earlier documents" in draw("topics-rising")["words"]


@pytest.mark.parametrize("name", NAMES)
def test_the_dashboards_filters_apply_and_a_click_adds_one(draw, name):
    dashboard = {
        "must": [{"query_string": {"query": "NOT subject:printer"}}],
        "must_not": [{"match_phrase": {"subject": "laptop"}}],
        "period": ("2024-03-01", "2024-11-30"),
    }
    drawn = draw(name, **dashboard)
    assert not [word for word in ("printer", "laptop", "expense") if word in drawn["words"].lower()]
    [added] = drawn["filters"]
    assert '"ids"' not in json.dumps(added["query"])  # it must hold when the time range moves
    assert (
        draw(name, filter=[added["query"]], **dashboard)["total"] == counts(drawn["buckets"])[added["alias"]]
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_chart_without_topics_says_why(draw, name):
    assert draw(name, period=("2001-01-01", "2001-02-01"))["words"].strip() == "No results"
    failed = {"meta": {"shoc": {"error": "The time ran out."}}, "buckets": []}
    assert draw(name, failed)["words"].strip() == "The time ran out."
