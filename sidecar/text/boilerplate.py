"""Find and remove text that comes from a template: footers, and site names at the end of titles."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sidecar.text.lexicon import DIVIDER_ROW
from sidecar.text.spans import is_among, spans
from sidecar.text.tokens import Tokens

_HITS_FOR_A_SITE_NAME = 2
_HITS_FOR_A_FOOTER = 5
_WORDS_IN_A_SENTENCE = 3


@dataclass(frozen=True)
class Runs:
    """The stretches of words between breaks."""

    starts: NDArray[np.intp]
    lengths: NDArray[np.intp]
    keys: NDArray[np.uint64]  # a hash of the words; it also tells a title's tail from other text
    in_tail: NDArray[np.bool_]  # whether the run follows a divider in a title


def find_runs(tokens: Tokens) -> Runs:
    breaks = np.flatnonzero(tokens.keys == 0)
    starts = np.concatenate(([0], breaks[:-1] + 1))
    # A run is in the tail if the last divider before it lies in the same title, after some word.
    dividers = np.maximum.accumulate(np.where(tokens.rows[starts - 1] == DIVIDER_ROW, starts, 0))
    filled = np.flatnonzero(breaks > starts)
    starts, lengths = starts[filled], (breaks - starts)[filled]
    in_tail = tokens.in_title[starts] & (dividers[filled] > tokens.starts[tokens.hits[starts]] + 1)
    return Runs(starts, lengths, np.add.reduceat(tokens.keys, starts) + in_tail, in_tail)


def find_boilerplate(tokens: Tokens, runs: Runs) -> NDArray[np.uint64]:
    """The sorted keys of runs that say nothing about their hits."""
    hits = tokens.hits[runs.starts]
    order = runs.keys.argsort(kind="stable")
    keys, hits = runs.keys[order], hits[order]
    is_new = np.concatenate(([True], keys[1:] != keys[:-1]))[: len(keys)]
    firsts = np.flatnonzero(is_new)
    is_new[1:] |= hits[1:] != hits[:-1]
    counts = np.add.reduceat(is_new, firsts, dtype=np.intp)
    example = order[firsts]

    is_site_name = runs.in_tail[example] & (counts >= _HITS_FOR_A_SITE_NAME)
    # A short run or a title that most hits share may be their largest topic. A sentence is not.
    is_sentence = (runs.lengths[example] >= _WORDS_IN_A_SENTENCE) & ~tokens.in_title[runs.starts[example]]
    is_footer = counts >= np.maximum(np.where(is_sentence, 0.6, 0.9) * tokens.hit_count, _HITS_FOR_A_FOOTER)
    return np.asarray(keys[firsts[is_site_name | is_footer]])


def without_boilerplate(tokens: Tokens, runs: Runs, boilerplate: NDArray[np.uint64]) -> Tokens:
    if not len(boilerplate):
        return tokens
    found = is_among(runs.keys, boilerplate)
    return tokens.without(spans(runs.starts[found], runs.lengths[found]))
