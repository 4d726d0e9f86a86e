"""What a person should see, on the kinds of input that lead clustering astray."""

import random

import pytest

import sidecar
from sidecar.text.vectors import english_vectors
from tests.clustering.subjects import SUBJECTS, hits, labels, outline, topics, twelve

both_ways = pytest.mark.parametrize("semantic", [True, False])


def groups(result):
    return {frozenset(topic["documents"]) for topic in topics(result)}


def groups_by_subject(documents):
    subjects = {document["id"].split("-")[0] for document in documents}
    return {frozenset(d["id"] for d in documents if d["id"].startswith(subject)) for subject in subjects}


@both_ways
def test_twelve_hits_on_three_subjects_give_three_topics(semantic):
    result = sidecar.cluster(twelve(), semantic=semantic)
    assert groups(result) == groups_by_subject(twelve())
    assert sorted(label.split()[0].rstrip(",s") for label in labels(result)) == [
        "Mortgage",
        "Otter",
        "Volcano",
    ]


@both_ways
@pytest.mark.parametrize(
    "counts",
    [{"bread": 30, "stars": 30}, {"bread": 70, "stars": 6, "bikes": 3}, dict.fromkeys(SUBJECTS, 16)],
)
def test_the_number_of_topics_comes_from_the_data(counts, semantic):
    documents = hits(**counts)
    result = sidecar.cluster(documents, semantic=semantic)
    assert groups(result) == groups_by_subject(documents)
    assert {topic.phrases[0].lower() for topic in result.topics} == {SUBJECTS[name][0] for name in counts}


@both_ways
@pytest.mark.parametrize("seed", range(3))
def test_a_hundred_unrelated_hits_are_mostly_other_topics(seed, semantic):
    chance = random.Random(seed)
    words = [word for word in english_vectors().whole_words() if word.isascii() and word.islower()][1000:4000]
    documents = [
        {"title": " ".join(chance.sample(words, 4)), "snippet": " ".join(chance.sample(words, 12))}
        for _ in range(100)
    ]
    assert len(sidecar.cluster(documents, semantic=semantic).other) > 70


@both_ways
def test_subtopics_appear_where_hits_differ_and_only_there(semantic):
    def is_split_rightly(seed):
        documents = hits(seed, ["bread"], bread=30, stars=25, bikes=25)
        kinds = {
            sub["phrases"][0]: [id_.split("-")[-1] for id_ in sub["documents"]]
            for topic in topics(sidecar.cluster(documents, semantic=semantic))
            for sub in topic["clusters"]
        }
        return kinds == {"Tokyo": ["east"] * 15, "Wedding": ["west"] * 15}

    # The hits draw their words at random, so now and then a half has halves of its own.
    assert sum(map(is_split_rightly, range(40))) >= (37 if semantic else 30)


def test_depth_one_gives_no_subtopics():
    result = sidecar.cluster(hits(0, ["bread"], bread=30, stars=25), depth=1)
    assert [topic.subtopics for topic in result.topics] == [(), ()]


@both_ways
@pytest.mark.parametrize("sample_size", [60, 61])
def test_a_hit_about_two_topics_is_in_both(sample_size, semantic):
    both = {
        "id": "both",
        "title": "Sourdough bread for a mountain bike trail",
        "snippet": "Loaf, rye, saddle.",
    }
    result = sidecar.cluster(
        [*hits(bread=20, stars=20, bikes=20), both], sample_size=sample_size, semantic=semantic
    )
    holders = {topic["phrases"][0] for topic in topics(result) if "both" in topic["documents"]}
    assert holders == {"Sourdough Bread", "Mountain Bike"}


def test_meaning_joins_hits_that_share_no_word():
    documents = [
        *twelve(),
        {"id": "loan-5", "title": "Borrowing money", "snippet": "Lending, debt and credit."},
    ]
    assert groups(sidecar.cluster(documents)) == groups_by_subject(documents)
    assert sidecar.cluster(documents, semantic=False).other.tolist() == [12]


