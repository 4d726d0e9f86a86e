"""Which part of a text is read."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.search.fetch.excerpts import LONG_OPENING, OPENING, QueryWords, excerpt, preview

FILLER = "Minutes of the committee were approved without change.\n" * 100
SUBJECT = "Otters build their dens in a river bank."


def read(query, *values):
    return excerpt(values, QueryWords(query)).texts


def test_a_short_text_is_read_whole_with_its_line_breaks():
    text = "The blender arrived cracked.\n> You wrote\n\nI want a refund."
    assert read("refund", text) == [text]


def test_an_ordinary_text_is_read_alike_for_every_query():
    text = FILLER[:4_500] + SUBJECT
    [opening] = read("otters", text)
    assert [opening] == read("minutes", text)
    assert text.startswith(opening)
    assert LONG_OPENING <= len(opening) < LONG_OPENING + 20
    assert text[len(opening)].isspace()


def test_a_long_text_without_the_words_is_read_from_its_opening():
    assert excerpt([FILLER], QueryWords("otters")) == (read("otters", FILLER[:4_000]), True)


def test_an_article_that_keeps_to_its_title_is_read_from_its_opening():
    text = f"Harbour dredging begins. {FILLER[:4_000]} {SUBJECT} {FILLER[:4_000]} The harbour reopens in May."
    article, report = (
        excerpt([text], QueryWords("otters"), [title]).texts
        for title in ("Harbour dredging", "Annual review")
    )
    assert [piece.startswith("Harbour") for piece in article] == [True]
    assert [SUBJECT in piece and len(piece) < 1_000 for piece in report] == [True]


@pytest.mark.parametrize(
    "query", ["otters", "OTTERS", "the otters", "about otters", "otter", "otters minutes"]
)
def test_a_long_text_is_read_around_the_match(query):
    [passage] = read(query, FILLER + SUBJECT + " " + FILLER)
    before, after = passage.split(SUBJECT)
    assert 300 < len(before) < 450
    assert 300 < len(after) < 450


def test_a_foreign_article_marks_no_place():
    filler = "Le conseil a approuvé le compte rendu de la séance. " * 100
    text = f"{filler}Le rat construit son nid. {filler}"
    assert read("le rat", text) == read("rat", text) != read("", text)


def test_words_without_spaces_are_found():
    filler = "委员会批准了会议记录。" * 500
    assert "水獭在河岸筑巢" in read("水獭", f"{filler}水獭在河岸筑巢。{filler}")[0]


def test_the_place_with_most_of_the_words_wins():
    [passage] = read("otters river", f"{FILLER}Otters at the zoo. {FILLER}{SUBJECT} {FILLER}")
    assert SUBJECT in passage


def test_several_matches_give_a_passage_each_up_to_three():
    passages = read("otters", f"{FILLER}{SUBJECT} " * 5)
    assert [passage.count(SUBJECT) for passage in passages] == [1, 1, 1]


def test_the_values_of_a_list_stay_apart_and_share_the_opening():
    assert read("", "river otters", "", "dams") == ["river otters", "dams"]
    assert sum(map(len, read("", *["A line of ten."] * 500))) < OPENING + 20


def test_no_cut_falls_inside_markup():
    span = '<span style="font-variant: small-caps; font-family: Georgia">{}</span>'
    style = f"<style>{'p { font-variant: normal; } ' * 200}</style>"
    page = style + "".join(span.format(line + " ") for line in (FILLER + SUBJECT).splitlines())
    for query in ("", "otters"):
        for end in (len(page), len(page) - 70, 3_000):
            assert "font" not in " ".join(read(query, page[:end]))
    assert SUBJECT in " ".join(read("otters", page))


def test_a_preview_shows_the_first_match():
    shown = preview([FILLER + SUBJECT], QueryWords("otters"))
    assert shown.endswith(SUBJECT)
    assert len(shown) < 350


@given(st.text(max_size=30), st.lists(st.text(max_size=40), max_size=3), st.integers(1, 400))
def test_any_text_gives_a_bounded_excerpt(query, pieces, repeats):
    assert sum(map(len, read(query, *(piece * repeats + query for piece in pieces)))) <= LONG_OPENING + 100
