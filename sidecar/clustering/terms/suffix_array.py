"""A suffix array, its LCP array, and the repeated strings that they reveal (SHOC, section 3.2).

Symbols are positive integers. 0 is a boundary, which matches nothing, not even another boundary.
"""

from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray


class SuffixArray(Struct, frozen=True):
    symbols: NDArray[np.intp]  # the text, followed by boundaries
    order: NDArray[np.intp]  # where each suffix starts, sorted; those that start at a boundary are left out
    lcp: NDArray[np.uint8]  # (suffixes + 1,) symbols shared with the suffix before, up to `depth`
    depth: int


class Repeats(Struct, frozen=True):
    """Every string that occurs twice or more, shortest first. Its occurrences are adjacent in `order`."""

    firsts: NDArray[np.intp]  # where they begin in `order`
    frequencies: NDArray[np.intp]
    lengths: NDArray[np.intp]
    heads: NDArray[np.intp]  # the repeat that is this one without its last symbol; -1 for a single symbol
    tails: NDArray[np.intp]  # and without its first
    left_complete: NDArray[np.bool_]
    right_complete: NDArray[np.bool_]
    stabilities: NDArray[np.float64]  # the paper's mutual information; 1 for a single symbol


def suffix_array(text: NDArray[np.intp], depth: int) -> SuffixArray:
    """Sort the suffixes by their first `depth` symbols; ties stay in text order."""
    symbols = np.concatenate((text, np.zeros(depth, np.intp)))
    order = _sorted_starts(symbols, depth)
    windows = symbols.take(order + np.arange(depth)[:, None])
    same = (windows[:, 1:] == windows[:, :-1]) & (windows[:, 1:] != 0)
    for row in range(1, depth):
        same[row] &= same[row - 1]
    lcp = np.zeros(len(order) + 1, np.uint8)
    np.add.reduce(same.view(np.uint8), axis=0, out=lcp[1:-1])
    return SuffixArray(symbols, order, lcp, depth)


def _sorted_starts(symbols: NDArray[np.intp], depth: int) -> NDArray[np.intp]:
    """Radix sort from the last symbol back, with as many symbols a pass as fit beside the place."""
    order = (symbols > 0).nonzero()[0]
    place_bits, symbol_bits = len(order).bit_length(), int(symbols.max(initial=1)).bit_length()
    step = max(n for n in range(1, depth + 1) if depth % n == 0 and n * symbol_bits + place_bits < 64)
    digits = symbols
    for later in range(1, step):
        digits = digits[:-1] << symbol_bits | symbols[later:]
    digits, places = digits << place_bits, np.arange(len(order))
    for offset in range(depth - step, -1, -step):
        codes = digits[offset:].take(order) | places
        codes.sort()
        order = order.take(codes & (1 << place_bits) - 1)
    return order


def find_repeats(suffixes: SuffixArray) -> Repeats:
    """Figures 4 and 8 in one pass, for strings shorter than the array's depth.

    A repeat of length n is a maximal stretch of LCP values >= n. It is complete on a side unless one
    more symbol there gives a string just as frequent, which spares the paper's second suffix array.
    """
    order, lcp, width = suffixes.order, suffixes.lcp, len(suffixes.lcp)
    # One row of LCP values for each length; each row begins and ends outside a stretch.
    inside = (lcp > np.arange(suffixes.depth, dtype=np.uint8)[:, None]).ravel()
    edges = (inside[1:] != inside[:-1]).nonzero()[0]
    begins, frequencies = edges[::2].copy(), edges[1::2] - edges[::2] + 1
    rows, firsts = np.divmod(begins, width)

    # Without its last symbol a string lies in the row above at the same place, and without its
    # first symbol at the place of the next suffix.
    places = np.zeros(len(suffixes.symbols), np.intp)
    places[order] = np.arange(len(order))
    heads = begins.searchsorted(begins - width, "right") - 1
    tails = begins.searchsorted((rows - 1) * width + places[order[firsts] + 1], "right") - 1
    head_counts, tail_counts, is_long = frequencies[heads], frequencies[tails], rows > 0
    left_complete, right_complete = np.ones((2, len(begins)), bool)
    left_complete[tails[is_long & (tail_counts == frequencies)]] = False
    right_complete[heads[is_long & (head_counts == frequencies)]] = False
    stabilities = frequencies / np.where(is_long, head_counts + tail_counts - frequencies, frequencies)

    known = slice(rows.searchsorted(suffixes.depth - 1))
    columns: list[Any] = [
        firsts,
        frequencies,
        rows + 1,
        heads,
        tails,
        left_complete,
        right_complete,
        stabilities,
    ]
    return Repeats(*(column[known] for column in columns))
