"""What every method hands back: a tree of groups, and the means to place any hit in it."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.terms.features import Features


class Placement(Struct, frozen=True):
    strengths: NDArray[np.float32]  # (hits, groups) up to 1; 0 where a hit is no member
    coordinates: NDArray[np.float32]  # (hits, axes) in the reduced space


class Grouping(Struct, frozen=True):
    parents: list[int]  # each group's parent, which comes before it, or -1
    sample: Placement
    place: Callable[[Features], Placement]  # row by row, so that batches do not matter
    mean_similarity: float = 1.0  # of two sampled hits, from a method that measures it
    # From a method that induces its labels: for each group, (the vectors merged into it, terms).
    label_weights: list[NDArray[np.float32]] | None = None

    @property
    def depths(self) -> list[int]:
        """0 for a group with no parent."""
        depths: list[int] = []
        for parent in self.parents:
            depths.append(0 if parent < 0 else depths[parent] + 1)
        return depths


def sizes_of(strengths: NDArray[np.float32]) -> list[int]:
    """How many members each group has."""
    sizes: list[int] = np.add.reduce(strengths > 0).tolist()
    return sizes
