"""The sample's terms: words that several hits share, and its complete, stable, significant phrases."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.terms.suffix_array import Repeats, find_repeats, suffix_array
from sidecar.text.languages.language import Grade
from sidecar.text.spans import bounds_of, spans, stretches
from sidecar.text.tokens import Tokens

MAX_WORDS = 5
MIN_STABILITY = 0.02
MIN_HITS = 2
FRAGMENT_SHARE = 0.62
WORD_OFFSETS = np.arange(MAX_WORDS)[:, None]


class Phrases(Struct, frozen=True):
    """Single words come first. The order depends on the sample alone."""

    lengths: NDArray[np.intp]
    stabilities: NDArray[np.float64]
    is_fragment: NDArray[np.bool_]  # whether it mostly occurs inside one longer phrase, as "Elton" does
    hit_counts: NDArray[np.intp]
    capital_shares: NDArray[np.float64]  # of occurrences that begin with a capitalised word
    starts: NDArray[np.intp]  # (phrases + 1,) where each one's occurrences begin in the next two arrays
    positions: NDArray[np.intp]  # an occurrence's first token; ascending within a phrase
    owners: NDArray[np.intp]  # the phrase that it is an occurrence of
    words: NDArray[np.intp]  # (MAX_WORDS, phrases) the tokens of each first occurrence, padded with a break

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def word_count(self) -> int:
        return int(self.lengths.searchsorted(2))


def find_phrases(tokens: Tokens) -> Phrases:
    suffixes = suffix_array(_symbols(tokens.keys), MAX_WORDS + 1)
    repeats = find_repeats(suffixes)
    begins = suffixes.order[repeats.firsts]
    ends = begins + repeats.lengths
    grades, is_word = tokens.grades, repeats.lengths == 1
    opens_with, closes_with = grades[begins], grades[ends - 1]
    # A stop word next to a phrase completes nothing: "the big cat" must not hide "big cat".
    is_complete = (repeats.left_complete | (grades[begins - 1] <= Grade.STOP)) & (
        repeats.right_complete | (grades[ends] <= Grade.STOP)
    )
    is_phrase = is_complete & (opens_with >= Grade.WEAK) & (repeats.stabilities >= MIN_STABILITY)
    chosen = ((closes_with > Grade.STOP) & (is_word | is_phrase)).nonzero()[0]

    frequencies = repeats.frequencies[chosen]
    owners = np.arange(len(chosen)).repeat(frequencies)
    codes = owners << 32 | suffixes.order[spans(repeats.firsts[chosen], frequencies)]
    codes.sort()
    positions = codes & 0xFFFFFFFF
    # The paper's significance counts occurrences. Counting hits keeps one wordy hit from making a phrase.
    hit_counts = np.bincount(owners[stretches(owners << 32 | tokens.hits[positions])[:-1]])
    significant = hit_counts >= MIN_HITS
    chosen, positions = chosen[significant], positions[significant[owners]]
    frequencies, lengths = repeats.frequencies[chosen], repeats.lengths[chosen]
    owners, starts = np.arange(len(chosen)).repeat(frequencies), bounds_of(frequencies)
    return Phrases(
        lengths,
        repeats.stabilities[chosen],
        _fragments(repeats, opens_with > Grade.STOP, closes_with > Grade.STOP)[chosen],
        hit_counts[significant],
        _capital_shares(tokens, positions, owners),
        starts,
        positions,
        owners,
        np.where(lengths > WORD_OFFSETS, positions[starts[:-1]] + WORD_OFFSETS, -1),
    )


def _capital_shares(
    tokens: Tokens, positions: NDArray[np.intp], owners: NDArray[np.intp]
) -> NDArray[np.float64]:
    # Any word has a capital when it opens a sentence, so such a use says little.
    is_inner, capitals = tokens.grades[positions - 1] != Grade.BREAK, tokens.capitals[positions]
    counted = np.bincount(owners, 0.15 + 0.85 * is_inner)
    shares: NDArray[np.float64] = np.bincount(owners, capitals * (0.1 + 0.9 * is_inner)) / counted
    return shares


def _fragments(repeats: Repeats, opens: NDArray[np.bool_], closes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark what remains of a phrase without its first or last word, if that phrase has most of its uses.

    `opens` and `closes` tell whether a repeat's first and last word are more than stop words.
    """
    is_fragment = np.zeros(len(opens), bool)
    wholes = ((repeats.lengths > 1) & opens & closes).nonzero()[0]
    most = (repeats.frequencies[wholes] - 0.5) / FRAGMENT_SHARE
    for shorter, is_edge in (repeats.heads, closes), (repeats.tails, opens):
        pieces = shorter[wholes]
        for _ in range(2):  # "Lord" is a piece of "Lord of the Rings"
            pieces = np.where(is_edge[pieces], pieces, shorter[pieces])
        is_fragment[pieces[most >= repeats.frequencies[pieces]]] = True
    return is_fragment


def _symbols(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Number the repeated words. A word that occurs once is in no repeat, so it is a boundary."""
    # Sorting is far quicker than argsort, and a key's low bits can make room for its position.
    low = np.uint64((1 << len(keys).bit_length()) - 1)
    codes = keys & ~low | np.arange(len(keys), dtype=np.uint64)
    codes.sort()
    bounds = stretches(codes | low)
    counts = bounds[1:] - bounds[:-1]
    is_repeated = counts > 1
    is_repeated[0] = False  # the breaks
    symbols = np.empty(len(keys), np.intp)
    symbols[(codes & low).view(np.intp)] = (is_repeated.cumsum() * is_repeated).repeat(counts)
    return symbols
