"""Fitted topics, and fold-in: placing later hits in them without a new decomposition."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.features import Features, FeatureSpace
from sidecar.clustering.grouping import Placement
from sidecar.clustering.reading import RawHits, Reading

_LOOSE = 0.4  # the strength below which a late topic may claim a hit


class Node(NamedTuple):
    column: int  # of a Placement's strengths
    phrases: tuple[str, ...]
    score: float
    children: tuple["Node", ...]


@dataclass(frozen=True)
class Model:
    roots: tuple[Node, ...]  # best first
    reading: Reading
    space: FeatureSpace
    place: Callable[[Features], Placement]
    fingerprints: NDArray[np.uint64]  # of the sample, ascending
    sample: Placement

    def fold_in(self, raw: RawHits) -> tuple[Placement, NDArray[np.intp]]:
        """The hits' places, and the leftovers: those firmly in no topic that are no copy of a sampled hit."""
        hits = self.reading.clean(raw)
        placed = self.place(self.space.features(hits))
        # A sampled hit was placed without its likeness to itself, so a copy takes its place outright.
        fingerprints = hits.fingerprints()
        originals = self.fingerprints.searchsorted(fingerprints)
        is_copy = self.fingerprints.take(originals, mode="clip") == fingerprints
        placed.strengths[is_copy] = self.sample.strengths[originals[is_copy]]
        placed.coordinates[is_copy] = self.sample.coordinates[originals[is_copy]]
        is_placed = placed.strengths[:, [root.column for root in self.roots]].max(axis=1, initial=0) > _LOOSE
        return placed, (~(is_placed | is_copy)).nonzero()[0]
