"""How the phrases fall on each group, and on its surroundings: its parent, or the whole sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.features import Features
from sidecar.clustering.grouping import Grouping
from sidecar.clustering.phrases import MIN_HITS


@dataclass(frozen=True)
class Counts:
    parents: list[int]
    sizes: NDArray[np.float32]  # (groups, 1)
    surrounding_sizes: NDArray[np.float32]  # (groups, 1)
    inside: NDArray[np.float32]  # (groups, phrases) hits of the group that hold a phrase
    surrounding: NDArray[np.float32]  # (groups, phrases)
    fits: NDArray[np.float32]  # (groups, phrases) the F-measure of a phrase's hits as a guess at the group's


def count_phrases(grouping: Grouping, features: Features, phrase_count: int) -> Counts:
    strengths = grouping.sample.strengths
    # The last column is the whole sample, which is where the parent -1 points.
    members = np.ones((len(strengths), len(grouping.parents) + 1), np.float32)
    members[:, :-1] = strengths > 0
    sizes = members.sum(axis=0)[:, None]
    counts = np.ascontiguousarray(((features.by_term > 0) @ members)[:phrase_count].T)
    parents = np.array(grouping.parents, np.intp)
    inside, surrounding = counts[:-1], counts.take(parents, axis=0)
    fits = inside * (inside >= MIN_HITS) * 2 / (sizes[:-1] + surrounding + 1e-6)
    return Counts(grouping.parents, sizes[:-1], sizes[parents], inside, surrounding, fits)
