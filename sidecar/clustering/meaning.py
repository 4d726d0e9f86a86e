"""One vector for each hit, pooled from word vectors or taken from the index."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidecar.text.lexicon import Lexicon
from sidecar.text.tokens import Tokens
from sidecar.text.vectors import WordVectors

# Vectors are rounded to whole multiples of 1 / SCALE. Their dot products are then exact in float32,
# so a hit's similarities do not depend on the batch that it came in or on the BLAS kernel.
SCALE = 2048
CAPITAL_WEIGHT = 1.3
TITLE_WEIGHT = 1.2
SHARED_WEIGHT = 2.0  # for a word that other hits have too
_PROBES = 32
_USUAL_COSINE = 0.06  # of unrelated texts
_CENTRING = 3.0


def pooled_vectors(
    tokens: Tokens, telling: NDArray[np.float32], term_positions: NDArray[np.intp], model: WordVectors
) -> NDArray[np.float32]:
    weights = telling.copy()
    weights[term_positions] *= SHARED_WEIGHT
    positions = (weights > 0).nonzero()[0]
    weights = weights[positions]
    weights *= 1 + np.float32(TITLE_WEIGHT - 1) * tokens.in_title[positions]
    weights *= 1 + np.float32(CAPITAL_WEIGHT - 1) * tokens.capitals[positions]
    starts = positions.searchsorted(tokens.starts)
    return tokens.lexicon.vector_sums(tokens.senses[positions], starts, model, weights)


@dataclass(frozen=True)
class GroupMeanings:
    centres: NDArray[np.float32]  # (groups, dimensions)
    lexicon: Lexicon
    model: WordVectors

    def nearness(self, word_rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """The cosine of each group's phrases with its centre, from (groups, phrases, words) rows; 0 pads."""
        groups, phrases, words = word_rows.shape
        used = word_rows.ravel().nonzero()[0]
        rows, starts = word_rows.ravel()[used], used.searchsorted(np.arange(0, word_rows.size + 1, words))
        vectors = self.lexicon.vector_sums(rows, starts, self.model).reshape(
            groups, phrases, self.model.dimensions
        )
        products = np.vecdot(vectors, unit_rows(self.centres)[:, None])
        cosines: NDArray[np.float32] = products / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-9)
        return cosines


def common_part(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """What to subtract so that hits of one narrow field, or of a model that finds all alike, still differ."""
    rows = unit_rows(vectors)
    mean = rows.sum(axis=0) / len(rows)
    length = max(float(np.linalg.norm(mean)), 1e-9)
    # The less alike pairs tell what all hits share, apart from what a large topic's hits do.
    cosines = np.sort(rows[:_PROBES] @ rows.T, axis=None)
    floor = float(cosines[len(cosines) // 4]) if len(rows) > 4 else 0
    common: NDArray[np.float32] = mean * np.float32(
        min((max(floor - _USUAL_COSINE, 0) * _CENTRING) ** 0.5 / length, 1)
    )
    return common


def directions(vectors: NDArray[np.float32], common: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rows of length SCALE, or zeros for a hit without a vector."""
    scaled = unit_rows(vectors - _lengths(vectors) * common if common.any() else vectors, SCALE)
    return np.asarray(np.rint(scaled, out=scaled), np.float32)


def unit_rows(rows: NDArray[np.float32], length: float = 1) -> NDArray[np.float32]:
    scales: NDArray[np.float32] = np.divide(length, np.maximum(_lengths(rows), 1e-12), dtype=np.float32)
    return rows * scales


def _lengths(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths: NDArray[np.float32] = np.sqrt(np.vecdot(rows, rows))[:, None]
    return lengths
