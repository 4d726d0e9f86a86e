import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sidecar
from sidecar.clustering import pipeline
from tests.clustering.subjects import BRANCHES, hits, subjects_of, topics, twelve

METHODS = ["rotated", "orthogonal", "signature"]
SAMPLE = hits(0, ["bread"], bread=24, stars=12) + twelve()[:6]
# More leftovers than a late sample holds, so that some are folded into the late topics in turn.
REST = hits(1, ["bread"], bread=20, stars=20, piano=70, roses=50) + twelve()[6:]


def test_later_hits_join_the_fitted_topics_without_a_new_decomposition(monkeypatch):
    result = sidecar.cluster(hits(bread=15, stars=15))
    before = result.to_dict()
    monkeypatch.setattr(pipeline, "_group", None)
    larger = result.fold_in(hits(1, bread=40, stars=25))
    assert {topic.id: topic.label for topic in larger.topics} == {t.id: t.label for t in result.topics}
    assert sorted(map(dict, map(subjects_of, topics(larger))), key=str) == [{"bread": 55}, {"stars": 40}]
    assert (larger.sampled, larger.folded_in) == (30, 65)
    assert result.to_dict() == before


@settings(max_examples=12)
@given(st.lists(st.integers(0, len(REST)), max_size=5).map(sorted), st.sampled_from(METHODS))
def test_batches_do_not_matter(cuts, method):
    options = {"sample_size": len(SAMPLE), "method": method, "map": True}
    whole, stepwise = sidecar.cluster(SAMPLE + REST, **options), sidecar.cluster(SAMPLE, **options)
    for start, end in zip([0, *cuts], [*cuts, len(REST)], strict=True):
        stepwise = stepwise.fold_in(REST[start:end])
    assert stepwise.to_dict() == whole.to_dict()
    assert stepwise.memberships(range(len(whole.ids))) == whole.memberships(range(len(whole.ids)))


@pytest.mark.parametrize("method", METHODS)
def test_a_copy_of_a_sampled_hit_lands_where_that_hit_did(method):
    result = sidecar.cluster(SAMPLE, method=method, map=True)
    larger = result.fold_in([hit | {"id": f"copy-{hit['id']}"} for hit in SAMPLE])
    count = len(SAMPLE)
    assert larger.memberships(range(count, 2 * count)) == result.memberships(range(count))
    assert larger.map.cells[count:] == result.map.cells


def test_topics_that_appear_only_past_the_sample_are_found():
    fitted = sidecar.cluster(SAMPLE)
    known = {topic.id for topic in fitted.topics}
    late = [topic for topic in topics(fitted.fold_in(REST)) if topic["id"] not in known]
    assert [(topic["phrases"][0], subjects_of(topic)) for topic in late] == [
        ("Piano Lessons", {"piano": 70}),
        ("Rose Garden", {"roses": 50}),
    ]


def test_a_single_late_topic_is_found():
    result = sidecar.cluster(hits(bread=20, stars=20)).fold_in(hits(piano=25))
    assert [(topic["phrases"][0], subjects_of(topic)) for topic in topics(result)[:1]] == [
        ("Piano Lessons", {"piano": 25})
    ]


def test_a_late_topic_gets_subtopics_where_its_hits_differ():
    result = sidecar.cluster(hits(piano=20, stars=20)).fold_in(hits(0, ["bread"], bread=40, roses=30))
    [bread] = [topic for topic in topics(result) if subjects_of(topic) == {"bread": 40}]
    branches = [{id_.split("-")[-1] for id_ in subtopic["documents"]} for subtopic in bread["clusters"]]
    assert sorted(map(sorted, branches)) == [[branch] for branch in sorted(BRANCHES)]


def test_size_keeps_the_largest_topics_of_all_hits_wherever_they_were_found():
    result = sidecar.cluster(hits(bread=20, stars=15, taxes=4), size=3).fold_in(hits(1, taxes=40, piano=30))
    assert [subjects_of(topic) for topic in topics(result)] == [{"taxes": 44}, {"piano": 30}, {"bread": 20}]


def test_assign_agrees_with_fold_in_and_changes_nothing():
    result = sidecar.cluster(SAMPLE + REST, sample_size=len(SAMPLE))
    more, before = hits(2, ["bread"], bread=4, piano=2, taxes=1), result.to_dict()
    count = len(result.ids)
    assert result.assign(more) == result.fold_in(more).memberships(range(count, count + len(more)))
    assert result.to_dict() == before


def test_a_missing_id_is_the_position_in_the_whole_window():
    result = sidecar.cluster([{"title": "a"}, {"title": "b"}]).fold_in([{"title": "c"}])
    assert result.ids == (0, 1, 2)
