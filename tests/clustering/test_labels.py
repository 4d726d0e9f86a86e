import pytest

import sidecar
from tests.clustering.subjects import hits, labels, subjects_of, topics, twelve


def label_of(*titles, **options):
    """The label that these titles get beside another subject."""
    documents = [{"title": title} for title in titles] + hits(stars=4)
    found = sidecar.cluster(documents, **options).topics
    return next((topic.label for topic in found if 0 in topic.members), None)


def thrice(text):
    return [f"{text} quokka", f"Zither: {text}", f"Marzipan, {text}, fjord"]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("desktop search", "Desktop Search"),
        ("DESKTOP SEARCH", "Desktop Search"),
        ("Lord Of The Rings", "Lord of the Rings"),
        ("Winnie the Pooh", "Winnie the Pooh"),
        ("compute the frequency response", "Frequency Response"),
        ("the big cats", "Big Cats"),
        ("iPhone repair", "iPhone Repair"),
        ("NASA", "NASA"),
        ("Darwin's", "Darwin"),
        ("C++", "C++"),
        ("C#", "C#"),
        (".NET", ".NET"),
        ("node.js", "node.js"),
        ("B-52", "B-52"),
        ("List<String>", "List<String>"),
        ("<em>hedge</em>hog", "Hedgehog"),
        ("salt &amp;amp; pepper", "Salt & Pepper"),
    ],
)
def test_labels_are_written_as_a_person_would(text, label):
    assert label_of(*thrice(text)) == label


@pytest.mark.parametrize(
    "text",
    [
        "the",
        "Dr.",
        "中的",
        "2024",
        "3.14",
        "home page",
        "https://example.com/wiki",
        "www.example.org",
        "<div>",
        "&amp;amp;",
    ],
)
def test_what_is_never_a_label(text):
    assert label_of(*thrice(text)) is None


def test_the_query_is_no_label_alone_but_may_be_part_of_one():
    assert label_of(*thrice("jaguars"), query="Jaguar") is None
    assert label_of(*thrice("jaguar"), query="cars", query_hint="jaguar") is None
    assert label_of(*thrice("jaguar cars"), query="jaguar") == "Jaguar Cars"
    assert label_of(*thrice("Apollo 13"), query="apollo") == "Apollo 13"


def test_inflected_forms_meet():
    assert label_of("otter habitat", "otters' habitats") in {"Otter Habitat", "Otters Habitats"}


def test_no_topic_takes_the_name_of_the_last_bucket():
    assert label_of(*thrice("other topics"), stop_words=["!other"]) != "Other Topics"


@pytest.mark.parametrize("method", ["rotated", "orthogonal", "signature"])
def test_a_label_has_at_most_two_phrases_and_differs_from_its_relatives(method):
    result = sidecar.cluster(twelve() + hits(0, ["bread", "stars"], bread=40, stars=40), method=method)
    for parent, children in [("", result.topics), *((t.label, t.subtopics) for t in result.topics)]:
        names = [parent, *(child.label for child in children)]
        assert len(set(names)) == len(names)
        assert all(1 <= len(child.phrases) <= 2 for child in children)


@pytest.mark.parametrize("entry", ["sourdough BREAD", "sour*", "* bread", "/sourdough (bread|loaf)/"])
def test_an_excluded_label_goes_with_its_pieces_and_its_hits_regroup(entry):
    documents = hits(0, ["bread"], bread=30, stars=20)
    result = sidecar.cluster(documents, exclude_labels=[entry])
    assert "sourdough" not in " ".join(labels(result)).lower()
    assert sum(subjects_of(topic)["bread"] for topic in topics(result)) >= 30
    assert any(label.startswith("Radio Telescope") for label in labels(result))


def test_an_exact_exclusion_spares_longer_labels():
    assert label_of(*thrice("desktop search"), exclude_labels=["Search"]) == "Desktop Search"


def test_a_label_of_two_phrases_can_be_excluded_as_it_is_shown():
    titles = ["Kelp, urchin, fjord", "Urchin, quokka", "Zither, kelp, urchin", "Kelp, marzipan"]
    assert set(label_of(*titles).split(", ")) == {"Kelp", "Urchin"}
    assert label_of(*titles, exclude_labels=[label_of(*titles)]) is None


@pytest.mark.parametrize("entry", ["Hedgehog", "hedge*", "/h.+gs/"])
def test_stop_words_count_for_nothing(entry):
    assert label_of(*thrice("hedgehogs"), stop_words=[entry]) is None


def test_a_built_in_stop_word_can_be_kept():
    assert label_of(*thrice("Will")) is None
    assert label_of(*thrice("Will"), stop_words=["!will"]) == "Will"


@pytest.mark.parametrize(
    "group", [["OKR", "quarterly team goals", "zorblat"], "OKR, quarterly team goals, zorblat"]
)
@pytest.mark.parametrize("semantic", [True, False])
def test_synonyms_meet_and_the_label_is_one_that_occurs(group, semantic):
    titles = ["Quarterly team goals: quokka", "Zither zorblat", "Marzipan quarterly team goals"]
    documents = [{"title": title} for title in titles] + hits(stars=4)
    result = sidecar.cluster(documents, synonyms=[group], semantic=semantic)
    assert [[m.label for m in found] for found in result.memberships(range(3))] == [
        ["Quarterly Team Goals"]
    ] * 3
    assert [m.label for m in result.assign([{"title": "Our OKRs"}])[0]] == ["Quarterly Team Goals"]
