"""What every method is given, and what it hands back: a tree of groups and the means to place any hit."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.terms.counts import TermCounts
from sidecar.text.tokens import Tokens

LONG_TEXT_TOKENS = 80  # in a hit, on average


class CountedHits(Struct, frozen=True):
    tokens: Tokens
    words: TermCounts
    embeddings: NDArray[np.float32] | None  # (hits, dimensions) from `vector_field`

    @property
    def are_long(self) -> bool:
        """Whether they are whole documents rather than titles or snippets."""
        return len(self.tokens.keys) > LONG_TEXT_TOKENS * self.tokens.hit_count


class Placement(Struct, frozen=True):
    strengths: NDArray[np.float32]  # (hits, groups) up to 1; 0 where a hit is no member
    coordinates: NDArray[np.float32]  # (hits, axes) in the reduced space


class Grouping(Struct, frozen=True):
    parents: list[int]  # each group's parent, which comes before it, or -1
    sample: Placement
    place: Callable[[CountedHits], Placement]  # hit by hit, so that batches do not matter
    # (groups, dimensions), from a method that uses embeddings: the direction of each group's meaning.
    centres: NDArray[np.float32] | None = None
    # (groups, shared words), from a method that takes its labels from its singular vectors.
    word_weights: NDArray[np.float32] | None = None

    @property
    def depths(self) -> list[int]:
        """0 for a group with no parent."""
        depths: list[int] = []
        for parent in self.parents:
            depths.append(0 if parent < 0 else depths[parent] + 1)
        return depths
