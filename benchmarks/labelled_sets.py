"""Labelled result sets, and the figures that score topics against them. docs/quality.md has the format."""

import json
import re
from pathlib import Path

import numpy as np

FIRST_SCREEN = 10


def read_folder(folder):
    """Each file's result sets, by the file's name."""
    files = sorted(Path(folder).glob("*.jsonl"))
    if not files:
        raise SystemExit(f"{folder} holds no .jsonl file of labelled result sets.")
    return {
        path.stem: [json.loads(line) for line in path.open(encoding="utf-8") if line.strip()]
        for path in files
    }


def score(result_set, clusters):
    """bcubed, screen, named, the share of hits in a topic, and the number of topics."""
    clusters = [cluster for cluster in clusters if not cluster.get("other_topics")]
    ids = [document["id"] for document in result_set["documents"]]
    truth, found = _members(ids, result_set["topics"]), _members(ids, clusters)
    screen, named = _first_screen(result_set, clusters[:FIRST_SCREEN], truth, found[:, :FIRST_SCREEN])
    return _bcubed(truth, found), screen, named, found.any(axis=1).mean(), len(clusters)


def _members(ids, groups):
    return np.array([np.isin(ids, group["documents"]) for group in groups], float).reshape(-1, len(ids)).T


def _bcubed(truth, found):
    """Extended B-cubed F (Amigó and others, 2009) over the labelled hits. A hit in no topic is its own."""
    labelled = truth.any(axis=1)
    truly_shared, found_shared = (members[labelled] @ members[labelled].T for members in (truth, found))
    np.fill_diagonal(found_shared, np.maximum(found_shared.diagonal(), 1))
    agreed = np.minimum(truly_shared, found_shared)
    precision, recall = (
        ((agreed / np.maximum(shared, 1)).sum(axis=1) / (shared > 0).sum(axis=1)).mean()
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
