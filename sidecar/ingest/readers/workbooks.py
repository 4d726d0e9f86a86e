"""Workbooks of Excel and LibreOffice."""

import io
import re
from datetime import date, time

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from sidecar.errors import InvalidInput
from sidecar.ingest.readers.tables import Row, read_table
from sidecar.ingest.records import Contents, Layout

_MAYBE_THOUSANDS = re.compile(r"-?\d{1,3}[.,]\d{3}")


def read_workbook(raw: bytes, layout: Layout) -> Contents:
    contents = Contents("table")
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(raw)) as workbook:
            sheet = (
                _named_sheet(workbook, layout.sheet)
                if layout.sheet
                else _main_sheet(workbook, contents.notes)
            )
    except CalamineError as error:
        cause = str(error).rstrip(".")
        raise InvalidInput(f"This workbook cannot be read: {cause}. Save it again as XLSX or CSV.") from None
    values = sheet.to_python(skip_empty_area=False)
    # Numbers are spelled with a point below, but a number that was typed as text may follow any custom.
    typed = (value for row in values for value in row if isinstance(value, str))
    contents.decimal_point = not any(map(_MAYBE_THOUSANDS.fullmatch, typed))
    cells = [[_text(value) for value in row] for row in values]
    # A cell merged downwards speaks for each of its rows.
    for (top, left), (bottom, _) in _merged_cells(sheet):
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    read_table(
        [Row(number, row) for number, row in enumerate(cells, start=1)], "row", layout.header_row, contents
    )
    return contents


def _named_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    if name not in workbook.sheet_names:
        raise InvalidInput(f"There is no sheet {name!r}. The sheets are: {', '.join(workbook.sheet_names)}.")
    return _sheet(workbook, name)


def _sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _merged_cells(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # in ODS and XLSB
        return []


def _main_sheet(workbook: CalamineWorkbook, notes: list[str]) -> CalamineSheet:
    """The one that dwarfs the others, which are then a cover or a legend."""
    visible = [
        _sheet(workbook, each.name)
        for each in workbook.sheets_metadata
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
    ]
    sizes = {sheet.name: sheet.height * sheet.width for sheet in visible if sheet.height}
    if not sizes:
        raise InvalidInput("Its visible sheets are empty.")
    main = max(visible, key=lambda sheet: sheet.height * sheet.width)
    if sizes[main.name] < 0.8 * sum(sizes.values()):
        raise InvalidInput(f"Several sheets hold rows: {', '.join(sizes)}. Choose one with --sheet.")
    if len(sizes) > 1:
        notes.append(f"Read only the sheet {main.name}, of {', '.join(sizes)}. Choose another with --sheet.")
    return main


def _text(value: object) -> str:
    """A cell as CSV would spell it, so that both formats give the same records."""
    match value:
        case str():
            return value.strip()
        case bool():
            return str(value).lower()
        case float() if value.is_integer():
            return f"{value:.0f}"
        case float():
            return f"{value:.15g}"  # Excel's own precision: no 0.30000000000000004
        case date() | time():
            return value.isoformat()
    return str(value)
