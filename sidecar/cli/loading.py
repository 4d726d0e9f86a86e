"""The steps from a file's records to an index, for `shoc index` and `shoc demo`."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from opensearchpy import OpenSearch

from sidecar.cli import inputs
from sidecar.cli.terminal import counted, note, one_line, progress_bar
from sidecar.errors import InvalidInput
from sidecar.ingest.columns import Columns
from sidecar.ingest.loading.entries import Entry, to_entries
from sidecar.ingest.loading.loader import Loader, Outcome, existing_fields, extend_mapping
from sidecar.ingest.loading.mappings import Definitions, field_definitions, new_index_body
from sidecar.ingest.loading.values import Conventions, convert_columns, fraction_faults
from sidecar.ingest.records import Contents, Rejection
from sidecar.search.fetch.fields import ORIGIN_FIELD


def load(
    client: OpenSearch,
    index: str,
    path: Path,
    contents: Contents,
    columns: Columns,
    flags: Mapping[str, Any],
    *,
    replace: bool = False,
    prune: bool = False,
) -> Counter[str]:
    """How many documents were created, updated, unchanged, rejected and deleted."""
    is_new = not client.indices.exists(index=index)
    existing = {} if is_new else existing_fields(client, index)
    is_ours = is_new or ORIGIN_FIELD in existing  # to add that field to another index would remap it
    if prune and not is_ours:
        raise InvalidInput(f"--prune needs the field {ORIGIN_FIELD}, which only indices of shoc index have.")

    told = len(contents.rejections)
    # Ids come first: a further row may change how a column is read, but must change no other id.
    entries = to_entries(contents, columns.id)
    storable = _storable(entries, contents, columns, flags, existing)
    inputs.tell_rejections(contents.rejections[told:])
    inputs.tell_notes(contents)
    if is_ours:
        sources = (entry.source for entry in storable)
        wanted = field_definitions(sources, columns, flags["template"], prose=contents.shape == "prose")
        _map_fields(client, index, existing, wanted, columns, flags["template"])
    elif contents.shape == "prose":
        _drop_derived_fields(storable, existing)

    loader = Loader(client, index, _origin(path, flags["sheet"]) if is_ours else None, replace, is_new)
    outcomes = Counter(rejected=len(contents.rejections)) + _write(loader, storable)
    if is_new:
        return outcomes
    # A folder's unread files are known by their paths. A rejected row could be any stored document.
    by_path = path.is_dir() and columns.id == "_id" and len(entries) == len(contents.records)
    leftovers = loader.leftovers(entries, contents.unread_paths)
    return outcomes + _settle_leftovers(loader, leftovers, prune, certain=by_path or not outcomes["rejected"])


def _map_fields(
    client: OpenSearch,
    index: str,
    existing: Definitions,
    wanted: Definitions,
    columns: Columns,
    template: str,
) -> None:
    if not existing:
        client.indices.create(index=index, body=new_index_body(template, wanted, columns))
        note(f"Created the index {index}, with {_listing(wanted)}.")
    elif added := extend_mapping(client, index, existing, wanted):
        note(f"Added to the index {index}: {_listing(added)}.")


def _write(loader: Loader, entries: list[Entry]) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    with progress_bar("Indexing", len(entries)) as bar:
        for batch in loader.load(entries):
            outcomes += _count_outcomes(batch)
            bar.update(len(batch))
    loader.refresh()
    return outcomes


def _storable(
    entries: list[Entry],
    contents: Contents,
    columns: Columns,
    flags: Mapping[str, Any],
    existing: Definitions,
) -> list[Entry]:
    """The entries whose values the index can hold as they are meant. The others become rejections."""
    sources = [entry.source for entry in entries]
    faults: dict[int, str] = {}
    if contents.shape == "table":
        conventions = Conventions(flags["date_order"], flags["decimal_mark"], contents.decimal_point)
        keep = {*columns.title, *columns.text, columns.id or ""}
        notes, faults = convert_columns(sources, keep, conventions, existing)
        contents.notes += notes
    faults |= fraction_faults(sources, existing)
    contents.rejections += [Rejection(entries[row].place, faults[row]) for row in sorted(faults)]
    return [entry for row, entry in enumerate(entries) if row not in faults]


def _drop_derived_fields(entries: list[Entry], existing: Definitions) -> None:
    """Someone else's index gets no new fields for what a document's path and time already say."""
    for entry in entries:
        repeats_date = entry.source.get("date") == entry.source.get("modified")
        for name in {"type", "folder", *(["date"] if repeats_date else [])} - existing.keys():
            entry.source.pop(name, None)


def _origin(path: Path, sheet: str | None) -> str | None:
    """Tells 2025/export.csv from 2026/export.csv, without showing readers of the index the whole path."""
    if path == inputs.STANDARD_INPUT or not (path.is_file() or path.is_dir()):
        return None
    digest = hashlib.sha256(bytes(path.resolve())).hexdigest()[:8]
    return one_line(f"{inputs.display_name(path)} #{digest} {sheet or ''}")


def _settle_leftovers(loader: Loader, ids: list[str] | None, prune: bool, certain: bool) -> Counter[str]:
    if ids is None and prune:
        raise InvalidInput(
            "--prune deleted nothing. It needs a file or a folder, and permission to search the index."
        )
    if not ids:
        return Counter()
    if prune and certain:
        outcomes = _count_outcomes(loader.delete(ids))
        loader.refresh()
        return outcomes
    remedy = (
        "Give --prune to delete them." if certain else "Mend the rejected rows before --prune can delete any."
    )
    note(
        f"The index still holds {counted(len(ids), 'document')} from an earlier run, of rows or files that "
        f"have since been removed or changed. {remedy}"
    )
    return Counter()


def _count_outcomes(outcomes: Iterable[Outcome]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for outcome in outcomes:
        if isinstance(outcome, Rejection):
            inputs.tell_rejections([outcome])
        counts["rejected" if isinstance(outcome, Rejection) else outcome] += 1
    return counts


def _listing(definitions: Definitions) -> str:
    return ", ".join(f"{name} ({each['type']})" for name, each in definitions.items())
