"""A topic's query under the analysers and mappings that indices really have."""

import random

import pytest

from tests.search.asking import report_of, search, topics_of, with_topics
from tests.search.corpus import MAPPINGS, SUBJECTS, documents, load
from tests.search.scope.checking import EVERYTHING, assert_exact, purity
from tests.web.security_plugin import SecurityPlugin, basic
from tests.web.wire import call

COUNT = 240
CHILDREN = {"subjects": {"terms": {"field": "shelf"}}}
CHINESE = {
    "phones": "手机 电池 屏幕 充电 信号 摄像头 耳机",
    "football": "足球 比赛 球队 教练 冠军 球迷 联赛",
    "cooking": "厨房 鸡蛋 米饭 酱油 蔬菜 面条 豆腐",
}


def shelved():
    """With the subject under another name, which is never taken for a title."""
    return [
        {"title": each["title"], "body": each["body"], "shelf": each["subject"]} for each in documents(COUNT)
    ]


def mapped(**fields):
    return {"properties": MAPPINGS["properties"] | fields}


def assert_subjects_found(sidecar_url, backend_url, index, total=COUNT, headers=None, **options):
    asked = with_topics(EVERYTHING, CHILDREN, window_size=160, **options)
    answer = search(sidecar_url, f"/{index}/_search", asked, headers)
    assert report_of(answer).get("scope") == "all", report_of(answer)
    assert_exact(backend_url, index, answer)
    topics = [bucket for bucket in topics_of(answer) if bucket["key"] != "Other topics"]
    assert purity(topics) > 0.9
    assert sum(topic["doc_count"] for topic in topics) == pytest.approx(total, rel=0.1)


@pytest.mark.parametrize(
    "text",
    [
        {"type": "text", "analyzer": "english"},
        {"type": "text", "analyzer": "whitespace"},
        {"type": "text", "analyzer": "stopping"},
        {"type": "text", "analyzer": "trigrams"},
        {"type": "text", "index_options": "docs"},
        {"type": "match_only_text"},
    ],
    ids=lambda text: list(text.values())[-1],
)
def test_any_analyser(sidecar_url, backend_url, index_name, text):
    analysis = {
        "analyzer": {
            "stopping": {"type": "standard", "stopwords": ["cats", "big", "guitar", "game", "cars"]},
            "trigrams": {"tokenizer": "trigrams", "filter": ["lowercase"]},
        },
        "tokenizer": {"trigrams": {"type": "ngram", "min_gram": 3, "max_gram": 3}},
    }
    mappings = mapped(title=text, body=text)
    load(backend_url, index_name, shelved(), mappings=mappings, settings={"analysis": analysis})
    assert_subjects_found(sidecar_url, backend_url, index_name)


