"""Orthogonal clustering as Zhang and Dong published it (SHOC, section 3.3)."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.sparse import csr_array

from sidecar.clustering.methods.grouping import Grouping, Placement
from sidecar.clustering.methods.hierarchy import organise
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.terms.features import Features

QUALITY = 0.8
STRENGTH = 0.15
MERGE_THRESHOLD = 0.5
CHILD_THRESHOLD = 0.7
MAX_RANK = 100


class Decomposition(Struct, frozen=True):
    singular_values: NDArray[np.float64]  # (rank,) descending
    term_vectors: NDArray[np.float64]  # (terms, rank): the paper's x
    quality: float  # the paper's q(A, k)

    def hit_vectors(self, matrix: csr_array) -> NDArray[np.float64]:
        """The paper's y for the decomposed hits, and the fold-in of any others."""
        vectors: NDArray[np.float64] = matrix @ self.term_vectors / self.singular_values
        return vectors


def decompose(matrix: csr_array, quality: float, max_rank: int = MAX_RANK) -> Decomposition:
    """The SVD of a (hits, terms) matrix, cut at the lowest rank that reaches `quality`."""
    gram = (matrix @ matrix.T).toarray().astype(np.float64)
    count, total = len(gram), max(float(gram.trace()), 1e-12)
    values, vectors = eigh(gram, subset_by_index=(max(count - max_rank, 0), count - 1), check_finite=False)
    real = (values > 1e-9 * total).nonzero()[0][::-1]
    qualities = np.sqrt(values[real].cumsum() / total)
    kept = real[: qualities.searchsorted(quality - 1e-9) + 1]
    singular_values = np.sqrt(values[kept])
    term_vectors = matrix.T @ vectors[:, kept] / singular_values
    term_vectors *= np.where(term_vectors.sum(axis=0) < 0, -1, 1)
    return Decomposition(singular_values, term_vectors, float(qualities[len(kept) - 1]) if len(kept) else 1.0)


def group(features: Features, options: ClusterOptions) -> Grouping:
    matrix = features.terms.presence()
    svd = decompose(matrix, options.quality or QUALITY)
    # A unit vector has at most 1 / t² entries above t, so the paper's t must shrink past 100 hits.
    threshold = options.strength or STRENGTH * min(1, 10 / np.sqrt(matrix.shape[0]))
    sample_vectors = svd.hit_vectors(matrix)
    hierarchy = organise(
        sample_vectors > threshold,
        options.merge_threshold or MERGE_THRESHOLD,
        options.child_threshold or CHILD_THRESHOLD,
    )
    peaks = np.maximum(sample_vectors.max(axis=0), threshold)

    def place(hits: Features) -> Placement:
        vectors = svd.hit_vectors(hits.terms.presence())
        strengths = np.minimum(vectors / peaks, 1) * (vectors > threshold)
        coordinates = vectors * svd.singular_values
        return Placement(hierarchy.strengths(strengths.astype(np.float32)), coordinates.astype(np.float32))

    weights = svd.term_vectors.T.astype(np.float32)
    label_weights = [weights[bases] for bases in hierarchy.bases]
    return Grouping(hierarchy.parents, place(features), place, label_weights=label_weights)
