"""What a fit leaves behind: the tree of named groups, and the means to place later hits in it."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.methods.grouping import CountedHits, Grouping, Placement
from sidecar.clustering.sample import Hits, RawHits, Reading
from sidecar.clustering.terms.counts import count_words, find_keys


class Label(NamedTuple):
    phrases: tuple[str, ...]
    words: frozenset[int]  # the keys of the words that set its first phrase apart

    @property
    def id(self) -> str:
        """The same for the same words, in any form and in any search."""
        return f"{sum(self.words) >> 16 & 0xFFFFFFFF:08x}"

    def repeats(self, other: "Label") -> bool:
        return self.words <= other.words or other.words <= self.words or self.phrases == other.phrases


class NamedGroup(NamedTuple):
    column: int  # of a Placement's strengths
    label: Label
    children: tuple["NamedGroup", ...]


def counted(hits: Hits, muted: NDArray[np.uint64]) -> CountedHits:
    return CountedHits(hits.tokens, count_words(hits.tokens, muted), hits.embeddings)


class Model(Struct, frozen=True):
    roots: tuple[NamedGroup, ...]
    reading: Reading
    muted: NDArray[np.uint64]  # the keys of words that must not group hits
    place: Callable[[CountedHits], Placement]
    fingerprints: NDArray[np.uint64]  # of the sample, ascending
    sample: Placement

    @staticmethod
    def of(
        grouping: Grouping,
        labels: dict[int, Label],
        reading: Reading,
        muted: NDArray[np.uint64],
        fingerprints: NDArray[np.uint64],
    ) -> "Model":
        """Only the labelled groups get a column, since every hit that is folded in takes a row."""
        groups, place = sorted(labels), grouping.place
        children: defaultdict[int, list[NamedGroup]] = defaultdict(list)
        # Children come after their parents, so from the last group back each one's children are ready.
        for column, group in reversed(list(enumerate(groups))):
            children[grouping.parents[group]].append(
                NamedGroup(column, labels[group], tuple(children[group]))
            )

        def narrowed(placed: Placement) -> Placement:
            return Placement(placed.strengths[:, groups], placed.coordinates)

        roots, sample = tuple(children[-1]), narrowed(grouping.sample)
        return Model(roots, reading, muted, lambda hits: narrowed(place(hits)), fingerprints, sample)

    @property
    def column_count(self) -> int:
        return int(self.sample.strengths.shape[1])

    def fold_in(self, raw: RawHits) -> tuple[Placement, NDArray[np.bool_]]:
        """The hits' places, and which of the hits are copies of sampled ones."""
        hits = self.reading.clean(raw)
        placed = self.place(counted(hits, self.muted))
        # A sampled hit was placed without its likeness to itself, so a copy takes its place outright.
        originals = find_keys(self.fingerprints, hits.fingerprints)
        is_copy = originals >= 0
        placed.strengths[is_copy] = self.sample.strengths[originals[is_copy]]
        placed.coordinates[is_copy] = self.sample.coordinates[originals[is_copy]]
        return placed, is_copy
