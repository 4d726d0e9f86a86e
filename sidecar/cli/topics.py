"""`shoc topics`: find, check and export saved topic sets."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from sidecar.cli.flags import connect, examples_flag, given, json_flag, option_flags, server_flags
from sidecar.cli.search import caption, words_query
from sidecar.cli.terminal import Branch, counted, note, print_json, print_tree
from sidecar.clustering.options import describe_options, parse_options
from sidecar.errors import InvalidInput
from sidecar.search.options import SearchOptions
from sidecar.sets import fitting
from sidecar.sets.files import read_set, set_name, write_set
from sidecar.sets.fitting import Counted, Found, Searcher
from sidecar.sets.format import FORMAT, TopicSet, below, by_label

_DECIDED = ("scope", "rules", "map", "order", "background_filter")  # by the command, or of no use to a set
_OPTIONS = {name: option for name, option in describe_options(SearchOptions).items() if name not in _DECIDED}
_SET_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def topics() -> None:
    """A topic set is a JSON file of topics that you find once, and then rename, merge and extend.

    `shoc serve --topic-sets FOLDER` serves the set support.json as the keyword field _shoc.support.
    """


@topics.command(short_help="Find topics, and write them to a file.")
@click.argument("index")
@click.argument("query", nargs=-1)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The set's file.")
@click.option("--update", is_flag=True, help="Keep the file's topics and edits, and add new topics to it.")
@examples_flag()
@server_flags
@option_flags(_OPTIONS)
def fit(index: str, query: tuple[str, ...], out: Path, update: bool, examples: int, **flags: Any) -> None:
    """Find the topics of INDEX, or of its matches for QUERY, and save them as a topic set.

    With --update, topics are sought among the documents that are in none yet. A topic that you deleted
    from the file does not come back.
    """
    set_name(out)
    options = given(flags, _OPTIONS)
    checked = parse_options(SearchOptions, options)
    options = msgspec.to_builtins({name: getattr(checked, name) for name in options})
    matching = words_query(" ".join(query)) if query else None
    updating = update and out.exists()
    empty = TopicSet(format=FORMAT, indices=index.split(","), within=matching, options=options, topics=[])
    with _searching(flags, index) as search:
        if updating:
            found = fitting.find_new(search, read_set(out), matching, options)
        else:
            found = fitting.find_new(search, empty, None, options)
        for warning in found.warnings:
            note(warning)
        topic_set = _add(found, out) if updating else _create(found, empty, out)
        _show(fitting.count(search, topic_set, examples), topic_set, out)
    said = counted(len(found.topics), "new topic" if updating else "topic")
    note(f"Wrote {said} to {out}." if found.topics else f"No new topics were found, so {out} is unchanged.")


def _create(found: Found, empty: TopicSet, out: Path) -> TopicSet:
    if not found.topics:
        raise InvalidInput(
            "No topics were found, so nothing was written. Are there enough documents with text?"
        )
    topic_set = fitting.with_topics(empty, found.topics, found.fields)
    if not out.exists():
        write_set(topic_set, out)
    elif not _holds(out, topic_set):
        raise InvalidInput(
            f"{out} exists, and may hold your edits. Add --update, or delete it to start afresh."
        )
    return topic_set


def _holds(file: Path, topic_set: TopicSet) -> bool:
    try:
        return msgspec.json.encode(read_set(file)) == msgspec.json.encode(topic_set)
    except InvalidInput:
        return False


def _add(found: Found, out: Path) -> TopicSet:
    topic_set = read_set(out)  # again, since it may have been edited while the topics were sought
    if found.topics:
        topic_set = fitting.with_topics(topic_set, found.topics, found.fields)
        write_set(topic_set, out)
    return topic_set


@topics.command(short_help="Count a set's topics, and show what it misses.")
@click.argument("file", type=_SET_FILE)
@click.option("--index", help="The indices to count in. When unset, those that the file names.")
@json_flag
@examples_flag(default=2)
@server_flags
def check(file: Path, index: str | None, as_json: bool, examples: int, **flags: Any) -> None:
    """Show how many documents each topic of FILE has, with examples, and the topics among the rest.

    Nothing is written. `shoc topics fit --update` adds those further topics to the file.
    """
    topic_set = read_set(file)
    with _searching(flags, index or ",".join(topic_set.indices)) as search:
        counts = total, saved, left_over = fitting.count(search, topic_set, examples)
        if not as_json:
            _show(counts, topic_set, file)
        for name in fitting.absent_fields(search, topic_set):
            note(f'No document has the field "{name}". Check its name in "fields", and its "nested" path.')
        found = fitting.find_new(search, topic_set, None, {})
        further = fitting.with_topics(replace(topic_set, topics=[]), found.topics, found.fields)
        new = fitting.count(search, further, examples)[1] if found.topics else []
    for topic in _empty(saved):
        note(f'"{topic.label}" has no documents. Check its words or query.')
    if as_json:
        listed = {"topics": list(map(asdict, saved)), "new_topics": list(map(asdict, new))}
        print_json({"documents": total, "in_no_topic": left_over.doc_count, **listed})
    elif new:
        click.echo()
        print_tree("Topics among what is left over, which `fit --update` would add", _branches(new, further))


@topics.command(short_help="Print a set as a plain `filters` aggregation.")
@click.argument("file", type=_SET_FILE)
@click.option("--subtopics", is_flag=True, help="Give a bucket to each subtopic instead of each topic.")
def export(file: Path, subtopics: bool) -> None:
    """Print FILE as a `filters` aggregation, which gives the same counts without a sidecar."""
    tree = read_set(file).tree()
    if not (filters := by_label(below(tree) if subtopics else tree)):
        raise InvalidInput(f"{file} has no {'subtopics' if subtopics else 'topics'} to export.")
    print_json({"filters": {"filters": filters}})


@contextmanager
def _searching(flags: Mapping[str, Any], index: str) -> Iterator[Searcher]:
    from sidecar.cli.direct import search_with_topics

    with connect(flags) as client:
        yield partial(search_with_topics, client, index)


def _show(counts: tuple[int, list[Counted], Counted], topic_set: TopicSet, file: Path) -> None:
    total, saved, left_over = counts
    heading = f"{file.stem}: {counted(len(saved), 'topic')} over {counted(total, 'document')}"
    print_tree(heading, _branches([*saved, left_over], topic_set))


def _branches(counts: list[Counted], topic_set: TopicSet) -> list[Branch]:
    fields = [field.name for field in topic_set.text_fields]
    return [
        Branch(
            topic.label,
            topic.doc_count,
            [caption(hit, fields) for hit in topic.examples],
            _branches(topic.subtopics, topic_set),
        )
        for topic in counts
    ]


def _empty(counts: list[Counted]) -> Iterator[Counted]:
    for topic in counts:
        yield from _empty(topic.subtopics) if topic.doc_count else [topic]
