"""Recognise the columns of numbers, dates and truth values, so that an index can aggregate them.

A column is judged as a whole, and converted only if exactly one reading fits all of its cells.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

_MISSING = {"n/a", "#n/a", "na", "nan", "null", "none", "-", "#div/0!", "#value!", "#ref!", "#num!"}
_CURRENCY = re.compile(r"[$€£¥₹]")
_FIGURE = re.compile(r"\W{0,3}[1-9１-９].{0,30}")
_REMEDY = "To aggregate it, write dates as 2026-12-31 and numbers as 1234.50."
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[-+]\d\d:\d\d)?)?")
_LOCAL_DATE = re.compile(
    r"(\d{1,4})([-./])(\d\d?)\2(\d{1,4})(?:,? (\d\d?):(\d\d)(?::(\d\d))?(?:\s?([AP])M)?)?", re.IGNORECASE
)


def convert_columns(rows: Sequence[dict[str, Any]], keep: Collection[str], decimal_point: bool) -> list[str]:
    """Replace cells by the values that they spell, except in the columns to `keep`. Returns notes."""
    columns: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        for name, cell in row.items():
            if name not in keep:
                columns[name].add(cell)
    notes = []
    for name, distinct in columns.items():
        cells = sorted(cell for cell in distinct if cell.lower() not in _MISSING)
        readings = _readings(cells, decimal_point)
        if len(readings) == 1:
            for row in rows:
                if name in row:
                    row[name] = readings[0].get(row[name])
        elif doubt := _doubt(cells, readings):
            notes.append(f"[{name}] stays text: {doubt}. {_REMEDY}")
    return notes


def _doubt(cells: list[str], readings: list[dict[str, Any]]) -> str | None:
    """Why a column that looks like numbers or dates has no single reading."""
    if readings:
        one, other = readings[:2]
        cell = next(cell for cell in cells if one[cell] != other[cell])
        return f"{cell} may be {one[cell]} or {other[cell]}"
    if 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells):
        odd = next((cell for cell in reversed(cells) if not _readings([cell], True)), cells[0])
        return f"it has cells such as {odd[:60]!r}"
    return None


def field_type(values: Collection[Any]) -> str | None:
    """The mapping type that holds all of these without loss; None leaves text to the backend."""
    kinds = set(map(type, values))
    if kinds == {bool}:
        return "boolean"
    if kinds <= {int, Decimal}:
        # A long would silently cut off the fractions of a later file, so it is only for what a double rounds.
        return "long" if kinds == {int} and 2**53 < max(map(abs, values)) < 2**63 else "double"
    if kinds == {str}:
        with suppress(ValueError):
            if all(_iso_date(value) == value for value in values):
                return "date"
        return None
    return "keyword"


def _readings(cells: list[str], decimal_point: bool) -> list[dict[str, Any]]:
    """Each distinct way to read all the cells, as cell to value."""
    readers: list[Callable[[str], Any]] = [
        _truth,
        _iso_date,
        partial(_local_date, day_first=True),
        partial(_local_date, day_first=False),
        _date_with_month_name,
    ]
    if len(set(_CURRENCY.findall("".join(cells)))) <= 1:  # amounts in two currencies are no one quantity
        readers += [partial(_number, _POINT_NUMBER, ","), partial(_number, _COMMA_NUMBER, ".")]
    readings: list[dict[str, Any]] = []
    for reader in readers:
        try:
            reading = {cell: reader(cell) for cell in cells}
        except ValueError:
            continue
        if reading and reading not in readings:
            readings.append(reading)
    if decimal_point and readings and not isinstance(readings[0][cells[0]], str):
        return readings[:1]
    return readings


def _number_pattern(point: str, grouping: str) -> re.Pattern[str]:
    # A leading zero or plus marks a postcode or a telephone number, and 19 digits an identifier.
    whole = rf"0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}(?:[{grouping}\s'’]\d{{3}}){{1,5}}"
    return re.compile(rf"[-−]?(?:{whole})(?:[{point}]\d+)?(?:[eE][-+]\d\d?)?")


_POINT_NUMBER = _number_pattern(".", ",")
_COMMA_NUMBER = _number_pattern(",", ".")


def _number(pattern: re.Pattern[str], grouping: str, cell: str) -> int | Decimal:
    amount = _CURRENCY.sub("", cell).strip()
    if not pattern.fullmatch(amount):
        raise ValueError(cell)
    plain = re.sub(rf"[{grouping}\s'’]", "", amount).replace(",", ".").replace("−", "-")
    return int(plain) if plain.lstrip("-").isdigit() else Decimal(plain)


def _truth(cell: str) -> bool:
    return bool(("false", "true").index(cell.lower()))


def _iso_date(cell: str) -> str:
    spelled = cell.replace(" ", "T")
    if not _ISO_DATE.fullmatch(spelled):
        raise ValueError(cell)
    datetime.fromisoformat(spelled)  # refuses 31 February
    return spelled


def _date_with_month_name(cell: str) -> str:
    for form in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
        with suppress(ValueError):
            return datetime.strptime(re.sub("[-,]", " ", cell), form).date().isoformat()
    raise ValueError(cell)


def _local_date(cell: str, *, day_first: bool) -> str:
    match = _LOCAL_DATE.fullmatch(cell)
    if not match or 4 not in (len(match[1]), len(match[4])) or _ISO_DATE.fullmatch(cell.replace(" ", "T")):
        raise ValueError(cell)
    first, separator, second, third, hour, minute, seconds, half = match.groups("")
    if len(first) == 4:
        year, month, day = first, second, third
    elif day_first or separator == ".":  # no country writes the month first with dots
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    hours = int(hour or 0) % 12 + 12 * (half.upper() == "P") if half else int(hour or 0)
    moment = datetime(int(year), int(month), int(day), hours, int(minute or 0), int(seconds or 0))
    return moment.isoformat() if hour else moment.date().isoformat()
