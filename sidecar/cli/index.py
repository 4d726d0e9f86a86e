"""`shoc index`."""

import sys
from pathlib import Path
from typing import Any

import click

from sidecar.cli import inputs
from sidecar.cli.flags import combined, connect, server_flags
from sidecar.cli.loading import load
from sidecar.cli.terminal import one_line
from sidecar.ingest.loading.templates import TEMPLATES

_HELP = f"""Load PATH, or standard input if it is -, into an index.

{inputs.FORMATS}

A second run adds no duplicates, and deletes nothing unless you give --prune. The exit status is 1 if anything
could not be read or stored.
"""

loading_flags = combined(
    click.option(
        "--template",
        type=click.Choice(TEMPLATES),
        default=TEMPLATES[0],
        show_default=True,
        help="How a new index analyses its text.",
    ),
    inputs.file_flags,
    click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"]),
        help="The order of day, month and year in a table's dates, such as 01/02/26.",
    ),
    click.option(
        "--decimal-mark", type=click.Choice([".", ","]), help="The decimal mark of a table's numbers."
    ),
)


@click.command(help=_HELP)
@click.argument("path", type=inputs.PATH)
@click.option("--index", "name", required=True, help="The index, which is created if it is missing.")
@click.option("--replace", is_flag=True, help="Also overwrite documents that did not come from PATH.")
@click.option(
    "--prune", is_flag=True, help="Delete the documents that came from PATH and are no longer in it."
)
@loading_flags
@server_flags
def index(path: Path, name: str, replace: bool, prune: bool, **flags: Any) -> None:
    if not name or set(name) & set("*,") or name.startswith("_"):
        raise click.UsageError("--index takes the name of one index, such as tickets.")
    if prune and path == inputs.STANDARD_INPUT:
        raise click.UsageError("--prune needs a file or a folder, to tell which documents came from it.")
    with connect(flags) as client:
        outcomes = load(client, name, path, *inputs.read(path, flags), flags, replace=replace, prune=prune)
    shown = ["created", "updated", "unchanged", "rejected", *(["deleted"] if prune else [])]
    click.echo(one_line(f"{name}: " + ", ".join(f"{outcomes[each]:,} {each}" for each in shown)))
    sys.exit(1 if outcomes["rejected"] else 0)
