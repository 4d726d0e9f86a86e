"""Score the topics of whole labelled collections, as a person gets them through a running sidecar.

Run: python -m benchmarks.search_quality [--corpora FOLDER] [--show] [search] [passages] [overview]

`search` asks each query of each collection, and is judged on the top 300 hits. `passages` does the same
on long documents that join eight unrelated ones. `overview` asks for the topics of all documents. A topic's
members are the documents that its filter selects. Without a folder, the demo's docstrings are searched.
"""

import json
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import click
import numpy as np
from opensearchpy import OpenSearch

from benchmarks.labelled_collections import Collection, matching, most_text, read_collections
from benchmarks.labelled_sets import FIRST_SCREEN, result_set_of, score, steadiness
from tests.backend import chosen_backend
from tests.serving import PATIENT, running_sidecar

JUDGED_HITS = 300
FEWEST_HITS = 20  # a query with fewer is not scored
DELETED_RANK = 9
OVERVIEW_TOPICS = 20
DELETED_PERCENT = 3


class Outcome(NamedTuple):
    query: str
    buckets: list[dict]
    figures: tuple[float, ...]  # the scores, and then the steadiness


@dataclass(frozen=True)
class Searcher:
    client: OpenSearch
    collection: Collection
    options: dict

    def search(self, query, **body):
        return self.client.search(index=self.collection.index, body={"query": query, "size": 0} | body)

    def top_hits(self, query):
        return [
            int(hit["_id"]) for hit in self.search(query, size=JUDGED_HITS, _source=False)["hits"]["hits"]
        ]

    def topics(self, query, **options):
        topics = self.search(query, aggs={"topics": {"shoc": options | self.options}})["aggregations"][
            "topics"
        ]
        if error := topics["meta"]["shoc"].get("error"):
            raise click.ClickException(f"A search of {self.collection.name} gave no topics. {error}")
        return [bucket for bucket in topics["buckets"] if not bucket["shoc"]["value"].get("other")]

    def members(self, query, bucket):
        clicked = {"bool": {"filter": [query, bucket["shoc"]["value"]["filter"]]}}
        numbers = {"terms": {"field": "n", "size": len(self.collection.documents)}}
        listed = self.search(clicked, aggs={"numbers": numbers})["aggregations"]["numbers"]["buckets"]
        if len(listed) != bucket["doc_count"]:
            raise click.ClickException(
                f"The topic {bucket['key']} counts {bucket['doc_count']}, but selects {len(listed)}."
            )
        return [number["key"] for number in listed]

    def outcome(self, word, query, reduced, judged, first_screen=FIRST_SCREEN, **options):
        """`reduced` is the query without a few of its matches, and `judged` are documents' numbers."""
        buckets, later = self.topics(query, **options), self.topics(reduced, **options)
        truth = result_set_of(word, [{"id": n, "topic": self.collection.topic_of(n, word)} for n in judged])
        clusters = [{"label": bucket["key"], "documents": self.members(query, bucket)} for bucket in buckets]
        steady = steadiness([bucket["key"] for bucket in buckets], [bucket["key"] for bucket in later])
        return Outcome(word or "*", buckets, (*score(truth, clusters, first_screen), steady))


def searches(searcher):
    for word in searcher.collection.queries:
        query = matching(word)
        if len(hits := searcher.top_hits(query)) >= FEWEST_HITS:
            reduced = {"bool": {"must": query, "must_not": {"term": {"n": hits[DELETED_RANK]}}}}
            yield searcher.outcome(word, query, reduced, hits)


def overview(searcher):
    count = len(searcher.collection.documents)
    reduced = {"bool": {"filter": {"range": {"n": {"gte": count * DELETED_PERCENT // 100}}}}}
    yield searcher.outcome(
        "", {"match_all": {}}, reduced, range(count), OVERVIEW_TOPICS, size=OVERVIEW_TOPICS
    )


WORKLOADS = {"search": searches, "passages": searches, "overview": overview}


def report(workload, searchers, show):
    means = []
    for searcher in searchers:
        searcher.collection.load(searcher.client)
        outcomes = list(WORKLOADS[workload](searcher))
        for query, buckets, _ in outcomes if show else ():
            print(
                f"  {query}: " + "; ".join(f"{bucket['key']} ({bucket['doc_count']})" for bucket in buckets)
            )
        if outcomes:
            means.append(np.mean([outcome.figures for outcome in outcomes], axis=0))
            print_row(workload, searcher.collection.name, means[-1])
    if len(means) > 1:
        print_row(workload, "mean", np.mean(means, axis=0))


def print_row(workload, name, figures):
    bcubed, screen, named, coverage, topics, steady = figures
    print(
        f"{workload:9}{name:20}{bcubed:7.3f}{screen:7.3f}{named:7.3f}{steady:7.3f}{coverage:11.0%}{topics:8.1f}",
        flush=True,
    )


@click.command(help=__doc__)
@click.argument("workloads", nargs=-1, type=click.Choice(list(WORKLOADS)))
@click.option("--corpora", type=click.Path(exists=True, file_okay=False), help="A folder of collections.")
@click.option("--show", is_flag=True, help="Print the labels of each search.")
@click.option("--options", default="{}", help='Options of the aggregation as JSON, such as {"size": 10}.')
@click.option("--url", help="A sidecar that is running already. Otherwise one is started.")
def main(workloads, corpora, show, options, url):
    collections = read_collections(corpora)
    with ExitStack() as stack:
        if not url:
            backend_url = stack.enter_context(chosen_backend())
            # The scores must not depend on how busy the machine is.
            url = stack.enter_context(running_sidecar(backend_url, *PATIENT)).url
        client = stack.enter_context(OpenSearch(url, timeout=120))
        print(f"{'workload':9}{'collection':20} bcubed screen  named steady  in topics  topics")
        for workload in workloads or WORKLOADS:
            searched = [most_text(collections).digests()] if workload == "passages" else collections.values()
            report(workload, [Searcher(client, each, json.loads(options)) for each in searched], show)


if __name__ == "__main__":
    main()
