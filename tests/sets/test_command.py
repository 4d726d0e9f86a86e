"""`shoc topics`, straight against the cluster."""

import json

import pytest
from opensearchpy import helpers

from tests.sets.served import FIELD, SAMPLE
from tests.sets.tickets import NEW_SUBJECT, SUBJECTS, indexed, tickets

EARLY = [ticket for ticket in tickets(700) if ticket["subject"] != NEW_SUBJECT]
LATE = [ticket for ticket in tickets(2_500, seed=1) if ticket["created"] >= "2024-12"]


@pytest.fixture
def index(backend_url):
    with indexed(backend_url, EARLY) as name:
        yield name


@pytest.fixture
def file(tmp_path):
    return tmp_path / "topics" / "support.json"


@pytest.fixture
def fit(shoc, backend_url, index, file):
    return lambda *more, **keywords: shoc(
        "topics", "fit", index, "--out", file, "--url", backend_url, *more, **keywords
    )


@pytest.fixture
def subjects(shoc, backend, index, file):
    """By label, how many tickets of each subject the exported topic selects."""

    def subjects():
        exported = json.loads(shoc("topics", "export", file).stdout)
        aggs = {"t": exported | {"aggs": {"s": {"terms": {"field": "subject"}}}}}
        buckets = backend.search(index=index, body={"size": 0, "aggs": aggs})["aggregations"]["t"]["buckets"]
        return {
            label: {s["key"]: s["doc_count"] for s in one["s"]["buckets"]} for label, one in buckets.items()
        }

    return subjects


def main_subject(counts):
    return max(counts, key=counts.get)


def test_fit_saves_each_subject_as_words_that_take_in_later_tickets(fit, file, subjects, backend, index):
    printed = fit().stdout
    before = subjects()
    assert set(map(main_subject, before.values())) == SUBJECTS.keys() - {NEW_SUBJECT}
    assert all(max(counts.values()) >= 0.9 * sum(counts.values()) for counts in before.values())
    assert all(f"{label} ({sum(counts.values())})" in printed for label, counts in before.items())
    assert all(topic["words"] and topic["id"] for topic in json.loads(file.read_text())["topics"])

    helpers.bulk(backend, LATE, index=index, refresh=True)
    assert all(sum(subjects()[label].values()) > sum(counts.values()) for label, counts in before.items())


def test_a_query_bounds_the_set(fit, file, subjects):
    fit("printer|vpn", "--size", 4)
    assert {subject for counts in subjects().values() for subject in counts} == {"printer", "network"}
    assert json.loads(file.read_text())["options"] == {"size": 4}


def test_fit_never_overwrites_an_edited_file(fit, file):
    fit()
    fit()
    for edited in file.read_text().replace('"label": "', '"label": "My ', 1), "half a thought":
        file.write_text(edited)
        assert "Add --update" in fit(status=1).stderr
        assert file.read_text() == edited
    assert "support.json, line 1" in fit("--update", status=1).stderr
    assert file.read_text() == "half a thought"


def test_update_keeps_every_edit_and_adds_only_what_is_new(
    shoc, fit, file, subjects, backend, backend_url, index
):
    fit("--update")
    about = {label: main_subject(counts) for label, counts in subjects().items()}
    edited = json.loads(file.read_text())
    renamed = {"printer": "Equipment", "laptop": "Equipment", "password": "Signing In"}
    edited["topics"] = [
        topic | {"label": renamed.get(about[topic["label"]], topic["label"]), "note": "Seen."}
        for topic in edited["topics"]
        if about[topic["label"]] != "salary"
    ]
    edited["topics"].insert(0, {"label": "Urgent", "query": {"range": {"hours": {"lt": 1.5}}}})
    file.write_text(json.dumps(edited))
    helpers.bulk(backend, LATE, index=index, refresh=True)

    checked = json.loads(shoc("topics", "check", file, "--json", "--url", backend_url).stdout)
    assert json.loads(file.read_text()) == edited
    for _ in range(3):  # a deleted topic stays deleted
        fit("--update")
    updated = json.loads(file.read_text())
    kept, added = updated["topics"][: len(edited["topics"])], updated["topics"][len(edited["topics"]) :]
    assert kept == edited["topics"]
    assert {main_subject(subjects()[topic["label"]]) for topic in added} == {NEW_SUBJECT}
    assert checked["new_topics"][0]["label"] == added[0]["label"]


