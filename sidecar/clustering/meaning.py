"""One vector for each hit, pooled from word vectors or taken from the index."""

import numpy as np
from numpy.typing import NDArray

from sidecar.text.spans import sum_rows
from sidecar.text.tokens import Tokens
from sidecar.text.vectors import WordVectors

# Vectors are rounded to whole multiples of 1 / SCALE. Their dot products are then exact in float32,
# so a hit's similarities do not depend on the batch that it came in or on the BLAS kernel.
SCALE = 2048
CAPITAL_WEIGHT = 1.3
TITLE_WEIGHT = 1.2
SHARED_WEIGHT = 1.5
_USUAL_LEAN = 0.17  # even unrelated texts point this far the same way
_CENTRING = 2.5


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
    return sum_rows(table, rows, positions.searchsorted(tokens.starts), weights)


def nearness(
    word_rows: NDArray[np.intp], centres: NDArray[np.float32], tokens: Tokens, model: WordVectors
) -> NDArray[np.float32]:
    """The cosine of each group's phrases with its centre. `word_rows` is (groups, phrases, words); 0 pads."""
    used = word_rows.ravel().nonzero()[0]
    rows = word_rows.ravel()[used]
    table = tokens.lexicon.vector_table(rows, model)
    starts = used.searchsorted(np.arange(0, word_rows.size + 1, word_rows.shape[2]))
    vectors = sum_rows(table, rows, starts)
    products = vectors.reshape(*word_rows.shape[:2], -1) @ unit_rows(centres)[:, :, None]
    cosines: NDArray[np.float32] = products.ravel() / np.maximum(_lengths(vectors).ravel(), 1e-9)
    return cosines.reshape(word_rows.shape[:2])


def common_part(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """What to subtract so that hits of one narrow field, or of a model that finds all alike, still differ."""
    rows = unit_rows(vectors)
    total = rows.sum(axis=0)
    length = max(float(np.linalg.norm(total)), 1e-9)
    # Each hit's lean towards the others. A low rank tells what all share from what one large topic does.
    leans = np.sort(rows @ total - 1) / length
    shared = max(float(leans[len(leans) // 5]) - _USUAL_LEAN, 0) * _CENTRING
    common: NDArray[np.float32] = total * np.float32(min(shared / length, 1 / len(rows)))
    return common


def directions(vectors: NDArray[np.float32], common: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rows of length SCALE, or zeros for a hit without a vector."""
    scaled = unit_rows(vectors - _lengths(vectors) * common if common.any() else vectors, SCALE)
    return np.rint(scaled, out=scaled)


def unit_rows(rows: NDArray[np.float32], length: float = 1) -> NDArray[np.float32]:
    return rows * (np.float32(length) / np.maximum(_lengths(rows), np.float32(1e-12)))


def _lengths(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths: NDArray[np.float32] = np.sqrt(np.vecdot(rows, rows))[:, None]
    return lengths