@pytest.mark.parametrize("analyzer", ["standard", "cjk"])
def test_chinese(sidecar_url, backend_url, index_name, analyzer):
    chance = random.Random(1)
    sources = [
        {"shelf": subject, "body": "我们的{}和{}，{}、{}。".format(*chance.sample(words.split(), 4))}
        for subject, words in list(CHINESE.items()) * (COUNT // 3)
    ]
    load(backend_url, index_name, sources, mappings=mapped(body={"type": "text", "analyzer": analyzer}))
    assert_subjects_found(sidecar_url, backend_url, index_name)


def test_text_that_is_nested_in_one_index_and_plain_in_another(sidecar_url, backend_url, index_name):
    notes = {"properties": {"text": {"type": "text"}}}
    sources = [{"shelf": each["shelf"], "notes": [{"text": each["body"]}]} for each in shelved()]
    load(backend_url, f"{index_name}-1", sources, mappings=mapped(notes=notes | {"type": "nested"}))
    assert_subjects_found(sidecar_url, backend_url, f"{index_name}-1")
    load(backend_url, f"{index_name}-2", sources, mappings=mapped(notes=notes))
    assert_subjects_found(sidecar_url, backend_url, f"{index_name}-*", 2 * COUNT)


def test_indices_with_different_fields_and_routings(sidecar_url, backend_url, index_name):
    load(backend_url, f"{index_name}-1", shelved())
    renamed = [{"shelf": each["shelf"], "message": each["body"]} for each in shelved()]
    mappings = mapped(message={"type": "text", "analyzer": "english"}, body={"type": "long"})
    options = {"mappings": mappings, "settings": {"number_of_shards": 3}}
    load(backend_url, f"{index_name}-2", renamed, action=lambda n: {"_id": n, "routing": f"r{n}"}, **options)
    fields = {"title": [], "highlight": ["body", "message"]}
    assert_subjects_found(sidecar_url, backend_url, f"{index_name}-*", 2 * COUNT, **fields)


def test_words_beyond_the_opening_do_not_put_a_document_in_every_topic(sidecar_url, backend_url, index_name):
    """Each ends in the same appendix, which holds most of every subject's words."""
    sources = shelved()
    appendix = " ".join(each["body"] for each in sources[4:12])
    padding = " And so it is with all of them." * 150
    load(backend_url, index_name, [each | {"body": each["body"] + padding + appendix} for each in sources])
    assert_subjects_found(sidecar_url, backend_url, index_name)


def test_a_keyword_is_searched_through_its_multi_field_of_text(sidecar_url, backend_url, index_name):
    keyword = {"type": "keyword", "fields": {"words": {"type": "text"}}}
    load(backend_url, index_name, shelved(), mappings=mapped(title=keyword, body=keyword))
    assert_subjects_found(sidecar_url, backend_url, index_name)


def test_text_that_no_query_can_match_gets_topics_of_random_matches(sidecar_url, backend_url, index_name):
    sources = [{"body": each["body"], "shelf": each["shelf"]} for each in shelved()]
    sources.sort(key=lambda each: each["shelf"])
    load(backend_url, index_name, sources, mappings=mapped(body={"type": "keyword"}))
    asked = with_topics(EVERYTHING, CHILDREN, title="body", highlight=[], window_size=100)
    answer = search(sidecar_url, f"/{index_name}/_search", asked)
    assert {topic["subjects"]["buckets"][0]["key"] for topic in topics_of(answer)} >= set(SUBJECTS)
    assert answer["aggregations"]["topics"]["sum_other_doc_count"] == COUNT - 100
    assert report_of(answer)["scope"] == "top"
    assert "type text" in report_of(answer)["warnings"][0]


def test_a_mended_mapping_is_noticed_though_the_text_is_the_same(sidecar_url, backend_url, index_name):
    asked = with_topics(EVERYTHING, window_size=COUNT - 1)
    for indexed, scope in ((False, "top"), (True, "all")):
        call(backend_url, "DELETE", f"/{index_name}")
        text = {"type": "text", "index": indexed}
        load(backend_url, index_name, shelved(), mappings=mapped(title=text, body=text))
        caller = {"x-caller": scope}  # each has its own memory of the fields, which lasts ten seconds
        assert report_of(search(sidecar_url, f"/{index_name}/_search", asked, caller))["scope"] == scope


def test_topics_that_only_an_unsearchable_index_has_are_reported(sidecar_url, backend_url, index_name):
    cats = [{"note": each["body"]} for each in shelved() if each["shelf"] == "cats"]
    load(backend_url, f"{index_name}-1", cats, mappings={"properties": {"note": {"type": "keyword"}}})
    load(backend_url, f"{index_name}-2", [each for each in shelved() if each["shelf"] != "cats"])
    answer = search(sidecar_url, f"/{index_name}-*/_search", with_topics(EVERYTHING, window_size=160))
    assert report_of(answer)["warnings"] == [
        "Some topics could not be counted, because [note] is not indexed as text."
    ]


def test_a_caller_who_may_only_read(front, index_name):
    load(front.backend_url, index_name, shelved())

    def reads(_, exchange):
        return exchange.target.partition("?")[0].endswith(("/_search", "/_field_caps"))

    front.node.behave(SecurityPlugin(front.backend_url, {"ann": "secret"}, reads))
    assert_subjects_found(front.url, front.backend_url, index_name, COUNT, basic("ann", "secret"))
