"""How the phrases fall on each group, and on its surroundings: its parent, or the whole sample."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.methods.grouping import Grouping
from sidecar.clustering.terms.phrases import MIN_HITS
from sidecar.clustering.terms.term_matrix import TermMatrix
from sidecar.text.sparse_product import sum_rows


class Counts(Struct, frozen=True):
    parents: NDArray[np.intp]
    sizes: NDArray[np.float32]  # (groups, 1)
    surrounding_sizes: NDArray[np.float32]  # (groups, 1)
    inside: NDArray[np.float32]  # (groups, phrases) hits of the group that hold a phrase
    surrounding: NDArray[np.float32]  # (groups, phrases)
    fits: NDArray[np.float32]  # (groups, phrases) the F-measure of a phrase's hits as a guess at the group's


def count_phrases(grouping: Grouping, matrix: TermMatrix, phrase_count: int) -> Counts:
    strengths = grouping.sample.strengths
    # The last column is the whole sample, which is where the parent -1 points.
    members = np.ones((len(strengths), len(grouping.parents) + 1), np.float32)
    members[:, :-1] = strengths > 0
    sizes = np.add.reduce(members)[:, None]
    ones = np.ones(len(matrix.hits), np.float32)
    counts = sum_rows(members, matrix.hits, ones, matrix.terms, matrix.shape[1])[:phrase_count].T.copy()
    parents = np.array(grouping.parents, np.intp)
    inside, surrounding = counts[:-1], counts.take(parents, axis=0)
    fits = inside / (surrounding + (sizes[:-1] + 1e-6)) * (inside >= MIN_HITS) * 2
    return Counts(parents, sizes[:-1], sizes[parents], inside, surrounding, fits)
