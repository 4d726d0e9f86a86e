"""`shoc index`."""

import hashlib
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sidecar.cli import reading
from sidecar.cli.flags import connect, server_flags
from sidecar.cli.terminal import note, one_line, progress_bar
from sidecar.ingest.loading.templates import TEMPLATES
from sidecar.ingest.records import Rejection

if TYPE_CHECKING:
    from sidecar.ingest.columns import Columns
    from sidecar.ingest.loading.loader import Entry, Loader


@click.command(short_help="Load a file or a folder into an index.")
@click.argument("path", type=reading.PATH)
@click.option("--index", "name", required=True, help="The index, which is created if it is missing.")
@click.option(
    "--template",
    type=click.Choice(TEMPLATES),
    default=TEMPLATES[0],
    show_default=True,
    help="How a new index analyses its text.",
)
@click.option("--replace", is_flag=True, help="Also overwrite documents that did not come from PATH.")
@reading.file_flags
@server_flags
def index(path: Path, name: str, template: str, replace: bool, **flags: Any) -> None:
    """Load PATH, or standard input if it is -, into an index.

    It may be CSV, TSV, XLSX, JSON, JSON Lines, a saved search response, or a folder of text, Markdown and
    HTML. A second run adds no duplicates, and an existing index is never deleted or remapped. The exit status
    is 1 if a row was rejected.
    """
    from sidecar.ingest.loading.loader import Loader, keeps_origins, new_index_body

    if not name or set(name) & set("*,") or name.startswith("_"):
        raise click.UsageError("--index takes the name of one index, such as tickets.")
    with connect(flags) as client:
        entries, columns, rejected = _entries(path, flags)
        if not client.indices.exists(index=name):
            body = new_index_body(entries, columns, template)
            client.indices.create(index=name, body=body)
            fields = ", ".join(
                f"{field} ({kind['type']})" for field, kind in body["mappings"]["properties"].items()
            )
            note(f"Created the index {name}, with {fields}.")
        origin = _origin(path) if keeps_origins(client, name) else None
        outcomes = _load(Loader(client, name, origin, replace), entries)
        outcomes["rejected"] += rejected
        # An account that may write but not refresh sees its documents a second later.
        client.indices.refresh(index=name, ignore=403)
    counts = ", ".join(
        f"{outcomes[each]:,} {each}" for each in ("created", "updated", "unchanged", "rejected")
    )
    click.echo(one_line(f"{name}: {counts}"))
    sys.exit(1 if outcomes["rejected"] else 0)


def _entries(path: Path, flags: Mapping[str, Any]) -> "tuple[list[Entry], Columns, int]":
    """What can be sent, its columns, and how many rows cannot."""
    from sidecar.ingest.loading.loader import to_entries
    from sidecar.ingest.loading.values import convert_columns

    contents, columns = reading.read(path, flags)
    entries = []
    for entry in to_entries(contents.records, columns.id):
        if isinstance(entry, Rejection):
            reading.report(entry)
        else:
            entries.append(entry)
    # Ids come first: a further row may change how a column is read, but must change no other id.
    if contents.untyped:
        keep = {*columns.title, *columns.text, columns.id or ""}
        for text in convert_columns([entry.source for entry in entries], keep, contents.decimal_point):
            note(text)
    return entries, columns, len(contents.rejections) + len(contents.records) - len(entries)


def _origin(path: Path) -> str | None:
    """Tells 2025/export.csv from 2026/export.csv, without showing readers of the index the whole path."""
    if path == reading.STANDARD_INPUT:
        return None
    digest = hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]
    return f"{one_line(reading.display_name(path))} #{digest}"


def _load(loader: "Loader", entries: "list[Entry]") -> Counter[str]:
    outcomes: Counter[str] = Counter()
    with progress_bar("Indexing", len(entries)) as bar:
        for batch in loader.load(entries):
            for outcome in batch:
                if isinstance(outcome, Rejection):
                    reading.report(outcome)
                outcomes[outcome if isinstance(outcome, str) else "rejected"] += 1
            bar.update(len(batch))
    return outcomes
