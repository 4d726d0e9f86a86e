"""Each group's best phrases for the first place in its label, and for the second."""

from bisect import bisect_left
from collections.abc import Callable
from operator import neg
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.naming.counts import Counts
from sidecar.clustering.terms.candidates import Candidates

LENGTH = 8
SECOND_SHARES = (0.38, 0.7)  # of the best phrase's score, up to a good fit and at a perfect one
_GOOD_FIT = 0.85
_NEARNESS_FLOOR = 0.3

# From some groups and (groups, n) phrases, each phrase's cosine with its group's centre.
Nearness = Callable[[NDArray[np.intp], NDArray[np.intp]], NDArray[np.float32]]


class Shortlist(NamedTuple):
    firsts: list[int]  # phrases, best first
    seconds: list[int]


def best_matching(
    counts: Counts, believed: NDArray[np.bool_], candidates: Candidates, nearness: Nearness | None
) -> list[Shortlist]:
    """Phrases whose hits match the group's, which read well, and whose meaning is near its centre."""
    shortlists, groups = [Shortlist([], [])] * len(believed), believed.nonzero()[0]
    if not (len(groups) and len(candidates.merits)):
        return shortlists
    phrases, scores = _highest(counts.fits[groups] * candidates.merits, np.arange(len(candidates.merits)))
    # The better one phrase marks the group by itself, the more a second must offer.
    best_fits = np.maximum.reduce(counts.fits[groups[:, None], phrases], axis=1).tolist()
    if nearness:
        scores *= np.maximum(nearness(groups, phrases) + _NEARNESS_FLOOR, 0.05)
        phrases, scores = _highest(scores, phrases)
    low, high = SECOND_SHARES
    for group, ranked, merits, fit in zip(
        groups.tolist(), phrases.tolist(), scores.tolist(), best_fits, strict=True
    ):
        least = merits[0] * (low + (high - low) * max(fit - _GOOD_FIT, 0) / (1 - _GOOD_FIT))
        shortlists[group] = Shortlist(
            ranked[: len(ranked) - merits.count(0)], ranked[: bisect_left(merits, -least, key=neg)]
        )
    return shortlists


def induced(weights: list[NDArray[np.float32]], counts: Counts, candidates: Candidates) -> list[Shortlist]:
    """The terms that weigh most in a group's vector. Merged groups bring one each (SHOC, Figure 14)."""
    shortlists = []
    for group_weights, fits in zip(weights, counts.fits, strict=True):
        # Merit rules out what is no label, and otherwise only settles ties.
        allowed = (fits * candidates.merits > 0) * (1 + 1e-3 * candidates.merits)
        phrases, scores = _highest(
            np.maximum(group_weights[:2, : len(fits)] * allowed, 0), np.arange(len(fits))
        )
        firsts, *others = (row[positive].tolist() for row, positive in zip(phrases, scores > 0, strict=True))
        shortlists.append(Shortlist(firsts, others[0][:1] if others else []))
    return shortlists


def _highest(
    scores: NDArray[np.floating], phrases: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The phrases with each row's highest scores, and those scores, of which none is negative."""
    # The bits of such a float sort as it does. The phrase beside them settles ties, for longer phrases.
    codes = scores.astype(np.float32, copy=False).view(np.int32).astype(np.int64) << 32 | phrases
    codes.sort()
    best = codes[:, : -LENGTH - 1 : -1].copy()
    return best & 0xFFFFFFFF, (best >> 32).astype(np.int32).view(np.float32)
