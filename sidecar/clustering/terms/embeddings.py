"""One vector for each hit, pooled from word vectors or taken from the index."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from sidecar.clustering.terms.counts import TermCounts
from sidecar.text.tokens import Tokens
from sidecar.text.vectors import WordVectors

# Embeddings are rounded to whole numbers, at this length. Their dot products are then exact in float32,
# so a hit's similarities do not depend on the batch that it came in or on the BLAS kernel.
SCALE = 2048
_WEIGHT_BY_SHARING = np.array([0.5, 1], np.float32)  # a word that no other hit has counts half
OPENING_TOKENS = 40  # past these a hit has words enough, and its unshared ones are not worth a vector
_BLOCK_CELLS = 500_000  # of the table as floats, which for a large sample would be its largest array
_PROBES = 32
_USUAL_COSINE = 0.06  # of unrelated texts
_EXCESS_FACTOR = 7.0
_MOST_OF_MEAN = 0.75  # taking all of it away would split a subject that most hits share


def pool_words(
    tokens: Tokens, words: TermCounts, is_shared: NDArray[np.bool_], model: WordVectors
) -> NDArray[np.float32]:
    """(hits, dimensions). `is_shared` tells for each cell whether its word is in the vocabulary."""
    cells = (is_shared | (words.positions - tokens.starts[words.hits] < OPENING_TOKENS)).nonzero()[0]
    table, rows, scales = tokens.vectors(words.positions[cells], model)
    weights = np.sqrt(words.counts[cells]) * scales * _WEIGHT_BY_SHARING.take(is_shared[cells])
    # The product of a COO matrix adds in the order of its cells, which no cache has a say in.
    matrix = coo_array((weights, (words.hits[cells], rows)), (tokens.hit_count, len(table)))
    step = max(_BLOCK_CELLS // max(len(table), 1), 1)
    blocks = (table[:, first : first + step].astype(np.float32) for first in range(0, model.dimensions, step))
    return np.concatenate([matrix @ block for block in blocks], axis=1)


def common_part(embeddings: NDArray[np.float32]) -> NDArray[np.float32] | None:
    """What to subtract so that hits of one narrow field, or of a model that finds all alike, still differ."""
    count = len(embeddings)
    mean: NDArray[np.float32] = embeddings.sum(axis=0) / count
    # The less alike pairs tell what all hits share, apart from what a large topic's hits do.
    cosines = (embeddings @ embeddings[:_PROBES].T).ravel()
    cosines.partition(len(cosines) // 4)
    excess = float(cosines[len(cosines) // 4]) / SCALE**2 - _USUAL_COSINE
    if excess <= 0 or count <= 4:
        return None
    return mean * min((excess * _EXCESS_FACTOR) ** 0.5 * SCALE / float(mean @ mean) ** 0.5, _MOST_OF_MEAN)


def centred(embeddings: NDArray[np.float32], common: NDArray[np.float32] | None) -> NDArray[np.float32]:
    if common is None:
        return embeddings
    shifted = embeddings - common
    shifted[~embeddings.any(axis=1)] = 0
    return rounded(shifted)


def rounded(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rows of whole numbers and of length SCALE, or zeros for a hit without a vector."""
    scaled = unit_rows(vectors, SCALE)
    return np.asarray(np.rint(scaled, out=scaled))


def unit_rows(rows: NDArray[np.float32], length: float = 1) -> NDArray[np.float32]:
    scales: NDArray[np.float32] = length / np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-12)
    return rows * scales[:, None]
