"""Floors under the quality of the topics, and proof that they hold up the main weights.

The floors lie a little under the scores on Python 3.11 and 3.14. A change that falls through one is
probably harmful: check it with `make quality` before you lower the floor.
"""

import numpy as np
import pytest
from msgspec.structs import replace

import sidecar
from benchmarks.labelled_sets import score, steadiness
from tests.clustering.docstrings import long_sets, short_sets

FLOORS = {
    "short": {"bcubed": 0.605, "screen": 0.66, "named": 0.52, "strays left out": 0.3, "steady": 0.84},
    "long": {"bcubed": 0.625, "screen": 0.69, "named": 0.39, "strays left out": 0.1, "steady": 0.7},
}
ENGINE = "sidecar.clustering"


@pytest.fixture(scope="module")
def sets():
    return {"short": short_sets(30), "long": long_sets(28)}


def scores(result_set, with_steadiness=False, **options):
    documents = result_set["documents"]
    result = sidecar.cluster(documents, **options)
    found = score(result_set, result.to_dict()["clusters"])._asdict()
    strays = [position for position, document in enumerate(documents) if not document["topic"]]
    found["strays left out"] = np.isin(strays, result.other).mean()
    if with_steadiness:
        fewer = sidecar.cluster(documents[1:], **options)
        found["steady"] = steadiness(*([topic.label for topic in each.topics] for each in (result, fewer)))
    return found


def below_the_floors(sets, kind, **options):
    """The mean scores that are too low."""
    rows = [scores(result_set, **options) for result_set in sets[kind]]
    means = {name: round(float(np.mean([row[name] for row in rows])), 3) for name in rows[0]}
    return {name: mean for name, mean in means.items() if mean < FLOORS[kind].get(name, 0)}


@pytest.mark.parametrize("kind", FLOORS)
def test_topics_are_right_well_named_and_steady(sets, kind):
    assert below_the_floors(sets, kind, with_steadiness=True) == {}


@pytest.mark.parametrize(
    ("constant", "neutral", "kind"),
    [
        pytest.param("methods.rotated.similarity.IDF_POWER", 0, "long", id="rarity"),
        pytest.param("methods.rotated.similarity.EMBEDDING_SHARE", 0, "short", id="no embeddings"),
        pytest.param("methods.rotated.similarity.EMBEDDING_SHARE", 1, "long", id="only embeddings"),
        pytest.param("methods.rotated.linkage.CENTRING", 1e-9, "long", id="centring"),
        pytest.param("terms.counts.TITLE_WEIGHT", 1, "long", id="titles"),
    ],
)
def test_a_floor_gives_way_without_a_main_weight(sets, monkeypatch, constant, neutral, kind):
    monkeypatch.setattr(f"{ENGINE}.{constant}", neutral)
    assert below_the_floors(sets, kind).keys() & {"bcubed", "screen"}


@pytest.mark.parametrize(
    ("option", "value", "harmed"),
    [
        ("merge_threshold", 1, "bcubed"),
        ("merge_threshold", 0.001, "bcubed"),
        ("strength", 1, "screen"),
        ("strength", 0.001, "strays left out"),
    ],
)
def test_a_floor_gives_way_when_a_threshold_passes_all_or_nothing(sets, option, value, harmed):
    assert harmed in below_the_floors(sets, "short", **{option: value})


def test_a_floor_gives_way_when_groups_are_named_by_their_worst_keywords(sets, monkeypatch):
    monkeypatch.setattr(
        f"{ENGINE}.pipeline.weighed_by_meaning",
        lambda keywords, *_: replace(keywords, scores=1 / keywords.scores),
    )
    assert "named" in below_the_floors(sets, "short")
