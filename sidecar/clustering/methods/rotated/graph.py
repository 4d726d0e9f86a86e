"""The sampled hits as a graph of similarities, and the groups that pull them."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_array

Assignment = NDArray[np.intp]  # each hit's group, or -1
# A pull is a mean over a group's members and this many strangers. A sum would let large groups swallow the
# rest, and a plain mean would let two or three hits draw in whatever shares a word with them.
PRIOR_HITS = 65
LARGE_SAMPLE = 700  # hits
# In a large sample the small groups are real, and with the full prior the largest topic would swallow them.
PRIOR_FADING_POWER = 1.5
DAMPING_FLOOR = 0.5  # in mean degrees; it keeps a hit that is like hardly any other from weighing most


class Graph(Struct, frozen=True):
    similarities: NDArray[np.float32]  # (hits, hits), with zeros on the diagonal
    hits: NDArray[np.intp]  # their places in the sample
    mean_degree: float
    damping: NDArray[np.float32]  # without it, hits that resemble everything would lead every group
    prior_hits: float

    @staticmethod
    def of(similarities: NDArray[np.float32]) -> "Graph":
        degrees = similarities @ np.ones(len(similarities), np.float32)
        mean_degree = float(degrees.sum()) / len(degrees) + 1e-9
        damping = (degrees + DAMPING_FLOOR * mean_degree) ** -0.5
        prior_hits = PRIOR_HITS * min(LARGE_SAMPLE / len(degrees), 1) ** PRIOR_FADING_POWER
        return Graph(similarities, np.arange(len(degrees)), mean_degree, damping, prior_hits)

    def among(self, hits: NDArray[np.intp]) -> "Graph":
        similarities = self.similarities.take(hits, axis=0).take(hits, axis=1)
        return Graph(similarities, self.hits[hits], self.mean_degree, self.damping[hits], self.prior_hits)

    def regroup(self, assignment: Assignment, count: int) -> tuple[Assignment, int]:
        """Move each hit to the one of `count` groups that pulls it most, if any does."""
        if not count:
            return assignment, count
        marks = members(assignment, count)
        weights = marks * self.damping
        sums = sparse(weights) @ self.similarities
        by_chance = chance_shares(sums @ weights.T) * sums.sum(axis=0)
        pulls = pull(sums, by_chance, marks.sum(axis=1, keepdims=True), self.prior_hits)
        return large_groups(np.where(pulls.max(axis=0) > 0, pulls.argmax(axis=0), -1), count)


def pull(
    sums: NDArray[np.float32], by_chance: NDArray[np.float32], sizes: NDArray[np.float32], prior_hits: float
) -> NDArray[np.float32]:
    """(groups, hits): a hit's damped similarities to a group's members, less those it has by chance."""
    return (sums - by_chance) / (sizes + prior_hits)


def chance_shares(between: NDArray[np.float32]) -> NDArray[np.float32]:
    """(groups, 1): how much of a hit's similarity to all these groups each one gets by chance.

    Chance is the similarity that the groups have `between` them, shared out by their total weight.
    """
    totals = between.sum(axis=1) + 1e-12
    total = float(totals.sum())
    chance = (total - float(between.trace())) / max(total - float(totals @ totals) / total, 1e-5 * total)
    shares: NDArray[np.float32] = totals[:, None] * (min(chance, 1) / total)
    return shares


def members(assignment: Assignment, count: int) -> NDArray[np.float32]:
    """(groups, hits), with 1 for a member."""
    return np.equal(np.arange(count)[:, None], assignment).astype(np.float32)


def sparse(weights: NDArray[np.float32]) -> csr_array:
    """A hit is in few of the groups, so a dense product would mostly multiply zeros."""
    cells = np.flatnonzero(weights != 0)
    starts = cells.searchsorted(np.arange(0, weights.size + 1, weights.shape[1]))
    return csr_array((weights.take(cells), cells % weights.shape[1], starts), weights.shape)


def large_groups(assignment: Assignment, count: int) -> tuple[Assignment, int]:
    """The assignment without the groups of a single hit, and how many groups remain."""
    kept = (np.bincount(assignment + 1, minlength=count + 1)[1:] >= 2).nonzero()[0]
    renumbered = np.full(count + 1, -1)  # its last entry is for hits in no group
    renumbered[kept] = np.arange(len(kept))
    return renumbered[assignment], len(kept)
