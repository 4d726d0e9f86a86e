"""Rows of cells to records: find the header and name the columns."""

import re
from statistics import median_low
from typing import NamedTuple

from sidecar.errors import InvalidInput
from sidecar.ingest.columns import is_usual_name
from sidecar.ingest.records import Contents, Record, Rejection

_ROWS_TO_SEARCH = 30
_DATA_LIKE = re.compile(r"[-+]?\d[\d.,:/ T-]*|https?://\S+|(?:\S+ ){4,}\S*[.!]|.{150,}", re.DOTALL)
_FIGURE = re.compile(r"\W{0,3}\d[\d\W]*")
_UNIT = re.compile(r"\D{1,8}")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?|summe|gesamt|totale|合计|合計", re.IGNORECASE)


class Row(NamedTuple):
    number: int  # as an editor or a spreadsheet shows it
    cells: list[str]
    height: int = 1  # the lines that it takes up in a text file


def read_table(rows: list[Row], unit: str, header_row: int | None, contents: Contents) -> None:
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        return
    if header_row == 0:
        header = Row(0, [""] * max(len(row.cells) for row in rows))
    else:
        header = _given_header(rows, unit, header_row) if header_row else _found_header(rows, unit)
    if rows[0].number < header.number and not header_row:
        contents.notes.append(f"The header is {unit} {header.number}; what stands above it is left out.")
    names = _names(header.cells)
    # Joined exports repeat their header.
    body = [row for row in rows if row.number > header.number and row.cells != header.cells]
    if len(body) > 1 and _gives_units(body[0], body[1]):
        contents.notes.append(f"Left out {unit} {body.pop(0).number}, which gives units.")
    if len(body) > 1 and _gives_totals(body[-1]):
        contents.notes.append(f"Left out {unit} {body.pop().number}, which gives totals.")
    if short := [row.number for row in body if any(header.cells[len(row.cells) :])]:
        contents.notes.append(
            f"Rows with fewer cells than the header: {len(short):,}, first at {unit} {short[0]}. "
            "Their last columns are taken as empty."
        )
    for number, cells, _ in body:
        if any(cells[len(names) :]):
            reason = (
                f"{len(cells)} cells, but the header has {len(names)}. Quote a cell that holds the delimiter."
            )
            contents.rejections.append(Rejection(f"{unit} {number}", reason))
        else:
            fields = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
            contents.records.append(Record(f"{unit} {number}", fields))


def _given_header(rows: list[Row], unit: str, number: int) -> Row:
    for row in rows:
        if row.number == number:
            return row
    raise InvalidInput(f"--header-row names {unit} {number}, which holds nothing.")


def _found_header(rows: list[Row], unit: str) -> Row:
    """The first row that is no caption, such as "Tickets 2026" or "Exported,3 May"."""
    width = median_low([_filled(row) for row in rows[-_ROWS_TO_SEARCH:]])
    width = max(width, *(_filled(row) for row in rows[:_ROWS_TO_SEARCH] if _usual_names(row) > 1), 1)
    header = next((row for row in rows[:_ROWS_TO_SEARCH] if not _is_caption(row, width)), rows[0])
    if width == 1:  # every row looks like a caption, so only a name tells
        header = next(filter(_usual_names, rows[:5]), header)
    data_like = [cell for cell in header.cells if _DATA_LIKE.fullmatch(cell)]
    if data_like and not _usual_names(header):
        raise InvalidInput(
            f"The header seems to be missing: {unit} {header.number} holds {data_like[0][:60]!r}. "
            "Give --header-row 0 if there is none, or else the header's number."
        )
    return header


def _is_caption(row: Row, width: int) -> bool:
    filled = _filled(row)
    lacks_only_first_name = filled == width - 1 and not row.cells[0] and _usual_names(row)  # as pandas writes
    return (
        filled < width
        and filled <= max(2, width // 2)
        and _usual_names(row) < 2
        and not lacks_only_first_name
    )


def _gives_units(row: Row, below: Row) -> bool:
    pairs = [(cell, under) for cell, under in zip(row.cells, below.cells, strict=False) if cell]
    return not row.cells[0] and all(
        _UNIT.fullmatch(cell) and _FIGURE.fullmatch(under) for cell, under in pairs
    )


def _gives_totals(row: Row) -> bool:
    first, *figures = filter(None, row.cells)
    return bool(_TOTAL.fullmatch(first) and figures and all(map(_FIGURE.fullmatch, figures)))


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _usual_names(row: Row) -> int:
    return sum(map(is_usual_name, row.cells))


def _names(header: list[str]) -> list[str]:
    """Distinct names that can be field names, in which a dot may stand only between words."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = " ".join(re.sub(r"(?<!\w)\.|\.(?!\w)", "", cell).split()) or f"column_{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)
