import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sidecar
from sidecar.text.languages.language import Grade
from sidecar.text.tokens import tokenise
from tests.text.reading import words_left

PIECES = [
    *"<>&;#/-.'’|_ \n\0¶İ字の\u200b\u0301\ud800",
    "<b>",
    "</b>",
    "<p>",
    "<script>",
    "</script>",
    "<!--",
    "-->",
]
PIECES += ["amp;", "&#0;", "&lt;", "l'", "www.", ".com", "C", "++", "word", "7"]
PIECES += ["To: ", "10:00", "@", "-- ", "----", ".pdf", "A", "WHO", "\1", "\f", "\u200c", "한국어는"]
messy = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# and .NET on node.js", "C++ . C# and .NET on node.js"),
        ("B-52 F/A-18 e-mail well-known TCP/IP", "B-52 F/A-18 e-mail well known TCP IP"),
        ("ĳs-baan", "ijs baan"),
        ("List<String> Map<K,V> List<Table>", "List<String> Map<K,V> List<Table>"),
        ("a<b and c>d", "a . b and c . d"),
        ("un<em>believ</em>able <B>x</B>y", "unbelievable xy"),
        ("one<br>two</p><li class='x'>three", "one . two . three"),
        ("one<script>var hidden;</script> two<!-- note --> <my-tag a=1>three</my-tag>", "one two three"),
        ("fish &amp;amp; chips caf&eacute; &#8364;5 &lt;b&gt;bold&lt;/b&gt;", "fish & chips café . 5 bold"),
        (
            "First. Second; third? St. Louis in the U.S. today",
            "First . Second . third . St. Louis in the U.S. today",
        ),
        ("wrapped\nline\n\nparagraph", "wrapped line . paragraph"),
        ("see https://example.com/a?b=c or me@example.org now", "see . or . now"),
        (
            "ｆｕｌｌ ﬁt cafe\u0301 soft\u00adhyphen no\u00a0break Java™",
            "full fit café softhyphen no break Java",
        ),
        ("\"quoted words\" otters' don't 1,000 3.5", "quoted words otters don't 1,000 3.5"),
        ("हिन्दी विश्वविद्यालय", "हिन्दी विश्वविद्यालय"),
        ("苹果手机。iPhone发布", "苹果 手机 . iPhone 发布"),
        ("x" * 41 + " kept", "kept"),
        (
            "at 10:01:02Z on 2026-03-02 from 10.0.0.1:80 as 550e8400-e29b-41d4-a716-446655440000",
            "at . on . from . as",
        ),
        ("see iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ/AAAADUlEQVR42mNk+M9Q== now", "see . now"),
        ("3.11.7 Win95 x86_64 68040 COVID-19 facade", "3.11.7 Win95 x86_64 68040 COVID-19 facade"),
        ("l'eau d'un s'est O'Brien c'mon", "l' eau d' un s' est O'Brien c'mon"),
        ("irri-\ngation and vac- cination", "irrigation and vaccination"),
    ],
)
def test_words_and_breaks(text, expected):
    assert words_left(text) == expected


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("en", "otters' habitats", "Otter habitat"),
        ("en", "DVDs e-mail B-52 cat’s", "DVD email B52 cat"),
        ("tr", "İZMİR IŞIK Ankara'nın", "izmir ışık Ankara"),
        ("de", "Häuser Straße", "Haus Strasse"),
        ("ru", "книги iPhones", "Книга iPhone"),
    ],
)
def test_forms_of_a_word_share_a_key(language, one, other):
    assert (
        tokenise([(one, "")], (language,)).keys.tolist() == tokenise([(other, "")], (language,)).keys.tolist()
    )


def test_real_topics_are_not_stop_words():
    assert set(tokenise([("computer research Microsoft AI", "")], ("en",)).grades[:4]) == {Grade.CONTENT}


@pytest.mark.parametrize(
    ("text", "word", "grade"),
    [
        ("Funding at the WHO widens", "WHO", Grade.CONTENT),
        ("GUESS WHO CAME", "WHO", Grade.CLAUSE),
        ("It is NOT fine", "NOT", Grade.NEGATION),
        ("It hasn't come", "hasn't", Grade.NEGATION),
        ("Carrots supply vitamin A daily", "A", Grade.NUMBER),
        ("A carrot", "A", Grade.STOP),
        ("The Phase I trial", "I", Grade.NUMBER),
        ("The printer I bought", "I", Grade.CLAUSE),
        ("J'ai faim", "J'", Grade.STOP),
        ("Due on Monday", "Monday", Grade.WEAK),
    ],
)
def test_a_words_grade_follows_its_place(text, word, grade):
    tokens = tokenise([(text, "")], ("en",))
    assert {tokens.written(n): tokens.grades[n] for n in range(len(tokens.keys))}[word] == grade


def test_a_row_of_combining_marks_is_cut_before_it_is_normalised():
    assert words_left("x" + "\u0301\u0316" * 5_000) == "x" + "\u0316" * 4 + "\u0301" * 4


@settings(max_examples=200)
@given(st.lists(st.tuples(messy, messy), min_size=1, max_size=3), st.sampled_from(["en", "tr", "zh", "fr"]))
def test_no_text_breaks_the_reader_or_reaches_into_another_field(hits, language):
    together = tokenise(hits, (language,))
    assert together.hit_count == len(hits)
    for number, hit in enumerate(hits):
        for field, in_title in zip(hit, (True, False), strict=True):
            alone = tokenise([(field, "") if in_title else ("", field)], (language,)).keys
            own = together.keys[(together.hits == number) & (together.in_title == in_title)]
            assert own[own > 0].tolist() == alone[alone > 0].tolist()


def test_a_callers_stop_word_covers_the_acronym_that_is_spelt_like_it():
    documents = [{"title": f"IT {word}"} for word in ("budget", "outage", "jobs")] + [{"title": "Otters"}]
    assert [topic.label for topic in sidecar.cluster(documents).topics] == ["IT"]
    assert not sidecar.cluster(documents, stop_words=["it"]).topics
