"""Excel and OpenDocument workbooks."""

import io
from datetime import date, time

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sidecar.errors import InvalidInput
from sidecar.ingest.records import Contents, Layout
from sidecar.ingest.tables import Row, read_table


def read_workbook(raw: bytes, layout: Layout) -> Contents:
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(raw)) as workbook:
            sheet = _sheet(workbook, layout.sheet)
    except CalamineError as error:
        raise InvalidInput(f"This workbook cannot be read: {error}. Save it again as XLSX or CSV.") from None
    cells = [[_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    # A cell merged downwards speaks for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    contents = Contents(untyped=True, decimal_point=True)
    read_table([Row(*each) for each in enumerate(cells, start=1)], "row", layout.header_row, contents)
    return contents


def _sheet(workbook: CalamineWorkbook, name: str | None) -> CalamineSheet:
    if name is not None:
        if name not in workbook.sheet_names:
            raise InvalidInput(
                f"There is no sheet {name!r}. The sheets are: {', '.join(workbook.sheet_names)}."
            )
        return workbook.get_sheet_by_name(name)
    visible = [
        workbook.get_sheet_by_name(each.name)
        for each in workbook.sheets_metadata
        if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
    ]
    tables = [sheet for sheet in visible if sheet.height > 1]
    if not tables:
        raise InvalidInput("No visible sheet has both a header and a row.")
    if len(tables) > 1:
        names = ", ".join(sheet.name for sheet in tables)
        raise InvalidInput(f"Several sheets hold rows: {names}. Choose one with --sheet.")
    return tables[0]


def _text(value: object) -> str:
    """A cell as CSV would spell it, so that both formats give the same records."""
    match value:
        case str():
            return value.strip()
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.15g}"  # Excel's own precision: no 7.0, no 0.30000000000000004
        case date() | time():
            return value.isoformat()
    return str(value)
