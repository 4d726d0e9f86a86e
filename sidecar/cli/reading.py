"""The file argument of `shoc cluster` and `shoc index`: its flags, and reading it aloud."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from sidecar.cli.flags import combined
from sidecar.cli.terminal import counted, note
from sidecar.errors import InvalidInput
from sidecar.ingest.columns import Columns, choose_columns
from sidecar.ingest.records import Contents, Layout, Rejection

STANDARD_INPUT = Path("-")
PATH = click.Path(exists=True, allow_dash=True, path_type=Path)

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
    click.option("--title", multiple=True, metavar="COLUMN", help="The titles; '' for none. Found if unset."),
    click.option("--text", multiple=True, metavar="COLUMN", help="The text; '' for none. Repeatable."),
    click.option(
        "--id", metavar="COLUMN", help="What identifies a row; '' for none. Else a column named id."
    ),
    click.option("--sheet", help="The sheet of a workbook that has several."),
    click.option(
        "--header-row", type=click.IntRange(min=0), help="The row that names the columns; 0 for none."
    ),
    click.option("--delimiter", callback=_delimiter, help="What separates cells. Found if unset."),
    click.option("--encoding", callback=_encoding, help="Such as utf-8 or cp1251. Found if unset."),
)


def display_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else path.resolve().name


def read(path: Path, flags: Mapping[str, Any]) -> tuple[Contents, Columns]:
    """Read the file, and tell the user which rows were rejected and which columns were chosen."""
    from sidecar.ingest.readers.formats import read_bytes, read_path

    layout = Layout(flags["encoding"], flags["delimiter"], flags["sheet"], flags["header_row"])
    if path == STANDARD_INPUT and sys.stdin.isatty():
        raise click.UsageError("Name a file, or pipe one in.")
    try:
        if path == STANDARD_INPUT:
            contents = read_bytes(sys.stdin.buffer.read(), layout)
        else:
            if path.is_dir() or path.stat().st_size > _LARGE_FILE:
                note(f"Reading {display_name(path)}")
            contents = read_path(path, layout)
        for rejection in contents.rejections:
            report(rejection)
        tell_notes(contents)
        if not contents.records:
            raise InvalidInput("It holds no documents.")
        columns = choose_columns(contents.records, flags["title"], flags["text"], flags["id"])
    except InvalidInput as error:
        raise InvalidInput(f"{display_name(path)}: {error}") from None
    title, text = (", ".join(names) or "none" for names in (columns.title, columns.text))
    note(f"Read {counted(len(contents.records), 'document')}. Title: {title}. Text: {text}.")
    return contents, columns


def report(rejection: Rejection) -> None:
    note(f"Rejected {rejection.place}: {rejection.reason}")


def tell_notes(contents: Contents) -> None:
    while contents.notes:
        note(contents.notes.pop(0))
