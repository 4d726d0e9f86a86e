"""The recipe that fits topics to a sample. Each stage has a module of its own."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering import orthogonal, rotated, signature
from sidecar.clustering.candidates import judge_phrases
from sidecar.clustering.documents import Documents
from sidecar.clustering.evidence import Counts, convincing
from sidecar.clustering.features import Features, fit_features
from sidecar.clustering.grouping import Grouping
from sidecar.clustering.labels import JOINER, name_groups
from sidecar.clustering.meaning import nearness
from sidecar.clustering.model import Model
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.phrases import find_phrases
from sidecar.clustering.pruning import prune
from sidecar.clustering.reading import read_sample
from sidecar.clustering.term_matrix import presence
from sidecar.clustering.wording import Wording
from sidecar.errors import OutOfTime
from sidecar.text.dictionaries import stem_keys
from sidecar.text.patterns import Patterns, is_pattern
from sidecar.text.vectors import WordVectors, english_vectors

_METHODS: dict[str, Callable[[Features, ClusterOptions], Grouping]] = {
    "rotated": rotated.group,
    "orthogonal": orthogonal.group,
    "signature": signature.group,
}


@dataclass(frozen=True)
class Job:
    query: str
    options: ClusterOptions
    vectors: WordVectors | None  # the server's own model
    deadline: float | None

    def check_time(self) -> None:
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise OutOfTime("Clustering ran out of time. Lower sample_size or window_size.")

    def word_vectors(self, language: str) -> WordVectors | None:
        if not self.options.semantic or self.options.method != "rotated":
            return None
        if self.vectors and self.vectors.covers(language):
            return self.vectors
        return english_vectors() if language == "en" else None


def fit(documents: Documents, job: Job, main: Model | None = None) -> tuple[Model, NDArray[np.intp]]:
    """The model, and each document's row in its sample. Leftovers come with the `main` model."""
    options = job.options
    reading, sample = read_sample(documents, options, main and main.reading)
    tokens, language = sample.hits.tokens, reading.languages[0]
    job.check_time()

    phrases = find_phrases(tokens)
    muted = main.space.muted if main else _query_keys(job.query, reading.languages)
    candidates = judge_phrases(tokens, phrases, muted, _excluded(options.exclude_labels))
    job.check_time()

    # A late topic must show in shared words, which also spares pooling vectors for each leftover twice.
    word_vectors = None if main else job.word_vectors(language)
    space, features = fit_features(sample.hits, phrases, candidates.usable, candidates.muted, word_vectors)
    job.check_time()

    grouping = _METHODS[options.method](features, options)
    job.check_time()

    holders = presence(features.by_term, len(phrases))
    counts = Counts.of((grouping.sample.strengths > 0).astype(np.float32), grouping.parents, holders)
    # The published methods show every group that they find.
    is_tested = options.method == "rotated"
    believed = (
        convincing(counts, phrases.word_count, features.directions is not None)
        if is_tested
        else [True] * len(grouping.parents)
    )
    names = name_groups(
        grouping,
        counts,
        believed,
        candidates,
        Wording(tokens, phrases),
        _nearness(sample.hits, phrases, candidates, space, features, grouping),
    )
    roots = prune(grouping, names, options)
    return Model(roots, reading, space, grouping.place, sample.fingerprints, grouping.sample), sample.places


def _nearness(hits, phrases, candidates, space, features, grouping):
    if not space.word_vectors or hits.embeddings is not None:
        return None
    word_rows = (phrases.words(hits.tokens.senses) * (candidates.words != 0)).T
    centres = grouping.sample.strengths.T @ features.directions
    return lambda shortlists: nearness(word_rows[shortlists], centres, hits.tokens, space.word_vectors)


def _excluded(labels: tuple[str, ...]) -> Patterns:
    """To exclude a label of two phrases is to exclude both."""
    halves = [half for label in labels if not is_pattern(label) for half in label.split(JOINER)]
    return Patterns.of((*labels, *halves))


@lru_cache(maxsize=256)
def _query_keys(query: str, languages: tuple[str, ...]) -> NDArray[np.uint64]:
    return np.array([key for code in languages for key in stem_keys([query], code)[0]], np.uint64)
