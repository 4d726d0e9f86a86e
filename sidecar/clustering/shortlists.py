"""Each group's best phrases for the first place in its label, and for the second."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.candidates import Candidates
from sidecar.clustering.counts import Counts
from sidecar.clustering.meaning import GroupMeanings

LENGTH = 8
SECOND_SHARES = (0.38, 0.7)  # of the best phrase's score
_NEARNESS_FLOOR = 0.3


class Shortlist(NamedTuple):
    firsts: list[int]  # phrases, best first
    seconds: list[int]


def best_matching(
    counts: Counts,
    believed: NDArray[np.bool_],
    candidates: Candidates,
    meanings: GroupMeanings | None,
) -> list[Shortlist]:
    """Phrases whose hits match the group's, which read well, and whose meaning is near its centre."""
    phrases, scores = _highest(counts.fits * candidates.merits * believed[:, None])
    if meanings and phrases.size:
        cosines = meanings.nearness(candidates.senses.T[phrases])
        scores *= np.maximum(cosines + _NEARNESS_FLOOR, 0.05)
    # The better one phrase marks the group by itself, the more a second must offer.
    best_fits = counts.fits[np.arange(len(phrases))[:, None], phrases].max(axis=1, initial=0)
    shares = np.interp(best_fits, (0.85, 1), SECOND_SHARES).tolist()
    shortlists = []
    for row_scores, row_phrases, share in zip(scores.tolist(), phrases.tolist(), shares, strict=True):
        ranked = sorted(zip(row_scores, row_phrases, strict=True), reverse=True)
        firsts = [phrase for score, phrase in ranked if score > 0]
        seconds = [phrase for score, phrase in ranked if score > share * ranked[0][0]]
        shortlists.append(Shortlist(firsts, seconds))
    return shortlists


def induced(weights: list[NDArray[np.float32]], counts: Counts, candidates: Candidates) -> list[Shortlist]:
    """The terms that weigh most in a group's vector. Merged groups bring one each (SHOC, Figure 14)."""
    shortlists = []
    for group_weights, fits in zip(weights, counts.fits, strict=True):
        # Merit rules out what is no label, and otherwise only settles ties.
        allowed = (fits * candidates.merits > 0) * (1 + 1e-3 * candidates.merits)
        phrases, scores = _highest(group_weights[:2, : len(fits)] * allowed)
        firsts, *others = (row[positive].tolist() for row, positive in zip(phrases, scores > 0, strict=True))
        shortlists.append(Shortlist(firsts, others[0][:1] if others else []))
    return shortlists


def _highest(scores: NDArray[np.floating]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The columns of each row's highest scores, and those scores."""
    # The bits of a positive float sort as it does. The column beside them settles ties, for longer phrases.
    bits = np.maximum(scores, 0, dtype=np.float32).view(np.int32).astype(np.int64)
    best = np.sort(bits << 32 | np.arange(scores.shape[1]), axis=1)[:, : -LENGTH - 1 : -1]
    return best & 0xFFFFFFFF, (best >> 32).astype(np.int32).view(np.float32)
