"""One vector for each hit, pooled from word vectors or taken from the index."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.text.sparse_product import sum_rows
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


class HitWords(Struct, frozen=True):
    """The vectors of the hits' telling words."""

    positions: NDArray[np.intp]  # among the tokens
    vectors: tuple[NDArray[np.float32], NDArray[np.intp]]

    @staticmethod
    def of(tokens: Tokens, telling: NDArray[np.float32], model: WordVectors) -> "HitWords":
        positions = (telling > 0).nonzero()[0]
        return HitWords(positions, tokens.vectors(positions, model))

    def pooled(
        self, tokens: Tokens, telling: NDArray[np.float32], term_positions: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """(hits, dimensions)."""
        weights = telling * (1 + np.float32(TITLE_WEIGHT - 1) * tokens.in_title)
        weights *= 1 + np.float32(CAPITAL_WEIGHT - 1) * tokens.capitals
        weights[term_positions] *= SHARED_WEIGHT
        table, places = self.vectors
        hits = tokens.hits[self.positions]
        return sum_rows(table, places, weights[self.positions], hits, tokens.hit_count)

    def nearness(self, phrases: NDArray[np.intp], centres: NDArray[np.float32]) -> NDArray[np.float32]:
        """The cosine of each group's phrases with its centre. `phrases` is (groups, phrases, tokens)."""
        groups, count, length = phrases.shape
        filled = (phrases.ravel() >= 0).nonzero()[0]
        positions = phrases.ravel()[filled]
        words = self.positions.searchsorted(positions)
        table, places = self.vectors
        weights = (self.positions.take(words, mode="clip") == positions).astype(np.float32)
        sums = sum_rows(table, places.take(words, mode="clip"), weights, filled // length, groups * count)
        sums = sums.reshape(groups, count, -1)
        squares = np.vecdot(sums, sums) * np.vecdot(centres, centres)[:, None]
        cosines: NDArray[np.float32] = np.vecdot(sums, centres[:, None]) / np.sqrt(squares + 1e-18)
        return cosines


def common_part(directions: NDArray[np.float32]) -> NDArray[np.float32] | None:
    """What to subtract so that hits of one narrow field, or of a model that finds all alike, still differ."""
    # The less alike pairs tell what all hits share, apart from what a large topic's hits do.
    cosines = (directions @ directions[:_PROBES].T).ravel()
    cosines.partition(len(cosines) // 4)
    excess = float(cosines[len(cosines) // 4]) / SCALE**2 - _USUAL_COSINE
    if excess <= 0 or len(directions) <= 4:
        return None
    mean: NDArray[np.float32] = directions.sum(axis=0) / len(directions)
    return mean * min((excess * _CENTRING) ** 0.5 * SCALE / float(mean @ mean) ** 0.5, 1)


def centred(directions: NDArray[np.float32], common: NDArray[np.float32] | None) -> NDArray[np.float32]:
    if common is None:
        return directions
    shifted = directions - common
    shifted[~directions.any(axis=1)] = 0
    return directions_of(shifted)


def directions_of(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rows of length SCALE, or zeros for a hit without a vector."""
    scaled = unit_rows(vectors, SCALE)
    return np.asarray(np.rint(scaled, out=scaled))


def unit_rows(rows: NDArray[np.float32], length: float = 1) -> NDArray[np.float32]:
    scales: NDArray[np.float32] = length / np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-12)
    return rows * scales[:, None]
