"""The shipped specifications, drawn by the real Vega from real answers.

OpenSearch Dashboards itself does not run here. `draw` does to a specification what its Vega plugin does.
"""

import json
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest
import urllib3

from tests.serving import running_sidecar
from tests.ui.articles import EACH, articles, indexed

FOLDER = Path(__file__).parents[2] / "dashboards"
NAMES = ["topic-bars", "topic-treemap", "topics-over-time"]
FEWER_CARS = {"query_string": {"query": "NOT gearbox"}}  # so that topics differ in size
PARAMETERS = "ignore_unavailable=true&track_total_hits=true&timeout=30000ms&preference=1"
WHOLE_YEAR = ("2024-01-01", "2024-12-31")


@pytest.fixture(scope="module")
def index(backend_url):
    with indexed(backend_url, articles()) as name:
        yield name


def milliseconds(day):
    return int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() * 1000)


def filled(node, dashboard):
    """`node` with the dashboard's clauses and times in the place of their placeholders."""
    start, end = dashboard["period"]
    match node:
        case {"%timefilter%": True}:
            return {"gte": start, "lte": end, "format": "strict_date_optional_time"}
        case {"%timefilter%": bound}:
            return milliseconds({"min": start, "max": end}[bound])
        case {"interval": {"%autointerval%": _}}:  # under any other key, Dashboards leaves it as it is
            return filled(node | {"interval": dashboard["interval"]}, dashboard)
        case dict():
            return {key: filled(child, dashboard) for key, child in node.items()}
        case [str(placeholder), *rest]:
            clause = re.fullmatch(r"%dashboard_context-(must|must_not|filter)_clause%", placeholder)[1]
            return [*dashboard.get(clause, ()), *(filled(child, dashboard) for child in rest)]
    return node


@pytest.fixture
def draw(node, sidecar_url, index):
    def draw(name, url=sidecar_url, index=index, **dashboard):
        spec = json.loads((FOLDER / f"{name}.vg.json").read_text())
        request = spec["data"][0].pop("url")
        # Dashboards refuses these two beside a query.
        assert not request.keys() & {"%context%", "%timefield%"}
        body = filled(request["body"], {"period": WHOLE_YEAR, "interval": "1w"} | dashboard)
        target = f"{url}/{index}/_search?{PARAMETERS}"
        spec["data"][0]["values"] = answer = urllib3.request("POST", target, json=body).json()
        script = Path(__file__).with_name("render.mjs")
        run = subprocess.run([node, script], input=json.dumps(spec), capture_output=True, text=True)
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


def test_a_bar_is_as_long_as_its_topic_is_large(draw):
    drawn = draw("topic-bars", filter=[FEWER_CARS])
    assert len(set(counts(drawn["buckets"]).values())) > 1
    unit = drawn["shapes"][0]["width"] / drawn["shapes"][0]["hits"]
    assert {bar["label"]: round(bar["width"] / unit) for bar in drawn["shapes"]} == counts(drawn["buckets"])
    assert all(label[:20] in drawn["words"] for label in counts(drawn["buckets"]))


def test_a_tile_is_as_large_as_its_topic_and_holds_its_subtopics(draw):
    drawn = draw("topic-treemap", filter=[FEWER_CARS])
    areas = {tile["label"]: tile["width"] * tile["height"] for tile in drawn["shapes"] if tile["depth"] == 1}
    hits = counts(drawn["buckets"])
    shares = {label: count / sum(hits.values()) for label, count in hits.items()}
    assert {label: area / sum(areas.values()) for label, area in areas.items()} == pytest.approx(
        shares, abs=0.01
    )
    subtopics = counts(inner for bucket in drawn["buckets"] for inner in bucket["subtopics"]["buckets"])
    assert subtopics
    assert {tile["label"]: tile["hits"] for tile in drawn["shapes"] if tile["depth"] == 2} == subtopics


@pytest.mark.parametrize("interval", ["24h", "1w", "30d", "1y"])
def test_a_topic_rises_only_when_its_hits_were_written(draw, interval):
    drawn = draw("topics-over-time", interval=interval)
    for label, count in counts(drawn["buckets"]).items():
        assert sum(bar["hits"] for bar in drawn["shapes"] if bar["label"] == label) == count
    assert all((bar["height"] > 0) == (bar["hits"] > 0) and bar["width"] > 0 for bar in drawn["shapes"])
    sedans = [bar["time"] for bar in drawn["shapes"] if "sedan" in bar["label"].lower() and bar["hits"]]
    assert max(sedans) < milliseconds("2024-03-01")


@pytest.mark.parametrize("name", NAMES)
def test_the_dashboards_query_and_time_filter_both_apply(draw, name):
    drawn = draw(
        name,
        must=[{"query_string": {"query": "NOT subject:cars"}}],
        must_not=[{"match": {"subject": "cats"}}],
        period=("2024-01-01", "2024-06-25"),  # before the guitars
    )
    assert drawn["total"] == EACH == drawn["meta"]["shoc"]["sampled"]
    assert drawn["shapes"]
    assert not re.search("sedan|big cat|guitar", drawn["words"].lower())


def test_of_many_matches_the_charts_show_an_even_sample_and_not_the_oldest(draw, backend_url):
    by_age = sorted(articles(), key=lambda article: article["modified"])
    copies = [article | {"_id": f"{article['_id']}-{n}"} for article in by_age for n in range(25)]
    with indexed(backend_url, copies) as many:
        drawn = [draw(name, index=many) for name in NAMES]
    assert counts(drawn[0]["buckets"]) == counts(drawn[1]["buckets"]) == counts(drawn[2]["buckets"])
    newest = sum(bar["hits"] for bar in drawn[2]["shapes"] if bar["time"] > milliseconds("2024-06-22"))
    assert 200 < newest < 350  # a quarter of the 1,000 that are read


@pytest.mark.parametrize("name", NAMES)
def test_a_click_filters_the_dashboard_to_that_topic(draw, name):
    drawn = draw(name)
    [added] = drawn["filters"]
    assert draw(name, filter=[added["query"]])["total"] == counts(drawn["buckets"])[added["alias"]]


@pytest.mark.parametrize("name", NAMES)
def test_no_hits_say_so(draw, name):
    assert draw(name, period=("2001-01-01", "2001-02-01"))["words"].strip() == "No results"


def test_a_failed_clustering_shows_its_reason(draw, backend_url):
    with running_sidecar(backend_url, "--time-budget", 0.000001) as sidecar:
        for name in NAMES:
            drawn = draw(name, url=sidecar.url)
            assert drawn["meta"]["shoc"]["error"][:40] in drawn["words"]
