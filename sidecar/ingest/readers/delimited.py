"""CSV and its relatives."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.errors import InvalidInput
from sidecar.ingest.columns import is_usual_name
from sidecar.ingest.readers.tables import Row, read_table
from sidecar.ingest.records import Contents, Layout, Rejection

_SAMPLE_LENGTH = 200_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_ONE_COLUMN = "\0"  # a delimiter that no text holds
_OPEN_QUOTE = 'A quoted cell does not end. Write a " inside one as "", or give --no-quotes.'
_SWALLOWED = 'These look like rows, but a " joins them into one cell. Give --no-quotes, or else --quotes.'
_TAG = re.compile(r"[A-Z][A-Z\d]{1,3} |%\S |[\w -]{1,25}: ")

csv.field_size_limit(sys.maxsize)  # a cell may be a whole article


class Dialect(NamedTuple):
    delimiter: str
    quotes: bool


def read_delimited(text: str, layout: Layout, ending: str) -> Contents:
    delimiter = layout.delimiter
    if hint := _EXCEL_HINT.match(text):
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    lines = io.StringIO(text, newline="").readlines()
    dialect = _dialect(io.StringIO(text[:_SAMPLE_LENGTH], newline="").readlines(), delimiter, ending)
    if dialect.delimiter == _ONE_COLUMN and layout.header_row is None and ending != ".csv":
        _refuse_running_text(lines[:200])
    contents = Contents("table", decimal_point=dialect.delimiter == ",")
    if layout.quotes is None and dialect.quotes:
        rows = _rows_with_doubtful_quotes(lines, dialect.delimiter, contents)
    else:
        rows = list(_rows(lines, Dialect(dialect.delimiter, bool(layout.quotes)), contents.rejections))
    read_table(rows, "line", layout.header_row, contents)
    return contents


def _rows(lines: list[str], dialect: Dialect, rejections: list[Rejection]) -> Iterator[Row]:
    reader = csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    while True:
        first = reader.line_num + 1
        try:
            yield Row(first, [cell.strip() for cell in next(reader)], reader.line_num - first + 1)
        except StopIteration:
            return
        except csv.Error:
            rejections.append(Rejection(_place(first, reader.line_num), _OPEN_QUOTE))


def _place(first: int, last: int) -> str:
    return f"lines {first} to {last}" if last > first else f"line {first}"


def _rows_with_doubtful_quotes(lines: list[str], delimiter: str, contents: Contents) -> list[Row]:
    """Databases write a " as it is. Read as CSV, a cell that begins with one runs on to a later 27"."""
    faults: list[Rejection] = []
    rows = list(_rows(lines, Dialect(delimiter, True), faults))
    width = _usual_width([row.cells for row in rows if any(row.cells)])
    doubtful = {
        row.number: row
        for row in rows
        if row.height > 1
        and _look_like_rows(lines[row.number - 1 : row.number - 1 + row.height], delimiter, width)
    }
    if not faults and not doubtful:
        return rows
    if width > 1 and (plain := _unquoted_table(lines, delimiter, width)):
        contents.notes.append('Its cells are not quoted, so a " is read as text. If they are, give --quotes.')
        return plain
    contents.rejections += faults
    contents.rejections += [
        Rejection(_place(first, first + row.height - 1), _SWALLOWED) for first, row in doubtful.items()
    ]
    return [row for row in rows if row.number not in doubtful]


def _look_like_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether the lines of one row would each be a row if quotes meant nothing."""
    if width < 2:  # every line would, so only the inch mark at the end tells
        return bool(re.search(r'\d"\s*$', lines[-1])) and '""' not in "".join(lines)
    if lines[-1].count(delimiter) < width - 1:
        return False
    # In prose, a space follows a comma.
    separator = re.compile(re.escape(delimiter) + ("(?! )" if delimiter in ",;" else ""))
    split = [separator.split(line) for line in lines if line.strip()]
    fitting = [cells for cells in split if len(cells) == width]
    if len(fitting) < max(2, 0.8 * len(split)):
        return False
    # One delimiter on one further line is weak evidence, unless the lines are numbered.
    return (len(fitting) - 1) * (width - 1) > 1 or all(cells[0].isdigit() for cells in fitting)


def _unquoted_table(lines: list[str], delimiter: str, width: int) -> list[Row] | None:
    """The rows with quotes as text, if then all fit a header that has none."""
    rows = [row for row in _rows(lines, Dialect(delimiter, False), []) if any(row.cells)]
    start = next((number for number, row in enumerate(rows) if len(row.cells) == width), None)
    if start is None or any(cell.startswith('"') for cell in rows[start].cells):
        return None
    if any(len(row.cells) != width for row in rows[start:]):
        return None
    quoted = sum(any(cell[:1] == cell[-1:] == '"' for cell in row.cells) for row in rows)
    return rows if quoted <= len(rows) / 2 else None


def _dialect(sample: list[str], delimiter: str | None, ending: str) -> Dialect:
    """The dialect that splits the most rows alike. Prose is full of commas, so they come last in a tie."""
    delimiters = [delimiter] if delimiter else ["\t", ";", "|", ","]
    dialects = [Dialect(each, quotes=True) for each in delimiters]
    if "\t" in delimiters:
        dialects.append(Dialect("\t", quotes=False))
    fits = {dialect: _fit(sample, dialect) for dialect in dialects}
    best = max(fits, key=fits.__getitem__)
    return best if delimiter or fits[best][0] > 0 else Dialect(_ONE_COLUMN, quotes=ending == ".csv")


def _fit(sample: list[str], dialect: Dialect) -> tuple[float, int]:
    """The share of rows that agree with an early row of several cells, and that row's width."""
    broken: list[Rejection] = []
    rows = [row.cells for row in _rows(sample, dialect, broken) if any(row.cells)]
    widths = Counter(map(len, rows))
    split, width = len(rows) - widths[1], _usual_width(rows)
    # Below a one-word header, stray delimiters in prose split rows unevenly. Below a caption, they do not.
    if width < 2 or (len(rows[0]) == 1 and (widths[width] < max(2, 0.8 * split) or split < len(rows) / 3)):
        return 0, 0
    return widths[width] / (len(rows) + len(broken)), width


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max({len(row) for row in rows[:20]} - {1}, key=lambda width: (widths[width], width), default=1)


def _refuse_running_text(lines: list[str]) -> None:
    """A list has a document on each line. Paragraphs and tagged records spread one over several."""
    written = [line.strip() for line in lines if line.strip()]
    if any(map(is_usual_name, written[:5])):
        return
    shape = "".join("x" if line.strip() else " " for line in lines).split()
    wrapped = len(shape) > 1 and sum(len(block) > 1 for block in shape) >= max(2, len(shape) / 2)
    tags = [found[0] for line in written if (found := _TAG.match(line))]
    tagged = _TAG.match(written[0]) and len(tags) > 0.6 * len(written) and 3 <= len(set(tags)) < len(tags)
    if wrapped or tagged:
        raise InvalidInput(
            "This is running or tagged text, not a table. To read it as one document, name its folder. "
            "To read each line as a document, give --header-row 0."
        )
