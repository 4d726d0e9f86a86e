from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.ingest.loading.values import convert_columns, field_type


def convert(*cells, decimal_point=False):
    rows = [{"x": cell} for cell in cells]
    notes = convert_columns(rows, (), decimal_point)
    return [row["x"] for row in rows], notes


@pytest.mark.parametrize(
    ("cells", "values", "kind"),
    [
        (["1", "-20", "N/A"], [1, -20, None], "double"),
        (["3", "1,234.50"], [3, Decimal("1234.50")], "double"),
        (["1.200", "12,5 €"], [1200, Decimal("12.5")], "double"),
        (["1\u202f200", "7"], [1200, 7], "double"),
        (["9007199254740993"], [2**53 + 1], "long"),
        (["TRUE", "false"], [True, False], "boolean"),
        (["2026-01-31", "2026-02-01 09:30"], ["2026-01-31", "2026-02-01T09:30"], "date"),
        (["31/01/2026", "1/2/2026"], ["2026-01-31", "2026-02-01"], "date"),
        (["1/31/2026 12:05 AM", "2/1/2026 1:00 PM"], ["2026-01-31T00:05:00", "2026-02-01T13:00:00"], "date"),
        (["01.02.2026"], ["2026-02-01"], "date"),
        (["31 Jan 2026", "February 1, 2026"], ["2026-01-31", "2026-02-01"], "date"),
    ],
)
def test_a_column_with_one_reading_is_converted(cells, values, kind):
    assert convert(*cells) == (values, [])
    assert field_type([value for value in values if value is not None]) == kind


@pytest.mark.parametrize(
    "cells",
    [["01067", "10115"], ["+4930123456"], ["1" * 19], ["$5", "€6"], ["2026-02-31"], ["NA", "DE"], ["NA"]],
)
def test_what_only_looks_like_a_value_stays_as_written(cells):
    assert convert(*cells)[0] == cells
    assert field_type(cells) is None


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2026"], "01/02/2026 may be 2026-02-01 or 2026-01-02"),
        (["1.234", "7"], "1.234 may be 1.234 or 1234"),
        (["12", "13", "about 14"], "'about 14'"),
    ],
)
def test_a_doubtful_column_stays_text_and_says_why(cells, message):
    values, [note] = convert(*cells)
    assert values == cells
    assert message in note


def test_a_comma_separated_file_settles_the_decimal_point():
    assert convert("1.234", decimal_point=True) == ([Decimal("1.234")], [])


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_amounts_survive_every_custom(amounts, marks):
    cells = [f"{amount:,}".translate(str.maketrans(",.", marks)) for amount in amounts]
    assert convert(*cells) == (amounts, [])
