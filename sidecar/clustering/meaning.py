"""One vector for each hit, pooled from word vectors or taken from the index."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.term_matrix import TITLE_WEIGHT
from sidecar.text.tokens import Tokens
from sidecar.text.vectors import WordVectors

# Vectors are rounded to whole multiples of 1 / SCALE. Their dot products are then exact in float32,
# so a hit's similarities do not depend on the batch that it came in or on the BLAS kernel.
SCALE = 2048
CAPITAL_WEIGHT = 1.5
SHARED_WEIGHT = 1.5
MAX_COMMON_LENGTH = 0.35


def pooled_vectors(
    tokens: Tokens, telling: NDArray[np.float32], term_positions: NDArray[np.intp], model: WordVectors
) -> NDArray[np.float32]:
    weights = telling.copy()
    weights[term_positions] *= SHARED_WEIGHT
    positions = (weights > 0).nonzero()[0]
    weights = weights[positions]
    weights *= 1 + np.float32(TITLE_WEIGHT - 1) * tokens.in_title[positions]
    weights *= 1 + np.float32(CAPITAL_WEIGHT - 1) * tokens.capitals[positions]
    rows = tokens.senses[positions]
    table = tokens.lexicon.vector_table(rows, model)
    sums = csr_array((weights, rows, positions.searchsorted(tokens.starts)), (tokens.hit_count, len(table)))
    vectors: NDArray[np.float32] = sums @ table
    return vectors


def common_part(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """What to subtract so that hits of one narrow field, or of a model that finds all alike, still differ."""
    mean = unit_rows(vectors).mean(axis=0)
    length = float(np.linalg.norm(mean))
    allowed = MAX_COMMON_LENGTH * np.sqrt(max(1 - length**2, 0))
    # A few hits make a long mean by chance, and copies leave nothing once it is gone.
    excess = max(length - allowed - 1 / np.sqrt(len(vectors)), 0)
    common: NDArray[np.float32] = mean * np.float32(excess / max(length, 1e-9))
    return common


def directions(vectors: NDArray[np.float32], common: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rows of length SCALE, or zeros for a hit without a vector."""
    return np.rint(unit_rows(vectors - _lengths(vectors) * common, SCALE))


def unit_rows(rows: NDArray[np.float32], length: float = 1) -> NDArray[np.float32]:
    return rows * (np.float32(length) / np.maximum(_lengths(rows), np.float32(1e-12)))


def _lengths(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths: NDArray[np.float32] = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return lengths
