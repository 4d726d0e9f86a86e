import pytest

import sidecar
from sidecar.errors import InvalidInput
from sidecar.text.patterns import Patterns


@pytest.mark.parametrize(
    ("entry", "matching", "other"),
    [
        ("Annual  Report", "annual report", "Annual Reports"),
        ("draft *", "Draft [2]", "A draft plan"),
        ("c++ ?", "C++ 2", "c 2"),
        (r"/rev(ision)? \d+/", "Revision 12", "Revision 12b"),
        (r"/\w+bericht/", "Geschäftsbericht", "Der Bericht"),
        (r"/[\w-]+ 報告/", "年-次 報告", "年 次 報告"),
        ("/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/", "550e8400-e29b-41d4-a716-446655440000", "550e8400"),
        ("/(a+)+b/", "aab", "a" * 200),
    ],
)
def test_an_entry_matches_the_whole_text_in_any_case(entry, matching, other):
    patterns = Patterns.of(("/x|y/", entry))
    assert (patterns.match(matching), patterns.match(other)) == (True, False)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (["/((a{1000}){1000}){100}/"], "invalid repetition size"),
        (["/(?x)((a{1 000}){1 000}){1 00}/"], "no regular expression"),
        (["/a(?=b)/"], "no regular expression"),
        (["/(" + "(a|bc)" * 30 + "){1000}/"] * 5, "too large"),
        ([f"/{n}" + "a{1,999}" * 24 + "/" for n in range(500)], "too large"),
        ([f"/{n}" + r"\pL" * 60 + "/" for n in range(500)], "too large"),
    ],
)
def test_a_costly_pattern_is_refused_with_its_cause(entries, cause):
    with pytest.raises(InvalidInput, match=cause):
        Patterns.of(tuple(entries))


def test_a_full_dictionary_of_ordinary_patterns_is_accepted():
    assert Patterns.of(tuple(f"* copy {n} of *" for n in range(500))).match("A copy 499 of it")


@pytest.mark.parametrize("value", ["\ud800", ["a, \ud800"], [["a", "\ud800"]]])
@pytest.mark.parametrize("option", ["synonyms", "stop_words", "exclude_labels", "query_hint"])
def test_half_a_character_in_an_option_is_a_clear_error(option, value):
    with pytest.raises(sidecar.InvalidInput, match=rf"Option \[{option}\]"):
        sidecar.cluster([{"title": "Otter"}], **{option: value})
