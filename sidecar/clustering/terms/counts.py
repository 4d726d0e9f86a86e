"""Count the terms of each hit. A term is a word's stem, a part of a word, or a phrase."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.text.languages.language import Grade
from sidecar.text.spans import bounds_of, spans, stretches
from sidecar.text.tokens import Tokens

MIN_HITS = 2  # a term that only one hit has can neither group hits nor name a group
TITLE_WEIGHT = 1.5
WEAK_WEIGHT = 0.5
NUMBERED_WEIGHT = 1.5
PART_WEIGHT = 0.7
_WEIGHT_BY_GRADE = np.array([WEAK_WEIGHT] * Grade.CONTENT + [1], np.float32)
_UBIQUITOUS_SHARE = 0.9
_HITS_TO_TELL_UBIQUITY = 8


class TermCounts(Struct, frozen=True):
    """One cell for each term in each hit that has it, term after term."""

    keys: NDArray[np.uint64]  # (terms,) ascending
    starts: NDArray[np.intp]  # (terms + 1,) where each term's cells begin
    hits: NDArray[np.intp]  # (cells,) ascending within a term
    positions: NDArray[np.intp]  # (cells,) the token where the hit first uses the term
    counts: NDArray[np.float32]  # (cells,) its uses, each counted by the square of its weight

    @property
    def hit_counts(self) -> NDArray[np.intp]:
        return self.starts[1:] - self.starts[:-1]

    def shared(self) -> "TermCounts":
        """The terms that several hits have."""
        kept = (self.hit_counts >= MIN_HITS).nonzero()[0]
        lengths = self.hit_counts[kept]
        cells = spans(self.starts[kept], lengths)
        return TermCounts(
            self.keys[kept], bounds_of(lengths), self.hits[cells], self.positions[cells], self.counts[cells]
        )

    def by_hit(self, values: NDArray[np.float32], hit_count: int) -> csr_array:
        """A (terms, hits) matrix with these values in its cells."""
        return csr_array((values, self.hits, self.starts), (len(self.keys), hit_count))


def count_terms(
    tokens: Tokens, keys: NDArray[np.uint64], positions: NDArray[np.intp], weights: NDArray[np.float32]
) -> TermCounts:
    """From each use of a term: its key, its first token and its weight. `positions` rise within a key."""
    order = order_by_key(keys)
    keys, positions, weights = keys.take(order), positions.take(order), weights.take(order)
    hits = tokens.hits[positions]
    # Keys are hashes, so adding the hit tells two neighbouring cells apart.
    firsts = stretches(keys + hits.view(np.uint64))[:-1]
    keys = keys[firsts]
    starts = stretches(keys)
    counts = np.add.reduceat(weights * weights, firsts)
    return TermCounts(keys[starts[:-1]], starts, hits[firsts], positions[firsts], counts)


def order_by_key(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """A stable `argsort` of hashes. Sorting them with their places in the low bits is ten times quicker."""
    low_bits = np.uint64((1 << len(keys).bit_length()) - 1)
    codes = keys & ~low_bits | np.arange(len(keys), dtype=np.uint64)
    codes.sort()
    return (codes & low_bits).view(np.intp)


def count_words(tokens: Tokens, muted: NDArray[np.uint64]) -> TermCounts:
    """`muted` holds the keys of words that say nothing about these hits, such as the query's."""
    is_muted = np.isin(tokens.keys, muted, kind="sort")
    positions = ((tokens.grades > Grade.STOP) & ~is_muted).nonzero()[0]
    grades = tokens.grades[positions]
    weights = _WEIGHT_BY_GRADE.take(grades)
    # A letter is all that tells "Class A" from "Class B", and so is the number in a search for "apollo".
    numbers = (grades == Grade.NUMBER).nonzero()[0]
    before = positions[numbers] - 1
    is_name = tokens.capitals[positions[numbers]] | (is_muted[before] & (tokens.grades[before] > Grade.STOP))
    weights[numbers[is_name]] = NUMBERED_WEIGHT
    weights *= 1 + np.float32(TITLE_WEIGHT - 1) * tokens.in_title[positions]
    return count_terms(tokens, tokens.keys[positions], positions, weights)


def count_parts(tokens: Tokens, words: TermCounts) -> TermCounts:
    """Parts of words join relatives that no stemmer does."""
    cells = words.positions.argsort()
    cells = cells[tokens.grades[words.positions[cells]] == Grade.CONTENT]
    keys = tokens.parts(words.positions[cells])
    owners, slots = keys.nonzero()
    cells = cells[owners]
    return count_terms(
        tokens, keys[owners, slots], words.positions[cells], PART_WEIGHT * np.sqrt(words.counts[cells])
    )


def ubiquitous(words: TermCounts, hit_count: int) -> NDArray[np.uint64]:
    """A word in nearly every hit tells them apart no better than the query does."""
    return words.keys[words.hit_counts >= max(_UBIQUITOUS_SHARE * hit_count, _HITS_TO_TELL_UBIQUITY)]


def find_keys(keys: NDArray[np.uint64], wanted: NDArray[np.uint64]) -> NDArray[np.intp]:
    """The place of each wanted key among the ascending `keys`, or -1."""
    if not len(keys):
        return np.full(wanted.shape, -1)
    places = keys.searchsorted(wanted)
    return np.where(keys.take(places, mode="clip") == wanted, places, -1)


class Vocabulary(Struct, frozen=True):
    """The columns of a term matrix: the terms that several hits of the sample have."""

    keys: NDArray[np.uint64]  # ascending
    hit_counts: NDArray[np.intp]

    @staticmethod
    def of(kinds: Sequence[TermCounts]) -> "Vocabulary":
        keys = np.concatenate([kind.keys for kind in kinds])
        hit_counts = np.concatenate([kind.hit_counts for kind in kinds])
        shared = (hit_counts >= MIN_HITS).nonzero()[0]
        shared = shared[keys[shared].argsort()]
        return Vocabulary(keys[shared], hit_counts[shared])

    def columns(self, kinds: Sequence[TermCounts]) -> NDArray[np.intp]:
        """The column of each cell of each kind in turn, or -1."""
        return np.concatenate([find_keys(self.keys, kind.keys).repeat(kind.hit_counts) for kind in kinds])

    def matrix(
        self, hits: NDArray[np.intp], columns: NDArray[np.intp], values: NDArray[np.float32], hit_count: int
    ) -> csr_array:
        """(hits, terms), without the cells that have no column."""
        known = (columns >= 0).nonzero()[0]
        # NumPy sorts small integer types in linear time.
        known = known[hits[known].astype(np.min_scalar_type(hit_count)).argsort(kind="stable")]
        starts = bounds_of(np.bincount(hits[known], minlength=hit_count))
        return csr_array((values[known], columns[known], starts), (hit_count, len(self.keys)))