@pytest.mark.parametrize("joiner", [" ", " - ", "<br>"])
def test_a_footer_on_every_hit_changes_nothing(joiner):
    footer = "Copyright Example Holdings. Contact the help desk before you print this page"
    documents = [hit | {"snippet": hit["snippet"] + joiner + footer} for hit in twelve()]
    assert outline(topics(sidecar.cluster(documents))) == outline(topics(sidecar.cluster(twelve())))


@pytest.mark.parametrize("divider", [" | ", " - ", " – ", "|", " :: "])
def test_site_names_after_titles_change_nothing(divider):
    sites = ["Company Wiki", "Harbour Daily News", "Staff Portal, Lisbon"]
    documents = [hit | {"title": hit["title"] + divider + sites[n % 3]} for n, hit in enumerate(twelve())]
    assert outline(topics(sidecar.cluster(documents))) == outline(topics(sidecar.cluster(twelve())))


@pytest.mark.parametrize("documents", [twelve(), hits(0, ["bread"], bread=30, stars=20, bikes=20)])
def test_five_copies_of_an_article_change_no_topic_and_stay_together(documents):
    copies = [documents[3] | {"id": f"copy-{number}"} for number in range(4)]
    copies[0]["title"] = f"<b>{copies[0]['title']}</b>"
    plain, repeated = sidecar.cluster(documents), sidecar.cluster(documents + copies)
    count = len(documents)
    assert repeated.memberships(range(count)) == plain.memberships(range(count))
    assert repeated.memberships(range(count, count + 4)) == plain.memberships([3] * 4)


def test_log_lines_that_are_all_copies_are_topics():
    lines = ["Connection refused"] * 30 + ["Disk quota exceeded"] * 20 + ["Certificate expired"] * 2
    found = topics(sidecar.cluster([{"title": line} for line in lines]))
    assert [(topic["label"], len(topic["documents"])) for topic in found] == [
        ("Connection Refused", 30),
        ("Disk Quota Exceeded", 20),
        ("Certificate Expired", 2),
    ]


@pytest.mark.parametrize("method", ["rotated", "orthogonal", "signature"])
def test_shuffling_the_sample_changes_neither_labels_nor_members(method):
    documents = twelve() + hits(0, ["bread"], bread=30, stars=25, bikes=9)
    shuffled = random.Random(1).sample(documents, len(documents))
    assert outline(sidecar.cluster(shuffled, method=method).to_dict()["clusters"]) == outline(
        sidecar.cluster(documents, method=method).to_dict()["clusters"]
    )


def test_size_and_min_doc_count_keep_the_largest_topics():
    documents = hits(bread=30, stars=20, bikes=10, taxes=4)
    assert [len(topic.members) for topic in sidecar.cluster(documents, size=2).topics] == [30, 20]
    # The whole window counts towards the smallest topic, not only the sample.
    result = sidecar.cluster(documents, sample_size=32, min_doc_count=10)
    assert sorted(len(topic.members) for topic in result.topics) == [10, 20, 30]


def test_a_higher_merge_threshold_gives_finer_topics():
    documents = hits(0, ["bread"], bread=30, stars=10, bikes=10)
    assert len(sidecar.cluster(documents).topics) == 3
    assert len(sidecar.cluster(documents, merge_threshold=0.35).topics) == 4


def test_a_lower_quality_gives_fewer_topics():
    assert len(sidecar.cluster(hits(**dict.fromkeys(SUBJECTS, 10)), quality=0.6).topics) < len(SUBJECTS)


def test_a_higher_strength_leaves_out_loose_hits():
    documents = [*hits(bread=15, stars=15), {"title": "Picnic blankets, baskets, lemonade and a loaf"}]
    assert [len(sidecar.cluster(documents, strength=strength).other) for strength in (0.01, 0.9)] == [0, 1]


@both_ways
def test_two_shared_words_outweigh_one_rarer_word(semantic):
    subjects, kinds = ("Otter habitat", "Tax return"), ("guide", "notes", "map")
    documents = [{"title": f"{subject} {kind}"} for subject in subjects for kind in kinds]
    assert groups(sidecar.cluster(documents, semantic=semantic)) == {
        frozenset(range(3)),
        frozenset(range(3, 6)),
    }
