"""The sample's terms: words that several hits share, and its complete, stable, significant phrases."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.suffix_array import Repeats, find_repeats, suffix_array
from sidecar.text.languages import Grade
from sidecar.text.spans import spans
from sidecar.text.tokens import Tokens

MAX_WORDS = 5
MIN_STABILITY = 0.02
MIN_HITS = 2
FRAGMENT_SHARE = 0.62


@dataclass(frozen=True)
class Phrases:
    """Single words come first. The order depends on the sample alone."""

    lengths: NDArray[np.intp]
    stabilities: NDArray[np.float64]
    is_fragment: NDArray[np.bool_]  # whether it mostly occurs inside one longer phrase, as "Elton" does
    hit_counts: NDArray[np.intp]
    capital_shares: NDArray[np.float64]  # of occurrences that begin with a capitalised word
    starts: NDArray[np.intp]  # (phrases + 1,) where each one's occurrences begin in the next two arrays
    positions: NDArray[np.intp]  # an occurrence's first token; ascending within a phrase
    owners: NDArray[np.intp]  # the phrase that it is an occurrence of

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def word_count(self) -> int:
        return int(self.lengths.searchsorted(2))

    def words(self, values: NDArray[Any]) -> NDArray[Any]:
        """(MAX_WORDS, phrases) of a per-token array at each first occurrence, padded with a break's value."""
        return values.take(self._word_positions)

    @cached_property
    def _word_positions(self) -> NDArray[np.intp]:
        offsets = np.arange(MAX_WORDS)[:, None]
        return np.where(offsets < self.lengths, self.positions[self.starts[:-1]] + offsets, -1)


def find_phrases(tokens: Tokens) -> Phrases:
    suffixes = suffix_array(_symbols(tokens.keys), MAX_WORDS + 1)
    repeats = find_repeats(suffixes)
    begins = suffixes.order[repeats.firsts]
    ends = begins + repeats.lengths
    grades, is_word = tokens.grades, repeats.lengths == 1
    # A stop word next to a phrase completes nothing: "the big cat" must not hide "big cat".
    is_complete = (repeats.left_complete | (grades[begins - 1] <= Grade.STOP)) & (
        repeats.right_complete | (grades[ends] <= Grade.STOP)
    )
    is_phrase = is_complete & (grades[begins] >= Grade.WEAK) & (repeats.stabilities >= MIN_STABILITY)
    chosen = ((grades[ends - 1] > Grade.STOP) & (is_word | is_phrase)).nonzero()[0]

    frequencies = repeats.frequencies[chosen]
    owners = np.arange(len(chosen)).repeat(frequencies)
    positions = suffixes.order[spans(repeats.firsts[chosen], frequencies)]
    positions = np.sort(owners << 32 | positions) & 0xFFFFFFFF
    # The paper's significance counts occurrences. Counting hits keeps one wordy hit from making a phrase.
    hit_counts = count_hits(owners, tokens.hits[positions], len(chosen))
    significant = hit_counts >= MIN_HITS
    chosen, positions, frequencies = (
        chosen[significant],
        positions[significant[owners]],
        frequencies[significant],
    )
    owners = np.arange(len(chosen)).repeat(frequencies)
    return Phrases(
        repeats.lengths[chosen],
        repeats.stabilities[chosen],
        _fragments(repeats, grades[begins], grades[ends - 1])[chosen],
        hit_counts[significant],
        _capital_shares(tokens, positions, owners),
        np.concatenate(([0], frequencies.cumsum())),
        positions,
        owners,
    )


def _capital_shares(
    tokens: Tokens, positions: NDArray[np.intp], owners: NDArray[np.intp]
) -> NDArray[np.float64]:
    # Any word has a capital when it opens a sentence, so such a use says little.
    is_inner, capitals = tokens.grades[positions - 1] != Grade.BREAK, tokens.capitals[positions]
    counted = np.bincount(owners, 0.15 + 0.85 * is_inner)
    shares: NDArray[np.float64] = np.bincount(owners, capitals * (0.1 + 0.9 * is_inner)) / counted
    return shares


def _fragments(
    repeats: Repeats, first_grades: NDArray[np.uint8], last_grades: NDArray[np.uint8]
) -> NDArray[np.bool_]:
    """Mark what remains of a phrase without its first or last word, if that phrase has most of its uses."""
    is_fragment = np.zeros(len(first_grades), bool)
    wholes = ((repeats.lengths > 1) & (first_grades > Grade.STOP) & (last_grades > Grade.STOP)).nonzero()[0]
    most = (repeats.frequencies[wholes] - 0.5) / FRAGMENT_SHARE
    for shorter, edge_grades in (repeats.heads, last_grades), (repeats.tails, first_grades):
        pieces = shorter[wholes]
        for _ in range(2):  # "Lord" is a piece of "Lord of the Rings"
            pieces = np.where(edge_grades[pieces] > Grade.STOP, pieces, shorter[pieces])
        is_fragment[pieces[most >= repeats.frequencies[pieces]]] = True
    return is_fragment


def count_hits(owners: NDArray[np.intp], hits: NDArray[np.intp], owner_count: int) -> NDArray[np.intp]:
    """Distinct hits for each owner, given occurrences sorted by owner and then hit."""
    is_new = np.ones(len(owners), bool)
    is_new[1:] = (hits[1:] != hits[:-1]) | (owners[1:] != owners[:-1])
    return np.bincount(owners[is_new], minlength=owner_count)


def _symbols(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Number the repeated words. A word that occurs once is in no repeat, so it is a boundary."""
    order = keys.argsort()
    ordered = keys[order]
    same = np.zeros(len(keys) + 1, bool)
    same[1:-1] = (ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)
    symbols = np.empty(len(keys), np.intp)
    symbols[order] = (same[1:] > same[:-1]).cumsum() * (same[1:] | same[:-1])
    return symbols
