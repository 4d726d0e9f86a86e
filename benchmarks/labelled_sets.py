"""Labelled result sets, and the figures that score topics against them. docs/quality.md has the format."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

FIRST_SCREEN = 10


class Scores(NamedTuple):
    bcubed: float
    screen: float
    named: float
    coverage: float  # the share of the hits that are in a topic
    topics: int


def read_folder(folder):
    """Each file's result sets, by the file's name."""
    files = sorted(Path(folder).glob("*.jsonl"))
    if not files:
        raise SystemExit(f"{folder} holds no .jsonl file of labelled result sets.")
    return {
        path.stem: [json.loads(line) for line in path.open(encoding="utf-8") if line.strip()]
        for path in files
    }


def result_set_of(query, documents):
    """A result set of documents that each have an `id` and a `topic`, which is empty if it is unknown."""
    members = defaultdict(list)
    for document in documents:
        members[document["topic"]].append(document["id"])
    topics = [{"name": name, "documents": ids} for name, ids in members.items() if name]
    return {"query": query, "documents": documents, "topics": topics}


def score(result_set, clusters, first_screen=FIRST_SCREEN):
    clusters = [cluster for cluster in clusters if not cluster.get("other_topics")]
    ids = [document["id"] for document in result_set["documents"]]
    truth, found = _members(ids, result_set["topics"]), _members(ids, clusters)
    screen, named = _first_screen(result_set, clusters[:first_screen], truth, found[:, :first_screen])
    return Scores(_bcubed(truth, found), screen, named, found.any(axis=1).mean(), len(clusters))


def steadiness(before, after):
    """The share of the first screen's labels that are still among the labels after a change."""
    remaining = {label.casefold() for label in after}
    shown = before[:FIRST_SCREEN]
    return sum(label.casefold() in remaining for label in shown) / max(len(shown), 1)


def _members(ids, groups):
    """(hits, groups), with 1 for a member."""
    return np.array([np.isin(ids, group["documents"]) for group in groups], float).reshape(-1, len(ids)).T


def _bcubed(truth, found):
    """Extended B-cubed F (Amigó and others, 2009) over the labelled hits. A hit in no topic is its own."""
    # Equal rows are compared once, since the pairs of a whole collection would not fit in memory.
    rows, copies = np.unique(np.hstack([truth, found])[truth.any(axis=1)], axis=0, return_counts=True)
    truly_shared, found_shared = (part @ part.T for part in np.hsplit(rows, [truth.shape[1]]))
    # In an added column each hit meets itself, and in the others the rest of the hits.
    partners = np.column_stack([copies - np.eye(len(rows)), np.ones(len(rows))])
    truly_shared = np.column_stack([truly_shared, truly_shared.diagonal()])
    found_shared = np.column_stack([found_shared, np.maximum(found_shared.diagonal(), 1)])
    agreed = np.minimum(truly_shared, found_shared)
    precision, recall = (
        np.average(
            np.average(agreed / np.maximum(shared, 1), axis=1, weights=partners * (shared > 0)),
            weights=copies,
        )
        for shared in (found_shared, truly_shared)
    )
    return 2 * precision * recall / (precision + recall)


def _first_screen(result_set, clusters, truth, found):
    """Each true topic's best F1, weighted by its size; and the same where the label names the topic."""
    sizes = truth.sum(axis=0)
    matches = 2 * truth.T @ found / (sizes[:, None] + found.sum(axis=0))
    screen = named = 0
    for topic, size, row in zip(result_set["topics"], sizes, matches, strict=True):
        if size > 1 and clusters:
            best, label = max(zip(row, (cluster["label"] for cluster in clusters), strict=True))
            own_words = _beginnings(" ".join(label.split()[:4])) - _beginnings(result_set["query"])
            screen += size * best
            named += size * best * bool(own_words & _beginnings(topic["name"]))
    total = max(sizes[sizes > 1].sum(), 1)
    return screen / total, named / total


def _beginnings(text):
    return {word[:5] for word in re.findall(r"[^\W\d_]{4,}", text.casefold())}
