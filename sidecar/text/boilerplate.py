"""Find and remove text that comes from a template: footers, disclaimers, and site names in titles."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.text.keys import KeyIndex
from sidecar.text.lexicon import DIVIDER_NUMBER
from sidecar.text.spans import bounds_of, count_hits, short_keys, spans, stretches
from sidecar.text.tokens import Tokens

_HITS_FOR_A_SITE_NAME = 2
_HITS_FOR_A_FOOTER = 5
_THREADS_FOR_A_SIGNATURE = 3
_SHARE_FOR_A_SIGNATURE = 0.015  # of the hits; fewer may simply quote one post
_WORDS_IN_A_SENTENCE = 3
_WORDS_IN_A_DISCLAIMER = 12
_KINDS = 4
_TITLE, _TAIL, _SCRAP, _SENTENCE = range(_KINDS)
_NO_RUNS = KeyIndex(np.zeros(0, np.int64))


class Runs(Struct, frozen=True):
    """The stretches of words between breaks."""

    starts: NDArray[np.intp]
    lengths: NDArray[np.intp]
    hits: NDArray[np.intp]
    in_title: NDArray[np.bool_]
    keys: NDArray[np.int64]  # a hash of the words as written; its remainder by _KINDS is the run's kind


class Boilerplate(Struct, frozen=True):
    """The keys of the runs that a sample repeats."""

    everywhere: KeyIndex = _NO_RUNS  # in so many hits that they tell none apart
    recurring: KeyIndex = _NO_RUNS  # in the snippets of a few threads

    def extended(self, runs: Runs, hit_count: int) -> "Boilerplate":
        keys, counts = count_hits(runs.keys, runs.hits)
        # A short run or a title that most hits share may be their largest topic. A sentence is not.
        needed = np.full(_KINDS, max(0.9 * hit_count, _HITS_FOR_A_FOOTER))
        needed[_SENTENCE] = max(0.6 * hit_count, _HITS_FOR_A_FOOTER)
        needed[_TAIL] = _HITS_FOR_A_SITE_NAME
        everywhere = keys[counts >= needed[keys % _KINDS]]

        recurring, least = keys[:0], max(_THREADS_FOR_A_SIGNATURE, _SHARE_FOR_A_SIGNATURE * hit_count)
        if (keys[counts >= least] % _KINDS == _SENTENCE).any():
            # Replies quote each other, so hits with one title count as one.
            body = (~runs.in_title).nonzero()[0]
            keys, counts = count_hits(runs.keys[body], _threads(runs, hit_count)[runs.hits[body]])
            recurring = keys[counts >= least]
        return Boilerplate(
            KeyIndex(np.concatenate((self.everywhere.keys, everywhere))),
            KeyIndex(np.concatenate((self.recurring.keys, recurring))),
        )

    def removed_from(self, tokens: Tokens, runs: Runs) -> tuple[Tokens, NDArray[np.uint64]]:
        """Also gives each hit's fingerprint, which is equal for hits with the same remaining words."""
        found = np.concatenate((self.everywhere.find(runs.keys)[0], self._signatures(tokens, runs)))
        keys = runs.keys.astype(np.uint64)
        keys[found] = 0
        fingerprints = np.zeros(tokens.hit_count, np.uint64)
        # Squaring keeps two runs from trading words unnoticed.
        np.add.at(fingerprints, runs.hits, keys + np.square(keys))
        if len(found):
            tokens = tokens.without(spans(runs.starts[found], runs.lengths[found]))
        return tokens, fingerprints

    def _signatures(self, tokens: Tokens, runs: Runs) -> NDArray[np.intp]:
        """The runs of recurring passages that are long, or that sign a hit off: "Sent from my iPhone"."""
        found = self.recurring.find(runs.keys)[0]
        if not len(found):
            return found
        hits = runs.hits[found]
        bounds = stretches(found - np.arange(len(found)) + hits)
        firsts, lasts, hits = found[bounds[:-1]], found[bounds[1:] - 1], hits[bounds[:-1]]
        words = np.add.reduceat(runs.lengths[found], bounds[:-1])
        other_words = np.bincount(runs.hits, runs.lengths * ~runs.in_title)[hits] - words
        opens = (firsts == 0) | runs.in_title[firsts - 1] | (runs.hits[firsts - 1] != hits)
        ends = runs.starts[lasts] + runs.lengths[lasts]
        signs_off = (ends + 1 == tokens.starts[hits + 1]) & tokens.capitals[ends - 1] & (words > 1) & ~opens
        # A passage that opens a hit and makes most of it is the hit's subject, as in a notification.
        is_long = (words >= _WORDS_IN_A_DISCLAIMER) & (~opens | (other_words > words))
        return found.compress((signs_off | is_long).repeat(np.diff(bounds)))


def find_runs(tokens: Tokens) -> Runs:
    # Words and breaks take turns, and the last token is a break.
    bounds = stretches(tokens.grades > 0)[int(tokens.grades[0] == 0) : -1]
    starts, ends = bounds[::2].copy(), bounds[1::2].copy()
    hits, lengths, in_title = tokens.hits[starts], ends - starts, tokens.in_title[starts]

    # A title's tail begins at the first divider after its first token.
    dividers = (tokens.words == DIVIDER_NUMBER).nonzero()[0]
    dividers = dividers[dividers > tokens.starts[tokens.hits[dividers]]]
    tails = tokens.starts[1:].copy()
    np.minimum.at(tails, tokens.hits[dividers], dividers)
    kinds = np.where(in_title, _TITLE + (starts > tails[hits]), _SCRAP + (lengths >= _WORDS_IN_A_SENTENCE))

    # Weighing each word by the one before makes the sum depend on their order.
    words = tokens.keys + tokens.spellings
    words[1:] *= words[:-1] >> np.uint64(7) | np.uint64(1)
    totals = bounds_of(words.view(np.int64))
    keys = short_keys((totals[ends] - totals[starts]).view(np.uint64))
    return Runs(starts, lengths, hits, in_title, keys // _KINDS * _KINDS + kinds)


def _threads(runs: Runs, hit_count: int) -> NDArray[np.intp]:
    """A number for each hit, which hits with the same title share."""
    titles = np.zeros(hit_count, np.int64)
    np.add.at(titles, runs.hits[runs.in_title], runs.keys[runs.in_title])
    titles = np.where(titles > 0, titles, -np.arange(hit_count))
    return np.sort(titles).searchsorted(titles)
