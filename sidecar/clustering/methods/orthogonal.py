"""Orthogonal clustering as Zhang and Dong published it (SHOC, section 3.3)."""

import numpy as np
from scipy.sparse import csr_array

from sidecar.clustering.methods.grouping import CountedHits, Grouping, Placement
from sidecar.clustering.methods.published import KeyTerms, decompose, organise
from sidecar.clustering.options import ClusterOptions

QUALITY = 0.8
STRENGTH = 0.15
MAX_RANK = 100


def group(sample: CountedHits, options: ClusterOptions) -> Grouping:
    terms = KeyTerms.of(sample)
    matrix = terms.matrix(sample)
    svd = decompose(matrix, options.quality or QUALITY, MAX_RANK)
    # A unit vector has at most 1 / t² entries above t, so the paper's t must shrink past 100 hits.
    threshold = options.strength or STRENGTH * min(1, 10 / np.sqrt(matrix.shape[0]))
    sample_vectors = svd.hit_vectors(matrix)
    hierarchy = organise(sample_vectors > threshold, options)
    peaks = np.maximum(sample_vectors.max(axis=0), threshold)

    def place(rows: csr_array) -> Placement:
        vectors = svd.hit_vectors(rows)
        strengths = np.minimum(vectors / peaks, 1) * (vectors > threshold)
        coordinates = vectors * svd.singular_values
        return Placement(hierarchy.strengths(strengths.astype(np.float32)), coordinates.astype(np.float32))

    weights = hierarchy.word_weights(svd.term_vectors[terms.word_columns].T)
    return Grouping(
        hierarchy.parents, place(matrix), lambda hits: place(terms.matrix(hits)), word_weights=weights
    )
