"""Find and remove text that comes from a template: footers, disclaimers, and site names in titles."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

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
_NO_RUNS = np.zeros(0, np.int64)


class Runs(Struct, frozen=True):
    """The stretches of words between breaks."""

    starts: NDArray[np.intp]
    lengths: NDArray[np.intp]
    hits: NDArray[np.intp]
    in_title: NDArray[np.bool_]
    keys: NDArray[np.int64]  # a hash of the words as written; its remainder by _KINDS is the run's kind


class Boilerplate(Struct, frozen=True):
    """The keys of the runs that a sample repeats, in rising order."""

    everywhere: NDArray[np.int64] = _NO_RUNS  # in so many hits that they tell none apart
    recurring: NDArray[np.int64] = _NO_RUNS  # in the snippets of a few threads

    def extended(self, runs: Runs, hit_count: int) -> "Boilerplate":
        # Copies count once, or the commonest line of a log would pass for a footer.
        originals = _numbered(_fingerprints(runs, runs.keys, hit_count))
        hit_count = int(originals.max()) + 1
        keys, counts = count_hits(runs.keys, originals[runs.hits])
        # A short run or a title that most hits share may be their largest topic. A sentence is not.
        needed = np.full(_KINDS, max(0.9 * hit_count, _HITS_FOR_A_FOOTER))
        needed[_SENTENCE] = max(0.6 * hit_count, _HITS_FOR_A_FOOTER)
        needed[_TAIL] = _HITS_FOR_A_SITE_NAME
        everywhere = keys[counts >= needed[keys % _KINDS]]

        recurring, least = keys[:0], max(_THREADS_FOR_A_SIGNATURE, _SHARE_FOR_A_SIGNATURE * hit_count)
        if (keys[counts >= least] % _KINDS == _SENTENCE).any():
            # Replies quote each other, so hits with one title count once too.
            titles, body = _fingerprints(runs, runs.keys * runs.in_title, len(originals)), ~runs.in_title
            threads = _numbered(np.where(titles > 0, titles, originals.astype(np.uint64)))
            keys, counts = count_hits(runs.keys[body], threads[runs.hits[body]])
            recurring = keys[counts >= least]
        return Boilerplate(
            np.sort(np.concatenate((self.everywhere, everywhere))),
            np.sort(np.concatenate((self.recurring, recurring))),
        )

    def removed_from(self, tokens: Tokens, runs: Runs) -> tuple[Tokens, NDArray[np.uint64]]:
        """Also gives each hit's fingerprint, which is equal for hits with the same remaining words."""
        found = np.concatenate((_among(runs, self.everywhere), self._signatures(tokens, runs)))
        keys = runs.keys.copy()
        keys[found] = 0
        if len(found):
            tokens = tokens.without(spans(runs.starts[found], runs.lengths[found]))
        return tokens, _fingerprints(runs, keys, tokens.hit_count)

    def _signatures(self, tokens: Tokens, runs: Runs) -> NDArray[np.intp]:
        """The runs of recurring passages that are long, or that sign a hit off: "Sent from my iPhone"."""
        found = _among(runs, self.recurring)
        if not len(found):
            return found
        hits, begins = runs.hits[found], runs.starts[found]
        is_first = (found == 0) | runs.in_title[found - 1] | (runs.hits[found - 1] != hits)
        is_name = (runs.lengths[found] == 2) & tokens.capitals[begins] & tokens.capitals[begins + 1]
        bounds = stretches(found - np.arange(len(found)) + hits)
        firsts, lasts, run_counts = bounds[:-1], found[bounds[1:] - 1], np.diff(bounds)
        hits, opens = hits[firsts], is_first[firsts]
        words = np.add.reduceat(runs.lengths[found], firsts)
        other_words = np.bincount(runs.hits, runs.lengths * ~runs.in_title)[hits] - words
        closes = np.append(runs.hits, -1)[lasts + 1] != hits
        ends = runs.starts[lasts] + runs.lengths[lasts]
        signs_off = (ends + 1 == tokens.starts[hits + 1]) & tokens.capitals[ends - 1] & (words > 1) & ~opens
        # A passage that opens a hit and makes most of it is the hit's subject, as in a notification.
        is_long = (words >= _WORDS_IN_A_DISCLAIMER) & (~opens | (other_words > words))
        # What closes a hit after a name, such as a firm and a motto, belongs to the signature too.
        names_so_far = bounds_of((is_name & ~is_first).astype(np.intp))
        follows_name = (names_so_far[1:] > names_so_far[firsts].repeat(run_counts)) & closes.repeat(
            run_counts
        )
        return found.compress((signs_off | is_long).repeat(run_counts) | follows_name)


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


def _among(runs: Runs, keys: NDArray[np.int64]) -> NDArray[np.intp]:
    """The runs that have one of these rising keys."""
    if not len(keys):
        return np.zeros(0, np.intp)
    return np.flatnonzero(keys.take(keys.searchsorted(runs.keys), mode="clip") == runs.keys)


def _fingerprints(runs: Runs, keys: NDArray[np.int64], hit_count: int) -> NDArray[np.uint64]:
    """A hash of each hit's runs, which have these keys."""
    fingerprints, unsigned = np.zeros(hit_count, np.uint64), keys.view(np.uint64)
    # Squaring keeps two runs from trading words unnoticed.
    np.add.at(fingerprints, runs.hits, unsigned + np.square(unsigned))
    return fingerprints


def _numbered(values: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Equal values get the same number."""
    return np.unique(values, return_inverse=True)[1]
