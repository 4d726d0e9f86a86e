import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.text.cleaning.markup import plain_text
from sidecar.text.languages.language import Grade
from sidecar.text.tokens import tokenise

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
messy = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join)


def words(text, language="en"):
    """The words, with one full stop wherever a phrase ends."""
    tokens = tokenise([("", text)], (language,))
    written = map(tokens.written, range(len(tokens.keys)))
    forms = [word if grade else "." for word, grade in zip(written, tokens.grades, strict=True)]
    return " ".join(form for n, form in enumerate(forms[1:-1], 1) if form != "." or forms[n + 1] != ".")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++, C# and .NET on node.js", "C++ . C# and .NET on node.js"),
        ("B-52 F/A-18 e-mail well-known TCP/IP", "B-52 F/A-18 e-mail well known TCP IP"),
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
        ("x" * 41 + " kept", ". kept"),
    ],
)
def test_words_and_breaks(text, expected):
    assert words(text) == expected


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


def test_plain_text_is_one_line_without_markup():
    assert plain_text("<h1>Fish &amp;amp; <em>chip</em>s</h1>\n\nList<String>") == "Fish & chips List<String>"


@settings(max_examples=1_000)
@given(st.lists(st.tuples(messy, messy), min_size=1, max_size=3), st.sampled_from(["en", "tr", "zh", "fr"]))
def test_no_text_breaks_the_reader_or_reaches_into_another_field(hits, language):
    together = tokenise(hits, (language,))
    assert together.hit_count == len(hits)
    for number, hit in enumerate(hits):
        for field, in_title in zip(hit, (True, False), strict=True):
            alone = tokenise([(field, "") if in_title else ("", field)], (language,)).keys
            own = together.keys[(together.hits == number) & (together.in_title == in_title)]
            assert own[own > 0].tolist() == alone[alone > 0].tolist()
