import pytest
import Stemmer

import sidecar
from sidecar.text.languages.codes import LANGUAGE_NAMES
from tests.clustering.subjects import hits, labels

GERMAN = [
    "Die Katze und die Maus im Keller",
    "Der Hund und die Katze sind im Garten",
    "Warum die Katze und die Vögel nicht spielen",
    "Der Bahnhof und die Züge von Berlin",
    "Am Bahnhof und die Straße hinunter",
]
PAIRS = [
    ("zh", ["苹果手机发布", "苹果手机降价"], "苹果手机"),
    ("ja", ["東京大学の研究", "東京大学の入試"], "東京大学"),
    ("ko", ["서울대학교의 연구", "서울대학교는 입학을 발표했다"], "서울대학교"),
    ("th", ["มหาวิทยาลัยเปิดรับสมัคร", "ห้องสมุดของมหาวิทยาลัย"], "มหาวิทยาลัย"),
    ("hi", ["विश्वविद्यालय में प्रवेश", "दिल्ली का विश्वविद्यालय"], "विश्वविद्यालय"),
    (
        "tr",
        ["İSTANBUL ve deniz", "istanbul için bir rehber", "İstanbul'da yaşam", "İstanbul ile Ankara"],
        "İstanbul",
    ),
    ("tr", ["IŞIK ve gölge", "ışık için bir lamba", "ışık hızı"], "Işık"),
    ("ru", ["Библиотека и книги", "В библиотеке есть читальный зал", "Библиотека для детей"], "Библиотека"),
    ("fr", ["L'école de la ville", "Une école pour les enfants", "Dans les écoles du pays"], "École"),
    (
        "es",
        ["Las bibliotecas de la ciudad", "Una biblioteca para los niños", "La biblioteca y el río"],
        "Biblioteca",
    ),
    ("de", ["Die Häuser der Stadt", "Ein Haus und ein Garten", "Das Haus am See"], "Haus"),
]


@pytest.mark.parametrize(("language", "titles", "label"), PAIRS)
def test_a_language_is_detected_and_its_words_meet(language, titles, label):
    result = sidecar.cluster([{"title": title} for title in titles])
    assert result.language == language
    assert [(topic.label, len(topic.members)) for topic in result.topics] == [(label, len(titles))]
    assert (
        sidecar.cluster([{"title": title} for title in titles], language=language).to_dict()
        == result.to_dict()
    )


def test_several_scripts_in_one_result():
    chosen = [pair for pair in PAIRS if pair[0] in ("zh", "ja", "hi", "ru")]
    result = sidecar.cluster(
        hits(bread=10) + [{"title": title} for _, titles, _ in chosen for title in titles]
    )
    assert {topic.phrases[0] for topic in result.topics} == {
        "Sourdough Bread",
        *(label for *_, label in chosen),
    }


@pytest.mark.parametrize("options", [{}, {"language": "en"}, {"sample_size": 20}, {"language_field": "lang"}])
def test_german_hits_among_english_ones_are_read_as_german(options):
    documents = hits(bread=10, stars=10) + [{"title": title, "lang": "de"} for title in GERMAN]
    result = sidecar.cluster(documents, **options)
    assert result.language == "en"
    assert {"und", "die", "der"}.isdisjoint(" ".join(labels(result)).lower().replace(",", "").split())
    assert "sample_size" in options or {"Katze", "Bahnhof"} <= set(labels(result))


def test_a_hits_own_language_decides_its_stems():
    documents = [{"title": "Häuser", "lang": "de-AT"}, {"title": "Haus kaufen", "lang": ["German"]}]
    assert len(sidecar.cluster(documents, language="en", language_field="lang").topics) == 1
    assert not sidecar.cluster(documents, language="en").topics


@pytest.mark.parametrize("code", ["de", "fr", "tr", "zh"])
def test_english_text_under_a_wrong_tag_gets_no_stop_words_as_labels(code):
    titles = [
        f"The {thing} and the {other}"
        for thing in ("otter", "piano")
        for other in ("sea", "rain", "wind", "sun")
    ]
    tagged = sidecar.cluster([{"title": title, "lang": code} for title in titles], language_field="lang")
    assert tagged.to_dict() == sidecar.cluster([{"title": title} for title in titles]).to_dict()
    assert {"Otter", "Piano"} <= set(labels(tagged))


@pytest.mark.parametrize("code", ["xx", None, "", 7, [], {"a": 1}])
def test_an_unknown_language_of_a_hit_falls_back_quietly(code):
    documents = [hit | {"lang": code} for hit in hits(bread=6, stars=6)]
    assert sidecar.cluster(documents, language_field="lang").to_dict() == sidecar.cluster(documents).to_dict()


def test_every_snowball_language_has_a_code():
    names = {name.lower() for name in LANGUAGE_NAMES.values()}
    variants = {"porter", "dutch_porter", "earlymodernenglish"}
    assert set(Stemmer.algorithms()) - variants <= names


@pytest.mark.parametrize("code", LANGUAGE_NAMES)
def test_every_code_is_accepted_and_its_lists_load(code):
    result = sidecar.cluster(hits(bread=5, stars=5), language=code)
    assert (result.language, [len(topic.members) for topic in result.topics]) == (code, [5, 5])


def test_a_word_that_is_a_stop_word_elsewhere_does_not_change_the_language():
    titles = [f"Car {part}: car care, car costs" for part in ("tyres", "seats", "doors", "lights")]
    result = sidecar.cluster([{"title": title} for title in [*titles, "Elk herd", "Elk, elk, elk"]])
    assert result.languages == ("en",)
    assert result.topics[1].label == "Elk"


def test_a_language_that_appears_only_past_the_sample_gets_a_late_topic():
    places = ["im Keller", "im Garten", "auf dem Dach", "in der Küche", "unter dem Tisch", "vor der Tür"]
    german = [{"title": f"Die Katzen und der Hund sind {place}"} for place in places]
    german += [{"title": f"Warum die Katze nicht {place} ist"} for place in places]
    result = sidecar.cluster(hits(bread=10, stars=10)).fold_in(german)
    late = [topic for topic in result.topics if topic.members[-1] >= 20]
    assert {position for topic in late for position in topic.members.tolist()} == set(range(20, 32))
    assert {"und", "die", "der"}.isdisjoint(" ".join(t.label for t in late).lower().replace(",", "").split())
