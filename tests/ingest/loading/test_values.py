from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.ingest.loading.mappings import definition_for
from sidecar.ingest.loading.values import Conventions, convert_columns


def convert(*cells, name="x", **conventions):
    rows = [{name: cell} for cell in cells]
    notes, _ = convert_columns(rows, (), Conventions(**conventions), {})
    return [row[name] for row in rows], notes


def field_type(values):
    return (definition_for(values) or {}).get("type")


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
        (["14/Nov/25 1:40 PM", "1-Sept-99"], ["2025-11-14T13:40:00", "1999-09-01"], "date"),
        (["Jan 31, 2026 @ 09:30:01.250"], ["2026-01-31T09:30:01.250000"], "date"),
        (["Sat, 31 Jan 2026 09:30:00 +0100"], ["2026-01-31T09:30:00+01:00"], "date"),
        (["2026-01-31 09:30:00 UTC", "2026-02-01"], ["2026-01-31T09:30:00", "2026-02-01"], "date"),
        (["1/31/26 9:30"], ["2026-01-31T09:30:00"], "date"),
    ],
)
def test_a_column_with_one_reading_is_converted(cells, values, kind):
    assert convert(*cells) == (values, [])
    assert field_type([value for value in values if value is not None]) == kind


@pytest.mark.parametrize(
    "cells",
    [
        ["01067", "10115"],
        ["+4930123456"],
        ["1" * 19],
        ["$5", "€6"],
        ["2026-02-31"],
        ["NA", "DE"],
        ["NA"],
        ["1.2.10"],
    ],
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


def test_the_user_settles_a_doubt():
    assert convert("01/02/2026", date_order="mdy") == (["2026-01-02"], [])
    assert convert("26/01/02", date_order="ymd") == (["2026-01-02"], [])
    assert convert("1.234", decimal_mark=",", likely_point=True) == ([1234], [])


@pytest.mark.parametrize(
    ("cell", "date"),
    [
        ("46053", "2026-01-31"),
        ("46053.395833", "2026-01-31T09:30:00"),
        ("20260131", "2026-01-31"),
        ("1769851800000", "2026-01-31T09:30:00+00:00"),
    ],
)
def test_a_number_is_a_date_only_in_a_column_named_so(cell, date):
    for name in "Date", "created_at", "Order date", "createdAt":
        assert convert(cell, name=name) == ([date], [f"[{name}] is read as dates: {cell} is {date}."])
    for name in "Salary", "Amount due", "Candidate", "Visits per day":
        assert convert(cell, name=name) == ([Decimal(cell)], [])


@pytest.mark.parametrize(
    ("definition", "cells", "values", "rejected"),
    [
        ({"type": "double"}, ["12.500", "7", "N/A"], [7, None], [0]),
        ({"type": "double"}, ["12.500", "1,5", "unknown"], [12_500, Decimal("1.5"), "unknown"], []),
        ({"type": "double"}, ["12.500", "1,5", "2.5"], [Decimal("1.5"), Decimal("2.5")], [0]),
        ({"type": "date"}, ["01/02/2026", "02/02/2026"], ["2026-02-02"], [0]),
        ({"type": "date"}, ["46053", "2026-02-01"], ["2026-01-31", "2026-02-01"], []),
        ({"type": "date", "format": "dd/MM/yyyy"}, ["31/01/2026"], ["31/01/2026"], []),
    ],
)
def test_a_typed_field_gets_no_cell_that_the_backend_would_have_to_guess(definition, cells, values, rejected):
    rows = [{"x": cell} for cell in cells]
    _, faults = convert_columns(rows, (), Conventions(), {"x": definition})
    assert list(faults) == rejected
    assert [row["x"] for number, row in enumerate(rows) if number not in faults] == values


def test_a_comma_separated_file_settles_the_decimal_point():
    assert convert("1.234", likely_point=True) == ([Decimal("1.234")], [])


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_amounts_survive_every_custom(amounts, marks):
    cells = [f"{amount:,}".translate(str.maketrans(",.", marks)) for amount in amounts]
    assert convert(*cells) == (amounts, [])
