"""The recipe that fits topics to a sample. Each stage has a module of its own."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.documents import Documents
from sidecar.clustering.job import Job
from sidecar.clustering.methods import orthogonal, signature
from sidecar.clustering.methods.grouping import Grouping
from sidecar.clustering.methods.rotated import method as rotated
from sidecar.clustering.model import Model
from sidecar.clustering.naming.counts import count_phrases
from sidecar.clustering.naming.labels import name_groups
from sidecar.clustering.naming.pruning import prune
from sidecar.clustering.naming.shortlists import Nearness, best_matching, induced
from sidecar.clustering.naming.significance import convincing
from sidecar.clustering.naming.spelling import Wording
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.sample import read_sample
from sidecar.clustering.terms.candidates import judge_phrases
from sidecar.clustering.terms.features import Features, fit_features
from sidecar.clustering.terms.phrases import Phrases, find_phrases
from sidecar.deadline import check_time

_METHODS: dict[str, Callable[[Features, ClusterOptions], Grouping]] = {
    "rotated": rotated.group,
    "orthogonal": orthogonal.group,
    "signature": signature.group,
}


def fit(
    documents: Documents, job: Job, main: Model | None = None, least: int = 0
) -> tuple[Model, NDArray[np.intp]]:
    """The model, and each document's row in its sample.

    Leftovers come with the `main` model, and the `least` hits that make a group worth naming.
    """
    reading, sample = read_sample(documents, job.options, main.reading if main else None)
    tokens = sample.hits.tokens
    check_time()

    phrases = find_phrases(tokens)
    muted = main.space.muted if main else job.query_keys(reading.languages)
    candidates = judge_phrases(tokens, phrases, muted, job.excluded_labels())
    check_time()

    # A late topic must show in shared words, which also spares pooling each leftover's vectors twice.
    word_vectors = None if main else job.word_vectors(reading.languages[0])
    space, features = fit_features(sample.hits, phrases, candidates, word_vectors)
    check_time()

    grouping = _METHODS[job.options.method](features, job.options)
    check_time()

    counts = count_phrases(grouping, features.terms, len(phrases))
    if grouping.label_weights is not None:
        # The published methods show every group, under the terms that lead its vectors.
        shortlists = induced(grouping.label_weights, counts, candidates)
    else:
        has_vectors = features.directions is not None
        believed = convincing(counts, phrases.word_count, grouping.mean_similarity, has_vectors=has_vectors)
        believed &= counts.sizes[:, 0] >= least
        shortlists = best_matching(counts, believed, candidates, _nearness(features, phrases, grouping))
    names = name_groups(shortlists, grouping, candidates, Wording(tokens, phrases))
    roots = prune(grouping, names, sample.weights, job.options)
    return Model(
        roots, reading, space, grouping.place, sample.hits.fingerprints, grouping.sample
    ), sample.places


def _nearness(features: Features, phrases: Phrases, grouping: Grouping) -> Nearness | None:
    words, directions, strengths = features.words, features.directions, grouping.sample.strengths.T
    if words is None or directions is None or not len(words.positions):
        return None
    return lambda groups, chosen: words.nearness(phrases.words.T[chosen], strengths[groups] @ directions)
