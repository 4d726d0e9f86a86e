"""The file or folder that a command reads: its flags, and telling the user what was found in it."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from sidecar.cli.flags import combined
from sidecar.cli.terminal import counted, note, progress_bar
from sidecar.errors import InvalidInput
from sidecar.ingest.columns import Columns, choose_columns
from sidecar.ingest.readers.folders import read_folder
from sidecar.ingest.readers.formats import read_bytes, read_file
from sidecar.ingest.records import Contents, Layout, Rejection

STANDARD_INPUT = Path("-")
PATH = click.Path(exists=True, allow_dash=True, path_type=Path)
FORMATS = (
    "It may be a table (CSV, TSV, XLSX), JSON or JSON Lines, a saved search response, mail, PDF, Word, "
    "PowerPoint, Markdown, HTML, Carrot2's XML, exported references, or a folder of documents."
)

_LARGE_FILE = 5_000_000


def _encoding(context: click.Context, flag: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "ascii")
    except LookupError:
        raise click.BadParameter("Use a name such as utf-8, cp1251 or shift_jis.") from None
    return name


def _delimiter(context: click.Context, flag: click.Parameter, value: str | None) -> str | None:
    if value in ("tab", r"\t"):
        return "\t"
    if value is not None and (len(value) != 1 or value in '" \r\n'):
        raise click.BadParameter("Use one character, such as ';', or the word tab.")
    return value


file_flags = combined(
    click.option(
        "--title", multiple=True, metavar="COLUMN", help="The column of titles, or '' for none. Repeatable."
    ),
    click.option(
        "--text", multiple=True, metavar="COLUMN", help="The column of text, or '' for none. Repeatable."
    ),
    click.option("--id", metavar="COLUMN", help="The column that identifies a row, or '' for none."),
    click.option("--sheet", metavar="NAME", help="The sheet to read, of a workbook that has several."),
    click.option(
        "--header-row",
        type=click.IntRange(min=0),
        metavar="N",
        help="The row that names the columns, or 0 if there is none.",
    ),
    click.option("--delimiter", callback=_delimiter, help="The character between cells, or the word tab."),
    click.option("--quotes/--no-quotes", default=None, help='Whether cells may be wrapped in " marks.'),
    click.option("--encoding", callback=_encoding, help="The text's encoding, such as utf-8 or cp1251."),
)


def display_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else path.resolve().name


def read(path: Path, flags: Mapping[str, Any]) -> tuple[Contents, Columns]:
    """Read it, and tell the user what was rejected and which columns were chosen."""
    try:
        contents = _contents(path, flags)
        tell_rejections(contents.rejections)
        tell_notes(contents)
        if not contents.records:
            raise InvalidInput(
                "It holds no documents" + (" that can be read." if contents.rejections else ".")
            )
        columns = choose_columns(contents, flags["title"], flags["text"], flags["id"])
    except InvalidInput as error:
        raise InvalidInput(f"{display_name(path)}: {error}") from None
    read = f"Read {counted(len(contents.records), 'document')}"
    if contents.shape == "prose":
        note(f"{read}: {_tally(str(record.fields['type']) for record in contents.records)}.")
    else:
        title, text = (", ".join(names) or "none" for names in (columns.title, columns.text))
        note(f"{read}. Title: {title}. Text: {text}.")
    return contents, columns


def tell_rejections(rejections: list[Rejection]) -> None:
    for rejection in rejections:
        note(f"Rejected {rejection.place}: {rejection.reason}")
    if faults := [rejection.fault for rejection in rejections if rejection.fault]:
        note(f"Not read: {_tally(faults)}.")


def tell_notes(contents: Contents) -> None:
    while contents.notes:
        note(contents.notes.pop(0))


def _contents(path: Path, flags: Mapping[str, Any]) -> Contents:
    layout = Layout(
        **{name: flags[name] for name in ("encoding", "delimiter", "quotes", "sheet", "header_row")}
    )
    if path == STANDARD_INPUT:
        if sys.stdin.isatty():
            raise click.UsageError("Name a file, or pipe one in.")
        return read_bytes(sys.stdin.buffer.read(), layout)
    if path.is_dir():
        return read_folder(path, layout, _with_progress)
    if path.stat().st_size > _LARGE_FILE:
        note(f"Reading {display_name(path)}")
    return read_file(path, layout)


def _with_progress(files: Iterable[Any], count: int) -> Iterator[Any]:
    with progress_bar("Reading files", count) as bar:
        for file in files:
            bar.update(1)
            yield file


def _tally(kinds: Iterable[str]) -> str:
    return ", ".join(f"{kind} ({count:,})" for kind, count in Counter(kinds).most_common())
