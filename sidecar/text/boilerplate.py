"""Find and remove text that comes from a template: footers, and site names at the end of titles."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.text.keys import KeyIndex
from sidecar.text.lexicon import DIVIDER_ROW
from sidecar.text.spans import bounds_of, spans, stretches
from sidecar.text.tokens import Tokens

_HITS_FOR_A_SITE_NAME = 2
_HITS_FOR_A_FOOTER = 5
_WORDS_IN_A_SENTENCE = 3
# A run's key tells its kind in two bits, and below them leaves room for the number of a hit.
_KIND_BITS, _HIT_BITS = 2, 16
_TITLE, _TAIL, _SCRAP, _SENTENCE = range(4)


class Runs(Struct, frozen=True):
    """The stretches of words between breaks."""

    starts: NDArray[np.intp]
    lengths: NDArray[np.intp]
    hits: NDArray[np.intp]
    keys: NDArray[np.uint64]  # a hash of the words as written, and the run's kind


def find_runs(tokens: Tokens) -> Runs:
    # Words and breaks take turns, and the last token is a break.
    bounds = stretches(tokens.grades > 0)[int(tokens.grades[0] == 0) : -1]
    starts, ends = bounds[::2].copy(), bounds[1::2].copy()
    hits, lengths, in_title = tokens.hits[starts], ends - starts, tokens.in_title[starts]

    # A title's tail begins at the first divider after its first token.
    dividers = (tokens.rows == DIVIDER_ROW).nonzero()[0]
    dividers = dividers[dividers > tokens.starts[tokens.hits[dividers]]]
    tails = tokens.starts[1:].copy()
    np.minimum.at(tails, tokens.hits[dividers], dividers)
    kinds = np.where(in_title, _TITLE + (starts > tails[hits]), _SCRAP + (lengths >= _WORDS_IN_A_SENTENCE))

    # Weighing each word by the one before makes the sum depend on their order.
    words = tokens.keys + tokens.spellings
    words[1:] *= words[:-1] >> np.uint64(7) | np.uint64(1)
    totals = bounds_of(words.view(np.int64))
    keys = ((totals[ends] - totals[starts]) << _KIND_BITS | kinds) << _HIT_BITS
    return Runs(starts, lengths, hits, keys.view(np.uint64))


def find_boilerplate(runs: Runs, hit_count: int) -> NDArray[np.uint64]:
    """The keys of runs that say nothing about their hits."""
    uses = runs.keys | runs.hits.view(np.uint64)
    uses.sort()
    keys = uses[stretches(uses)[:-1]] >> np.uint64(_HIT_BITS)
    bounds = stretches(keys)
    keys = keys[bounds[:-1]]
    # A short run or a title that most hits share may be their largest topic. A sentence is not.
    hits_needed = np.full(1 << _KIND_BITS, max(0.9 * hit_count, _HITS_FOR_A_FOOTER))
    hits_needed[_SENTENCE] = max(0.6 * hit_count, _HITS_FOR_A_FOOTER)
    hits_needed[_TAIL] = _HITS_FOR_A_SITE_NAME
    is_boilerplate = bounds[1:] - bounds[:-1] >= hits_needed[keys.view(np.intp) % len(hits_needed)]
    return np.asarray(keys[is_boilerplate] << np.uint64(_HIT_BITS))


def without_boilerplate(
    tokens: Tokens, runs: Runs, boilerplate: KeyIndex
) -> tuple[Tokens, NDArray[np.uint64]]:
    """Also gives each hit's fingerprint, which is equal for hits with the same remaining words."""
    found, keys = boilerplate.find(runs.keys)[0], runs.keys.copy()
    keys[found] = 0
    fingerprints = np.zeros(tokens.hit_count, np.uint64)
    # Squaring keeps two runs from trading words unnoticed.
    np.add.at(fingerprints, runs.hits, keys + np.square(keys >> np.uint64(_HIT_BITS)))
    if len(found):
        tokens = tokens.without(spans(runs.starts[found], runs.lengths[found]))
    return tokens, fingerprints
