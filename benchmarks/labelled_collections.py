"""Read whole labelled collections, and load them into an index. docs/quality.md has the format."""

import gzip
import json
import re
from dataclasses import dataclass
from pathlib import Path

from opensearchpy import helpers

from sidecar.demo import corpus

SECTIONS = 8
DEMO_QUERIES = [
    *["function", "array", "value", "return", "use", "given", "object", "file", "number", "data"],
    *["method", "class", "type", "name", "default", "list", "string", "set", "input", "matrix"],
]  # fmt: skip


@dataclass(frozen=True)
class Collection:
    name: str
    queries: list[str]
    documents: list[dict]  # each has a `title`, a `body` and a `topic`

    @property
    def index(self):
        return f"benchmark-{self.name}-{len(self.documents)}"

    def topic_of(self, number, word):
        """A digest's topic is that of its sections with the word, or empty if they do not agree."""
        document = self.documents[number]
        if "sections" not in document:
            return document["topic"]
        topics = {section["topic"] for section in document["sections"] if has_word(section, word)}
        return topics.pop() if len(topics) == 1 else ""

    def load(self, client):
        """Indexes the documents unless they are there. Each has its position as its id and as `n`."""
        if client.indices.exists(index=self.index):
            return
        fields = {"title": {"type": "text"}, "body": {"type": "text"}, "n": {"type": "integer"}}
        # A refresh while loading would cut segments by the clock, and their order breaks ties in rank.
        settings = {"number_of_replicas": 0, "refresh_interval": -1}
        body = {"settings": settings, "mappings": {"properties": fields}}
        client.indices.create(index=self.index, body=body)
        # Subjects drift over time in a real index, so the first documents must be no fair sample.
        by_topic = sorted(enumerate(self.documents), key=lambda pair: pair[1]["topic"])
        actions = ({"_id": n, "n": n, "title": d["title"], "body": d["body"]} for n, d in by_topic)
        helpers.bulk(client, actions, index=self.index)
        client.indices.forcemerge(index=self.index, max_num_segments=1)
        client.indices.refresh(index=self.index)

    def digests(self):
        """Long documents that each join unrelated ones, which they keep as their `sections`."""
        parts = [
            self.documents[start : start + SECTIONS] for start in range(0, len(self.documents), SECTIONS)
        ]
        documents = [
            {
                "title": f"Digest {number}",
                "body": "\n\n".join(f"{section['title']}\n{section['body']}" for section in sections),
                "topic": "",
                "sections": sections,
            }
            for number, sections in enumerate(parts)
        ]
        return Collection(f"{self.name}-digests", self.queries, documents)


def read_collections(folder):
    """Each file's collection, by its name. Without a folder, there are the demo's docstrings."""
    if folder is None:
        return {"docstrings": Collection("docstrings", DEMO_QUERIES, labelled_docstrings(corpus.documents()))}
    files = sorted(Path(folder).glob("*.jsonl.gz"))
    if not files:
        raise SystemExit(f"{folder} holds no .jsonl.gz file of labelled documents.")
    collections = {}
    for path in files:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            head, *documents = map(json.loads, lines)
        name = path.name.partition(".")[0]
        collections[name] = Collection(name, head["queries"], documents)
    return collections


def labelled_docstrings(docstrings):
    """A docstring's topic is its package: `email` in the standard library, or `scipy.signal`."""
    return [
        {
            "title": docstring["title"],
            "body": docstring["body"],
            "topic": ".".join(docstring["module"].split(".")[: 1 if docstring["library"] == "Python" else 2]),
        }
        for docstring in docstrings
    ]


def most_text(collections):
    return max(collections.values(), key=lambda each: sum(len(d["body"]) for d in each.documents))


def has_word(document, word):
    pattern = rf"\b{re.escape(word)}\b"
    return bool(re.search(pattern, f"{document['title']} {document['body']}", re.IGNORECASE))


def matching(word):
    return {"multi_match": {"query": word, "fields": ["title", "body"]}}
