"""Turn a table's cells into the numbers, dates and truth values that they spell, for an index to aggregate.

A column is judged as a whole, and converted only if exactly one interpretation fits all of its cells.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from sidecar.ingest.loading import dates
from sidecar.ingest.loading.mappings import Definitions
from sidecar.search.wire.dotted_paths import values_at

_MISSING = {"n/a", "#n/a", "na", "nan", "null", "none", "-", "#div/0!", "#value!", "#ref!", "#num!"}
_CURRENCY = re.compile(r"[$€£¥₹]")
_FIGURE = re.compile(r"\W{0,3}[1-9１-９].{0,30}")
_DATE_NAME = re.compile(
    r"(?:.*[\W_])?(?:date|datum|fecha|timestamp)|date[\W_].*"
    r"|(?:last[\W_]?)?(?:day|created|updated|modified|opened|closed|resolved)(?:[\W_]?(?:at|on|date|time))?",
    re.IGNORECASE,
)
_WHOLE_TYPES = {"long", "integer", "short", "byte", "unsigned_long"}
_NUMBER_TYPES = {*_WHOLE_TYPES, "double", "float", "half_float", "scaled_float"}
_TAKES_ISO = re.compile(r"date|yyyy-MM-dd(?:$|[|'])")

Parser = Callable[[str], Any]  # raises ValueError for a cell that it cannot read
Interpretation = dict[str, Any]  # the value of each distinct cell


@dataclass(frozen=True)
class Conventions:
    """How a table writes its values. Whatever is None may be either."""

    date_order: dates.DateOrder | None = None
    decimal_mark: str | None = None
    likely_point: bool = False  # if both marks fit, the format of the file speaks for the point


def convert_columns(
    rows: Sequence[dict[str, Any]], keep: Collection[str], conventions: Conventions, existing: Definitions
) -> tuple[list[str], dict[int, str]]:
    """Convert all but the columns to `keep`. Returns notes, and by position why a row cannot be stored."""
    columns: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        for name, cell in row.items():
            columns[name].add(cell)
    notes: list[str] = []
    faults: dict[int, str] = {}
    values: Interpretation | None
    for name in [name for name in columns if name not in keep]:
        cells = sorted(cell for cell in columns[name] if cell.lower() not in _MISSING)
        if parsers := _parsers_for_field(existing.get(name, {}), conventions):
            values, doubts = _values_for_field(cells, parsers, conventions)
            for position, row in enumerate(rows if doubts else ()):
                if doubt := doubts.get(row.get(name, "")):
                    faults[position] = (
                        f"[{name}] has the type {existing[name]['type']} in the index, but {doubt}"
                    )
        elif existing.get(name, {}).get("type", "text") in ("text", "keyword"):
            values = _values_for_column(name, cells, conventions, notes)
            if values and existing.get(name, {}).get("type") == "text":
                notes.append(f"[{name}] is text in this index. To sort or aggregate it, load a new index.")
        else:
            values = None
        if values is not None:
            for row in [row for row in rows if name in row]:
                row[name] = values.get(row[name])
    return notes, faults


def fraction_faults(rows: Sequence[dict[str, Any]], existing: Definitions) -> Iterator[tuple[int, str]]:
    """The rows that the backend would accept, and then count as if 2.5 were 2."""
    for name in [name for name, each in existing.items() if each.get("type") in _WHOLE_TYPES]:
        for position, row in enumerate(rows):
            for value in values_at(row, name):
                if isinstance(value, Decimal) and value != value.to_integral_value():
                    yield position, f"[{name}] holds whole numbers in the index, so it would cut {value}."


def _values_for_column(
    name: str, cells: list[str], conventions: Conventions, notes: list[str]
) -> Interpretation | None:
    """For a column whose type is ours to choose. None if it stays text."""
    if _DATE_NAME.fullmatch(name) and (counted := _interpretations(cells, [dates.date_as_number], False)):
        notes.append(f"[{name}] is read as dates: {cells[0]} is {counted[0][cells[0]]}.")
        return counted[0]
    parsers = [_truth, *_date_parsers(conventions), *_number_parsers(conventions)]
    found = _interpretations(cells, parsers, conventions.likely_point)
    if len(found) == 1:
        return found[0]
    if found:
        notes.append(f"[{name}] stays text: {next(filter(None, (_doubt(cell, found) for cell in cells)))}")
    elif 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells):
        odd = next(
            (cell for cell in reversed(cells) if not _interpretations([cell], parsers, True)), cells[0]
        )
        remedy = "To aggregate it, write dates as 2026-12-31 and numbers as 1234.50."
        notes.append(f"[{name}] stays text: it has cells such as {odd[:60]!r}. {remedy}")
    return None


def _values_for_field(
    cells: list[str], parsers: list[Parser], conventions: Conventions
) -> tuple[Interpretation, dict[str, str]]:
    """For a typed field. The backend would settle an ambiguous cell its own way, so none is sent."""
    found = _interpretations(cells, parsers, conventions.likely_point)
    if len(found) == 1:
        return found[0], {}
    alone = {cell: _interpretations([cell], parsers, False) for cell in cells}
    found = _interpretations([cell for cell in cells if alone[cell]], parsers, conventions.likely_point)
    values = {cell: (found or alone[cell])[0][cell] if alone[cell] else cell for cell in cells}
    doubts = {cell: _doubt(cell, found or alone[cell]) for cell in cells if alone[cell]}
    return values, doubts


def _doubt(cell: str, found: list[Interpretation]) -> str:
    one, *others = dict.fromkeys(each[cell] for each in found)
    if not others:
        return ""
    flag = "--date-order" if isinstance(one, str) else "--decimal-mark"
    return f"{cell} may be {one} or {others[0]}. Say which with {flag}."


def _interpretations(cells: list[str], parsers: list[Parser], likely_point: bool) -> list[Interpretation]:
    """Each distinct way to read all the cells."""
    if len(set(_CURRENCY.findall("".join(cells)))) > 1:  # amounts in two currencies are no one quantity
        return []
    found: list[Interpretation] = []
    for parse in parsers:
        with suppress(ValueError):
            if (values := {cell: parse(cell) for cell in cells}) and values not in found:
                found.append(values)
    return found[:1] if likely_point and found and not isinstance(found[0][cells[0]], str) else found


def _parsers_for_field(definition: dict[str, Any], conventions: Conventions) -> list[Parser]:
    kind = definition.get("type")
    if kind in ("date", "date_nanos") and _TAKES_ISO.search(definition.get("format", "date")):
        return [*_date_parsers(conventions), dates.date_as_number]
    return _number_parsers(conventions) if kind in _NUMBER_TYPES else [_truth] if kind == "boolean" else []


def _date_parsers(conventions: Conventions) -> list[Parser]:
    orders: list[dates.DateOrder] = [conventions.date_order] if conventions.date_order else ["dmy", "mdy"]
    return [*(partial(dates.date_in_figures, order) for order in orders), dates.date_with_month_name]


def _number_parsers(conventions: Conventions) -> list[Parser]:
    return [partial(_number, mark) for mark in conventions.decimal_mark or ".,"]


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    # A leading zero or plus marks a postcode or a telephone number, and 19 digits an identifier.
    whole = rf"0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}(?:[{grouping}\s'’]\d{{3}}){{1,5}}"
    return re.compile(rf"([-−]?)({whole})(?:[{mark}](\d+))?([eE][-+]\d\d?)?")


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def _number(mark: str, cell: str) -> int | Decimal:
    if not (found := _NUMBERS[mark].fullmatch(_CURRENCY.sub("", cell).strip())):
        raise ValueError(cell)
    minus, whole, fraction, exponent = found.groups("")
    signed = (minus and "-") + "".join(filter(str.isdigit, whole))
    return Decimal(f"{signed}.{fraction}{exponent}") if fraction or exponent else int(signed)


def _truth(cell: str) -> bool:
    return bool(("false", "true").index(cell.lower()))
