"""Find the phrases that a text repeats, and judge them as SHOC does: complete, stable and significant."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.terms.counts import TermCounts, count_terms, find_keys, order_by_key
from sidecar.clustering.terms.suffix_array import find_repeats, suffix_array
from sidecar.text.keys import keys_of
from sidecar.text.languages.language import Grade
from sidecar.text.spans import bounds_of, spans, stretches
from sidecar.text.tokens import Tokens

MAX_WORDS = 5
MIN_STABILITY = 0.02
WORD_OFFSETS = np.arange(MAX_WORDS)[:, None]
_PLACE_FACTORS = keys_of(map(str, range(MAX_WORDS)))[:, None]


class Phrases(Struct, frozen=True):
    """Repeated strings of two to MAX_WORDS words, which begin with a word and end in no stop word."""

    lengths: NDArray[np.intp]
    is_complete: NDArray[np.bool_]  # whether no one word always comes before it or after it
    stabilities: NDArray[np.float64]
    starts: NDArray[np.intp]  # (phrases + 1,) where each one's occurrences begin in `positions`
    positions: NDArray[np.intp]  # the first token of each occurrence


def find_phrases(keys: NDArray[np.uint64], grades: NDArray[np.uint8]) -> Phrases:
    """`keys` and `grades` are those of some tokens, of which the last is a break."""
    suffixes = suffix_array(_symbols(keys), MAX_WORDS + 1)
    repeats = find_repeats(suffixes)
    begins = suffixes.order[repeats.firsts]
    ends = begins + repeats.lengths
    kept = (
        (repeats.lengths > 1) & (grades[begins] >= Grade.WEAK) & (grades[ends - 1] > Grade.STOP)
    ).nonzero()[0]
    # A stop word next to a phrase completes nothing: "the big cat" must not hide "big cat".
    is_left_complete = repeats.left_complete[kept] | (grades[begins[kept] - 1] <= Grade.STOP)
    is_right_complete = repeats.right_complete[kept] | (grades[ends[kept]] <= Grade.STOP)
    frequencies = repeats.frequencies[kept]
    return Phrases(
        repeats.lengths[kept],
        is_left_complete & is_right_complete,
        repeats.stabilities[kept],
        bounds_of(frequencies),
        suffixes.order[spans(repeats.firsts[kept], frequencies)],
    )


def key_phrases(tokens: Tokens, words: TermCounts) -> NDArray[np.uint64]:
    """The ascending keys of the complete and stable phrases that hold one of these words."""
    phrases = find_phrases(tokens.keys, tokens.grades)
    kept = phrases.is_complete & (phrases.stabilities >= MIN_STABILITY)
    begins, lengths = phrases.positions[phrases.starts[:-1][kept]], phrases.lengths[kept]
    held = find_keys(words.keys, tokens.keys.take(begins + WORD_OFFSETS, mode="clip")) >= 0
    keys = _phrase_keys(tokens, begins)[lengths - 2, np.arange(len(begins))]
    return np.sort(keys[(held & (lengths > WORD_OFFSETS)).any(axis=0)])


def count_phrases(tokens: Tokens, wanted: NDArray[np.uint64]) -> TermCounts:
    """The uses of the phrases with these keys, in any hits."""
    begins = (tokens.grades >= Grade.WEAK).nonzero()[0]
    keys = _phrase_keys(tokens, begins)
    found = find_keys(wanted, keys) >= 0
    positions = begins[found.nonzero()[1]]
    return count_terms(tokens, keys[found], positions, np.ones(len(positions), np.float32))


def _phrase_keys(tokens: Tokens, begins: NDArray[np.intp]) -> NDArray[np.uint64]:
    """(MAX_WORDS - 1, begins): a key for the two words from each token on, for the three, and so on."""
    # Adding one makes a break count too.
    words = tokens.keys.take(begins + WORD_OFFSETS, mode="clip") + np.uint64(1)
    keys: NDArray[np.uint64] = (words * _PLACE_FACTORS).cumsum(axis=0)[1:]
    return keys


def _symbols(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Number the repeated words. A word that occurs once is in no repeat, so it is a boundary."""
    order = order_by_key(keys)
    bounds = stretches(keys[order])
    counts = bounds[1:] - bounds[:-1]
    is_repeated = counts > 1
    is_repeated[0] = False  # the breaks
    symbols = np.empty(len(keys), np.intp)
    symbols[order] = (is_repeated.cumsum() * is_repeated).repeat(counts)
    return symbols
