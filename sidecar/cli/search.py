"""`shoc search`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from sidecar.cli.flags import connect, examples_flag, given, json_flag, option_flags, server_flags
from sidecar.cli.terminal import Branch, counted, note, print_json, print_tree
from sidecar.clustering.options import describe_options, parse_options
from sidecar.errors import BackendError
from sidecar.search.options import SearchOptions
from sidecar.search.wire.dotted_paths import values_at
from sidecar.text.cleaning.markup import plain_text

if TYPE_CHECKING:
    from opensearchpy import OpenSearch

_OPTIONS = describe_options(SearchOptions)


@click.command()
@click.argument("index")
@click.argument("query", nargs=-1)
@json_flag
@examples_flag()
@server_flags
@option_flags(_OPTIONS)
def search(index: str, query: tuple[str, ...], as_json: bool, examples: int, **flags: Any) -> None:
    """Search INDEX for QUERY, and show the topics of the hits.

    A hit has all the words of the query, which may also hold "a phrase", this|that and a prefix*.
    Without a query, every document is a hit.
    """
    options = given(flags, _OPTIONS)
    parse_options(SearchOptions, options)
    with connect(flags) as client:
        show_search(client, index, " ".join(query), options, examples, as_json)


def words_query(words: str) -> dict[str, Any]:
    # An index of stems holds "directori", so a prefix such as directory* must be analysed too.
    typed = {"query": words, "default_operator": "and", "analyze_wildcard": True}
    return {"simple_query_string": typed} if words else {"match_all": {}}


def show_search(
    client: "OpenSearch", index: str, words: str, options: Mapping[str, Any], examples: int, as_json: bool
) -> None:
    from sidecar.cli.direct import search_with_topics

    below = {"aggs": {"examples": {"top_hits": {"size": examples}}}} if examples else {}
    body = {"query": words_query(words), "aggs": {"topics": {"shoc": options, **below}}}
    response = search_with_topics(client, index, body)
    topics = response["aggregations"]["topics"]
    about = topics["meta"]["shoc"]
    if as_json:
        print_json(response)
    if "error" in about:
        raise BackendError(f"The search worked, but gave no topics: {about['error']}")
    for warning in about.get("warnings", []):
        note(warning)
    if not as_json:
        heading = _heading(words, response["hits"]["total"], about)
        print_tree(heading, _branches(topics, [*about["title"], *about["highlight"]]))


def _heading(words: str, total: dict[str, Any], about: dict[str, Any]) -> str:
    if "doc_count" in about:  # topics of a sample, counted over all hits
        hits = counted(about["doc_count"], "hit") + (
            ", with estimated counts" if about.get("estimated") else ""
        )
    else:
        read = about["sampled"] + about["folded_in"]
        hits = ("at least " if total["relation"] == "gte" else "") + counted(total["value"], "hit")
        hits += f", topics of the top {read:,}" if read < total["value"] else ""
    return f"{words}: {hits}" if words else hits


def _branches(aggregation: dict[str, Any], fields: list[str]) -> list[Branch]:
    return [
        Branch(
            bucket["key"],
            bucket["doc_count"],
            [caption(hit, fields) for hit in bucket["examples"]["hits"]["hits"]]
            if "examples" in bucket
            else [],
            _branches(bucket["subtopics"], fields) if "subtopics" in bucket else [],
        )
        for bucket in aggregation["buckets"]
    ]


def caption(hit: dict[str, Any], fields: list[str]) -> str:
    values = (value for field in fields for value in values_at(hit.get("_source", {}), field))
    return plain_text(str(next(values, hit["_id"])))
