"""Topics stay put when the hits change a little, show subjects, and have labels that a person would click."""

import random
from itertools import combinations, pairwise

import pytest

import sidecar
from tests.clustering.docstrings import long_sets, short_sets
from tests.clustering.subjects import BRANCHES, SUBJECTS, hits, labels, outline, subjects_of, topics

SEEDS = range(3)
COUNTS = {"bread": 30, "stars": 22, "bikes": 15, "taxes": 10}
OCCASIONS = [
    *["again", "today", "yesterday", "twice", "overnight", "suddenly"],
    *["abroad", "somehow", "lately", "still", "online", "everywhere"],
]


def by_subject(result, key):
    return {subjects_of(topic).most_common(1)[0][0]: topic[key] for topic in topics(result)}


def about(*phrases, seed=0):
    """A subject whose hits use these phrases in turn, among hits on other subjects."""
    chance, own = random.Random(seed), []
    for number, occasion in enumerate(OCCASIONS * 2):
        phrase, other = phrases[number % len(phrases)], chance.choice(OCCASIONS)
        own.append({"id": f"own-{number}", "title": f"{phrase} {occasion}", "snippet": f"{other}: {phrase}."})
    return own + hits(seed, bread=20, stars=20, piano=15)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_id_follows_its_subject_whatever_the_hits_and_its_rank(seed):
    first = by_subject(sidecar.cluster(hits(seed, **COUNTS)), "id")
    second = by_subject(sidecar.cluster(hits(seed + 10, bread=10, stars=15, taxes=30, roses=20)), "id")
    assert len({*first.values(), *second.values()}) == 5
    assert all(first[subject] == second[subject] for subject in ("bread", "stars", "taxes"))


@pytest.mark.parametrize("seed", SEEDS)
def test_deleting_any_hit_keeps_every_label_and_every_other_member(seed):
    documents = hits(seed, **COUNTS)
    before = {topic["label"]: set(topic["documents"]) for topic in topics(sidecar.cluster(documents))}
    for gone in documents[::8]:
        after = topics(sidecar.cluster([document for document in documents if document is not gone]))
        assert {topic["label"]: set(topic["documents"]) for topic in after} == {
            label: members - {gone["id"]} for label, members in before.items()
        }


@pytest.mark.parametrize("query", ["File", "files", "file?"])
@pytest.mark.parametrize("sets", [short_sets, long_sets])
def test_another_form_of_the_query_changes_nothing(sets, query):
    documents = sets(1)[0]["documents"]
    plain, varied = (topics(sidecar.cluster(documents, query=each)) for each in ("file", query))
    assert len(plain) > 3
    assert outline(varied) == outline(plain)


@pytest.mark.parametrize("article", ["the", "a"])
def test_an_article_before_the_query_changes_nothing(article):
    documents = hits(**COUNTS)
    for number, document in enumerate(documents):
        document["snippet"] += f" It was {article} {40 + number % 3} club."
    plain, varied = (sidecar.cluster(documents, query=each) for each in ("club", f"{article} club"))
    assert varied.to_dict() == plain.to_dict()
    assert varied.memberships(range(len(documents))) == plain.memberships(range(len(documents)))


def posts(seed, **counts):
    """Longer hits: each has two sentences on its subject, and words that are nobody's."""
    chance = random.Random(seed)
    fillers = [word for _, words in (SUBJECTS["piano"], SUBJECTS["roses"]) for word in words.split()]
    found = hits(seed, **counts)
    for post in found:
        words = SUBJECTS[post["id"].split("-")[0]][1].split()
        post["snippet"] += f" Then {', '.join(chance.sample(words, 4) + chance.sample(fillers, 2))}."
    return found


def assert_each_subject_is_one_topic(result, counts):
    found = topics(result)
    assert sorted(subjects_of(topic).most_common(1)[0][0] for topic in found) == sorted(counts)
    for topic in found:
        [(subject, count)] = subjects_of(topic).most_common(1)
        assert count >= 0.9 * max(counts[subject], len(topic["documents"]))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mark", ["> ", ""])
def test_a_long_thread_stays_within_its_subject(seed, mark):
    documents = posts(seed, **COUNTS)
    opening = (
        "My uncle Ferdinand from Lisbon swears that copper bowls, rainwater, linen towels and a marble slab "
        "decide everything, although neighbours, cousins and his stubborn landlady laugh at such rituals."
    )
    for reply in [post for post in documents if post["id"].startswith("bread")][:15]:
        reply["title"] = "Re: Copper bowls for sourdough bread"
        reply["snippet"] = f"Ines wrote:\n{mark}{opening}\n\n{reply['snippet']}"
    result = sidecar.cluster(documents)
    assert_each_subject_is_one_topic(result, COUNTS)
    assert not {"re", "wrote", "ines"} & set(" ".join(labels(result)).lower().replace(",", "").split())


