"""CSV and its relatives."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sidecar.ingest.readers.tables import Row, read_table
from sidecar.ingest.records import Contents, Layout, Rejection

_SAMPLE_LENGTH = 200_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_ONE_COLUMN = "\0"  # a delimiter that no text holds

csv.field_size_limit(sys.maxsize)  # a cell may be a whole article


class Dialect(NamedTuple):
    delimiter: str
    quoting: Literal[0, 3]


def read_delimited(text: str, layout: Layout, ending: str) -> Contents:
    delimiter = layout.delimiter
    if hint := _EXCEL_HINT.match(text):
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    dialect = _dialect(text[:_SAMPLE_LENGTH], delimiter, ending)
    contents = Contents(untyped=True, decimal_point=dialect.delimiter == ",")
    read_table(list(_rows(text, dialect, contents.rejections)), "line", layout.header_row, contents)
    return contents


def _rows(text: str, dialect: Dialect, rejections: list[Rejection]) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=dialect.delimiter,
        quoting=dialect.quoting,
        skipinitialspace=True,
        strict=True,
    )
    while True:
        first = reader.line_num + 1
        try:
            yield Row(first, [cell.strip() for cell in next(reader)])
        except StopIteration:
            return
        except csv.Error:
            last = reader.line_num
            place = f"lines {first} to {last}" if last > first else f"line {first}"
            rejections.append(Rejection(place, 'A quoted cell does not end. Write a " inside one as "".'))


def _dialect(sample: str, delimiter: str | None, ending: str) -> Dialect:
    """The dialect that splits the most rows alike. Prose is full of commas, so they come last in a tie."""
    delimiters = [delimiter] if delimiter else ["\t", ";", "|", ","]
    dialects = [Dialect(each, csv.QUOTE_MINIMAL) for each in delimiters]
    if "\t" in delimiters:
        dialects.append(Dialect("\t", csv.QUOTE_NONE))  # as databases write it: a quote is only a quote
    fits = {dialect: _fit(sample, dialect) for dialect in dialects}
    best = max(fits, key=fits.__getitem__)
    if delimiter or fits[best][0] > 0:
        return best
    return Dialect(_ONE_COLUMN, csv.QUOTE_MINIMAL if ending == ".csv" else csv.QUOTE_NONE)


def _fit(sample: str, dialect: Dialect) -> tuple[float, int]:
    """The share of rows that agree with an early row of several cells, and that row's width."""
    broken: list[Rejection] = []
    rows = [row.cells for row in _rows(sample, dialect, broken) if any(row.cells)]
    widths = Counter(map(len, rows))
    split = len(rows) - widths[1]
    # Below a one-word header, stray delimiters in prose split rows unevenly. Below a caption, they do not.
    early = {len(row) for row in rows[:20]} - {1}
    width = max(early, key=lambda width: (widths[width], width), default=0)
    if not width or (len(rows[0]) == 1 and (widths[width] < max(2, 0.8 * split) or split < len(rows) / 3)):
        return 0, 0
    return widths[width] / (len(rows) + len(broken)), width
