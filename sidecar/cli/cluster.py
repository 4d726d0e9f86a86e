"""`shoc cluster`."""

import random
import sys
from pathlib import Path
from typing import Any

import click

from sidecar.cli import reading
from sidecar.cli.flags import given, option_flags, output_flags
from sidecar.cli.terminal import Branch, counted, note, print_json, print_tree, progress_bar
from sidecar.clustering.options import ClusterOptions, describe_options, parse_options

# A file's rows are not ranked, so its first hundred do not speak for it as a search's top hits do.
FILE_SAMPLE_SIZE = 1_000
FOLD_IN_BATCH = 20_000

_OPTIONS = describe_options(ClusterOptions)

Document = dict[str, Any]


@click.command(short_help="Show the topics of a file.")
@click.argument("file", type=reading.PATH, default="-")
@output_flags
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a report to this file.")
@click.option("--query", default="", help="What the rows have in common, which is then no topic.")
@reading.file_flags
@option_flags(_OPTIONS)
def cluster(file: Path, as_json: bool, examples: int, html: Path | None, query: str, **flags: Any) -> None:
    """Show the topics of FILE, or of standard input.

    It may be CSV, TSV, XLSX, JSON, JSON Lines, a saved search response, or a folder of text, Markdown and
    HTML. Topics are found in 1,000 rows drawn from the whole file, or in a search's top 100 hits
    (--sample-size), and all other rows are folded in. The exit status is 1 if a row was rejected.
    """
    from sidecar.ingest.documents import to_documents

    if (html and html.exists() and html.suffix.lower() not in (".html", ".htm")) or html == file:
        raise click.UsageError("--html would overwrite a file that is not a report. Name a new one.")
    chosen = given(flags, _OPTIONS) | ({"map": True} if html else {})
    options = parse_options(ClusterOptions, chosen)
    contents, columns = reading.read(file, flags)
    if not contents.ranked:
        options = parse_options(ClusterOptions, {"sample_size": FILE_SAMPLE_SIZE} | chosen)
    documents = to_documents(contents, columns, options)
    reading.tell_notes(contents)

    result = _topics(documents if contents.ranked else _sample_first(documents, options), query, options)
    if not contents.ranked:
        _restore_order(result["clusters"], {document["id"]: row for row, document in enumerate(documents)})
    if html:
        from sidecar.ui.report import render_report

        html.write_text(render_report(documents, result, reading.display_name(file)), "utf-8", "replace")
        note(f"Wrote {html}")
    if as_json:
        print_json(result)
    else:
        by_id = {document["id"]: document for document in documents}
        heading = f"{reading.display_name(file)}: {counted(len(documents), 'document')}"
        print_tree(heading, _branches(result["clusters"], by_id, examples))
    sys.exit(1 if contents.rejections else 0)


def _sample_first(documents: list[Document], options: ClusterOptions) -> list[Document]:
    """The engine samples from the front. The same rows are drawn on every run."""
    rows = random.Random(0).sample(range(len(documents)), len(documents))
    return [documents[row] for row in sorted(rows[: options.sample_size]) + rows[options.sample_size :]]


def _topics(documents: list[Document], query: str, options: ClusterOptions) -> dict[str, Any]:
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
    from sidecar.text.cleaning.markup import plain_text

    text = document["title"] or document["snippet"]
    return plain_text(text if isinstance(text, str) else text[0])