@pytest.mark.parametrize("seed", SEEDS)
def test_a_thread_of_most_hits_takes_one_topic_and_leaves_the_rest_to_the_subjects(seed):
    chance, words = random.Random(seed), " ".join(words for _, words in BRANCHES.values()).split()
    replies = [" ".join(chance.sample(words + OCCASIONS, 6)) for _ in range(151)]
    thread = [
        {
            "id": f"thread-{number}",
            "title": "Re: Office party",
            "snippet": f"{own}\n\nInes wrote:\n> {quoted}",
        }
        for number, (quoted, own) in enumerate(pairwise(replies))
    ]
    result = sidecar.cluster(thread + posts(seed, **COUNTS), size=5)
    assert by_subject(result, "label").keys() >= COUNTS.keys()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("divider", ["\n-- \n", "\n\n"])
def test_an_author_who_writes_on_every_subject_is_no_topic(seed, divider):
    documents = posts(seed, **COUNTS)
    for post in documents[::3]:
        post["snippet"] += (
            f"{divider}Oswin Tarrant, Harbour Freight Logistics, Dunmore Quay. Fortune favours sailors."
        )
    result = sidecar.cluster(documents)
    assert_each_subject_is_one_topic(result, COUNTS)
    assert not any(word in label for label in labels(result) for word in ("Oswin", "Tarrant", "Harbour"))


@pytest.mark.parametrize(
    ("phrases", "wanted"),
    [
        (["not received"], "Not Received"),
        (["not received", "has not been received", "not received"], "Not Received"),
        (["never arrived"], "Never Arrived"),
        (["can't login"], "Can't Login"),
        (["No signal"], "No Signal"),
    ],
)
def test_a_negation_is_kept(phrases, wanted):
    assert wanted in by_subject(sidecar.cluster(about(*phrases)), "label")["own"]


def test_a_negation_is_kept_after_the_query():
    result = sidecar.cluster(about("Refund not received"), query="refund")
    assert by_subject(result, "label")["own"].endswith("Not Received")


@pytest.mark.parametrize(
    "name",
    ["Disk Space", "New York", "Winnie the Pooh", "Bank of England", "Los Angeles Lakers", "Apollo 13"],
)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_name_is_neither_split_nor_reversed(name, seed):
    assert by_subject(sidecar.cluster(about(name, seed=seed)), "label")["own"] == name


@pytest.mark.parametrize("seed", SEEDS)
def test_a_name_and_its_short_form_are_not_two_topics(seed):
    result = sidecar.cluster(about("Clipper", "Clipper chip", seed=seed))
    assert [label for label in labels(result) if label in ("Clipper", "Clipper Chip")] != []
    assert sum("Clipper" in topic.label for topic in result.topics) == 1


def families(siblings):
    yield siblings
    for topic in siblings:
        yield from families(topic.subtopics)


@pytest.fixture(scope="module")
def real_results():
    sets = short_sets(12) + long_sets(4)
    return [
        sidecar.cluster(each["documents"], merge_threshold=finer) for each in sets for finer in (None, 0.3)
    ]


def words_of(phrase):
    return set(phrase.lower().split())


def test_on_real_text_no_label_only_extends_a_siblings(real_results):
    pairs = [
        pair for result in real_results for each in families(result.topics) for pair in combinations(each, 2)
    ]
    assert len(pairs) > 500
    assert [
        (one.label, other.label)
        for one, other in pairs
        if words_of(one.label) <= words_of(other.label) or words_of(other.label) <= words_of(one.label)
    ] == []


def test_on_real_text_ids_are_unique(real_results):
    for result in real_results:
        ids = [topic.id for each in families(result.topics) for topic in each]
        assert len(set(ids)) == len(ids)


def test_on_real_text_two_phrases_are_never_the_halves_of_one():
    """Such as "Loop, Event", where most hits that have both words say "event loop"."""
    joined, split = 0, []
    for documents in (each["documents"] for each in short_sets(30)):
        for topic in (each for each in sidecar.cluster(documents).topics if len(each.phrases) == 2):
            one, other = map(str.lower, topic.phrases)
            texts = [f"{documents[n]['title']}. {documents[n]['snippet']}".lower() for n in topic.members]
            with_either = min(sum(phrase in text for text in texts) for phrase in (one, other))
            together = max(
                sum(name in text for text in texts) for name in (f"{one} {other}", f"{other} {one}")
            )
            joined += 1
            if together >= max(0.75 * with_either, 3):
                split.append((topic.label, together, with_either))
    assert joined > 10
    assert split == []
