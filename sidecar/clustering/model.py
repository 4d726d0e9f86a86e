"""Fitted topics, and fold-in: placing later hits in them without a new decomposition."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.methods.grouping import Placement
from sidecar.clustering.sample import RawHits, Reading
from sidecar.clustering.terms.features import Features, FeatureSpace

_LOOSE = 0.4  # the strength below which a late topic may claim a hit


class Node(NamedTuple):
    column: int  # of a Placement's strengths
    phrases: tuple[str, ...]
    score: float
    children: tuple["Node", ...]


class Model(Struct, frozen=True):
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
        originals = self.fingerprints.searchsorted(hits.fingerprints)
        copies = (self.fingerprints.take(originals, mode="clip") == hits.fingerprints).nonzero()[0]
        placed.strengths[copies] = self.sample.strengths[originals[copies]]
        placed.coordinates[copies] = self.sample.coordinates[originals[copies]]
        firmest = placed.strengths.T[[root.column for root in self.roots]].max(axis=0, initial=0)
        firmest[copies] = 1
        return placed, (firmest <= _LOOSE).nonzero()[0]
