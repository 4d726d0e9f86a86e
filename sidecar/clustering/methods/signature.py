"""The method of Abdulla, Abdelrahman and Snasel: hits whose rounded rank-k rows agree are one group."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.methods.grouping import CountedHits, Grouping, Placement
from sidecar.clustering.methods.published import Decomposition, KeyTerms, decompose, organise
from sidecar.clustering.options import ClusterOptions

# The paper gives neither the rank nor the rounding.
QUALITY = 0.65
ROUNDING = 0.4
MAX_RANK = 30
MAX_GROUPS = 100
MAX_TERMS = 1_000


def signatures(matrix: csr_array, svd: Decomposition, rounding: float) -> NDArray[np.bool_]:
    """(hits, terms): the rows of the rank-k matrix, rounded."""
    return np.asarray(matrix @ svd.term_vectors @ svd.term_vectors.T >= rounding - 1e-9)


def group(sample: CountedHits, options: ClusterOptions) -> Grouping:
    terms = KeyTerms.of(sample)
    # The reconstruction is dense, and only frequent terms can survive its rounding.
    hit_counts = terms.vocabulary.hit_counts
    columns = np.sort(np.argsort(-hit_counts, kind="stable")[:MAX_TERMS])
    matrix = terms.matrix(sample)[:, columns]
    svd = decompose(matrix, options.quality or QUALITY, MAX_RANK)
    rounding = options.strength or ROUNDING

    rows = signatures(matrix, svd, rounding)
    joined = Counter(row.tobytes() for row in rows if row.any()).most_common(MAX_GROUPS)
    patterns = np.array([np.frombuffer(row, bool) for row, _ in joined], np.float32)
    patterns = patterns.reshape(len(joined), len(columns))

    def base_strengths(hit_rows: NDArray[np.bool_]) -> NDArray[np.float32]:
        """A hit joins each group whose signature it shares, or mostly shares; that lets groups merge."""
        shared = hit_rows.astype(np.float32) @ patterns.T
        likeness = shared / (hit_rows.sum(axis=1)[:, None] + patterns.sum(axis=1) - shared)
        return np.where(likeness >= 0.5, likeness, 0).astype(np.float32)

    hierarchy = organise(base_strengths(rows) > 0, options)

    def place(hits: CountedHits) -> Placement:
        binary = terms.matrix(hits)[:, columns]
        strengths = hierarchy.strengths(base_strengths(signatures(binary, svd, rounding)))
        return Placement(strengths, (binary @ svd.term_vectors).astype(np.float32))

    weights = np.zeros((len(patterns), len(hit_counts)), np.float32)
    weights[:, columns] = patterns @ svd.term_vectors @ svd.term_vectors.T * patterns
    word_weights = hierarchy.word_weights(weights[:, terms.word_columns])
    return Grouping(hierarchy.parents, place(sample), place, word_weights=word_weights)
