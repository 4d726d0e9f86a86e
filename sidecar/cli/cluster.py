"""`shoc cluster`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from sidecar.cli import inputs
from sidecar.cli.flags import examples_flag, given, json_flag, option_flags
from sidecar.cli.terminal import Branch, counted, note, print_json, print_tree, progress_bar
from sidecar.clustering.options import ClusterOptions, describe_options, option_warnings, parse_options
from sidecar.ingest.columns import Columns
from sidecar.ingest.documents import Document, sample_first, to_documents, with_excerpts
from sidecar.ingest.records import Record
from sidecar.text.cleaning.markup import plain_text
from sidecar.ui.report import is_report, render_report

# A file's rows are not ranked, so its first ones do not speak for it as a search's top hits do.
FILE_SAMPLE_SIZE = 2_000
FOLD_IN_BATCH = 20_000

_OPTIONS = describe_options(ClusterOptions)
_HELP = f"""Show the topics of PATH, or of standard input.

{inputs.FORMATS}

Topics are found in a random sample of {FILE_SAMPLE_SIZE:,} documents, or in the top hits of a saved search
(--sample-size). Every other document then joins the topics that fit it. The exit status is 1 if anything
could not be read.
"""


@click.command(help=_HELP)
@click.argument("path", type=inputs.PATH, default="-")
@json_flag
@examples_flag()
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a report to this file.")
@click.option(
    "--query",
    default="",
    help="Words that the documents share. They are no topic, and long documents are read around them.",
)
@inputs.file_flags
@option_flags(_OPTIONS | {"sample_size": replace(_OPTIONS["sample_size"], default=None)})
def cluster(path: Path, as_json: bool, examples: int, html: Path | None, query: str, **flags: Any) -> None:
    if html:
        _check_report_path(html, path)
    chosen = given(flags, _OPTIONS) | ({"map": True} if html else {})
    options = parse_options(ClusterOptions, chosen)
    for warning in option_warnings(options, chosen):
        note(warning)
    contents, columns = inputs.read(path, flags)
    documents = to_documents(contents, columns, options)
    inputs.tell_notes(contents)
    if not html:
        contents.records.clear()  # only a report shows the other columns

    query = query or contents.query
    excerpts = with_excerpts(documents, query)
    if contents.ranked:
        result = _topics(excerpts, query, options)
    else:
        options = parse_options(
            ClusterOptions, {"sample_size": min(FILE_SAMPLE_SIZE, len(excerpts))} | chosen
        )
        result = _topics(sample_first(excerpts, options.sample_size), query, options)
        _restore_order(result["clusters"], {document["id"]: row for row, document in enumerate(documents)})

    if html:
        shown = [
            each | _details(record, columns) for each, record in zip(documents, contents.records, strict=True)
        ]
        html.write_text(render_report(shown, result, inputs.display_name(path)), "utf-8", "replace")
        note(f"Wrote {html}")
    if as_json:
        print_json(result)
    else:
        by_id = {document["id"]: document for document in documents}
        heading = f"{inputs.display_name(path)}: {counted(len(documents), 'document')}"
        print_tree(heading, _branches(result["clusters"], by_id, examples))
    sys.exit(1 if contents.rejections else 0)


def _topics(documents: list[Document], query: str, options: ClusterOptions) -> dict[str, Any]:
    # Imported here so that --help, or a file that cannot be read, does not wait for NumPy.
    from sidecar.clustering.pipeline import cluster_documents

    first, rest = documents[:FOLD_IN_BATCH], documents[FOLD_IN_BATCH:]
    if not rest:
        return cluster_documents(first, query, options).to_dict()
    with progress_bar("Clustering", len(documents)) as bar:
        result = cluster_documents(first, query, options)
        bar.update(len(first))
        for start in range(0, len(rest), FOLD_IN_BATCH):
            batch = rest[start : start + FOLD_IN_BATCH]
            result = result.fold_in(batch)
            bar.update(len(batch))
    return result.to_dict()


def _restore_order(clusters: list[dict[str, Any]], rows: dict[Any, int]) -> None:
    for each in clusters:
        each["documents"].sort(key=rows.__getitem__)
        _restore_order(each.get("clusters", []), rows)


def _check_report_path(report: Path, source: Path) -> None:
    if not report.exists():
        if not report.parent.is_dir():
            raise click.UsageError(f"--html names a file in {report.parent}, which is no folder.")
    elif report.stat().st_size and (not is_report(report) or (source.exists() and report.samefile(source))):
        raise click.UsageError("--html would overwrite a file that is not a report. Name a new one.")


def _details(record: Record, columns: Columns) -> Document:
    """What a report shows of a row beside its title and text."""
    shown_apart = {*columns.title, *columns.text, columns.url, "_id"}
    fields = {
        name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in record.fields.items()
        if name not in shown_apart and _is_plain(value)
    }
    return {"date": fields.pop("date", None), "fields": fields}


def _is_plain(value: Any) -> bool:
    """Not an object or an embedding."""
    if isinstance(value, list):
        return all(isinstance(each, str) for each in value)
    return value is not None and not isinstance(value, dict)


def _branches(clusters: list[dict[str, Any]], documents: dict[Any, Document], examples: int) -> list[Branch]:
    return [
        Branch(
            each["label"],
            len(each["documents"]),
            [_caption(documents[identifier]) for identifier in each["documents"][:examples]],
            _branches(each.get("clusters", []), documents, examples),
        )
        for each in clusters
    ]


def _caption(document: Document) -> str:
    text = document["title"] or document["snippet"]
    return plain_text(text if isinstance(text, str) else text[0])