def test_a_deleted_topic_stays_away_though_its_rule_missed_many_of_its_tickets(fit, file, subjects):
    fit()
    about = {label: main_subject(counts) for label, counts in subjects().items()}
    edited = json.loads(file.read_text())
    edited["topics"] = [topic for topic in edited["topics"] if about[topic["label"]] != "printer"]
    for topic in edited["found"]:
        if about[topic["label"]] == "printer":
            topic.update(label="Old name", words=["toner"], threshold=1)
    file.write_text(json.dumps(edited))
    fit("--update")
    assert "printer" not in map(main_subject, subjects().values())


def test_update_adds_a_handful_of_tickets_only_on_request(fit, file, backend, index):
    fit()
    before = file.read_text()
    few = [
        {"_id": f"few-{n}", "title": "Parking barrier", "body": f"The barrier is stuck, {n}."}
        for n in range(4)
    ]
    few += [{"_id": f"more-{n}", "title": "Canteen menu", "body": f"No soup today, {n}."} for n in range(3)]
    helpers.bulk(backend, few, index=index, refresh=True)
    assert "unchanged" in fit("--update").stderr
    assert file.read_text() == before
    assert "barrier" in fit("--update", "--min-doc-count", 3).stdout.lower()


def test_check_names_a_field_that_no_document_has(shoc, served, tmp_path):
    (file := tmp_path / "a.json").write_bytes(SAMPLE.read_bytes().replace(b'"body"', b'"bdoy"'))
    notes = shoc("topics", "check", file, "--index", served.index, "--url", served.url).stderr
    assert notes.count("No document has the field") == notes.count('field "bdoy"') == 1


def test_nothing_is_written_without_topics(fit, shoc, file, backend_url):
    assert "No topics were found" in fit("zeppelin", status=1).stderr
    shoc("topics", "fit", "no-such-index*", "--out", file, "--url", backend_url, status=1)
    assert not file.exists()


@pytest.mark.parametrize("flags", [(), ("--subtopics",)])
def test_an_exported_set_gives_the_served_counts_straight_from_the_cluster(shoc, served, backend, flags):
    exported = json.loads(shoc("topics", "export", SAMPLE, *flags).stdout)
    direct = backend.search(index=served.index, body={"aggs": {"t": exported}})["aggregations"]["t"][
        "buckets"
    ]
    terms = {"field": FIELD + ".subtopics" * len(flags), "min_doc_count": 0}
    buckets = served.answer({"aggs": {"t": {"terms": terms}}})["aggregations"]["t"]["buckets"]
    assert {bucket["key"]: {"doc_count": bucket["doc_count"]} for bucket in buckets} == direct


def test_check_shows_counts_examples_and_empty_topics(shoc, served):
    done = shoc("topics", "check", SAMPLE, "--index", served.index, "--url", served.url)
    aggs = {"t": {"terms": {"field": FIELD, "missing": "In no topic"}}}
    body = {"query": {"bool": {"must_not": {"term": {"team": "spam"}}}}, "aggs": aggs}
    for bucket in served.twins_answer(body)["aggregations"]["t"]["buckets"]:
        assert f"{bucket['key']} ({bucket['doc_count']})" in done.stdout
    assert any(title in done.stdout for title in SUBJECTS["salary"][1].split(" | "))
    assert '"Never Seen" has no documents' in done.stderr
    further = done.stdout.partition("left over")[2].lower()
    assert "expense" in further
    assert "laptop" not in further  # the sample has deleted it
