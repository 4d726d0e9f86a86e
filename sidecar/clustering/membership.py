"""Which of several sibling groups a hit joins. Sampled and folded hits go by the same rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

PLAINLY_ALIKE = 0.2  # a mean similarity that makes a member whatever the others have
SECOND_TOPIC = 0.45  # of a typical member's mean similarity
SECOND_PULL = 0.4  # of the pull of the hit's first topic


def pull_weights(
    matrix: NDArray[np.float32], members: NDArray[np.float32], damping: NDArray[np.float32]
) -> NDArray[np.float32]:
    """(sample, groups). A hit's similarities times this say how much more each group pulls than chance would.

    Chance is the similarity that the groups have to one another, shared out by their total weight.
    """
    weights = members * damping[:, None]
    between = weights.T @ (matrix @ weights)
    totals = between.sum(axis=1)
    total = max(float(totals.sum()), 1e-12)
    shares = totals / total
    chance = (total - between.trace()) / max(total * (1 - shares @ shares), 1e-9)
    pulls: NDArray[np.float32] = weights - weights.sum(axis=1)[:, None] * (chance * shares)
    return pulls


def regroup(
    matrix: NDArray[np.float32], members: NDArray[np.float32], damping: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Move each hit to the group that pulls it most, if any does."""
    pulls = matrix @ pull_weights(matrix, members, damping)
    return strongest(pulls)


def strongest(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """(hits, groups) with a 1 at each hit's best positive score, less the groups left with under two hits."""
    if not scores.size:
        return scores
    members = (scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])) & (scores > 0)
    return members[:, members.sum(axis=0) > 1].astype(np.float32)


@dataclass(frozen=True)
class Siblings:
    weights: NDArray[np.float64]  # (sample, 2 * groups + 1): for pulls, for summed similarities, and ones
    sizes: NDArray[np.float32]
    mean_degree: float
    least_support: float
    outside: NDArray[np.float32]  # each group's mean similarity to the hits outside it
    inside: NDArray[np.float32]  # and among its own

    def strengths(self, similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        """(hits, groups) for hits outside the sample."""
        return self._strengths(*_measure(similarities, self.weights, self.sizes, self.mean_degree))

    def _strengths(
        self, pulls: NDArray[np.float32], supports: NDArray[np.float32], means: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        is_first = pulls.argmax(axis=1)[:, None] == np.arange(len(self.sizes))
        closeness = np.maximum((means - self.outside) / (self.inside - self.outside), 0.01)
        is_second = (closeness >= SECOND_TOPIC) & (supports >= SECOND_PULL * supports.max(axis=1)[:, None])
        is_firm = (supports > self.least_support) | ((means >= PLAINLY_ALIKE) & (pulls > 0))
        # A typical member gets two thirds.
        strengths: NDArray[np.float32] = closeness / (closeness + 0.5) * ((is_first | is_second) & is_firm)
        return strengths


def fit_siblings(
    matrix: NDArray[np.float32],
    members: NDArray[np.float32],
    damping: NDArray[np.float32],
    mean_degree: float,
    strength: float,
) -> tuple[Siblings, NDArray[np.float32]]:
    """The rule, and the sample's strengths by it. A hit needs `strength` times the median member's support."""
    ones = np.ones((len(matrix), 1), np.float32)
    weights = np.concatenate(
        (pull_weights(matrix, members, damping), members, ones), axis=1, dtype=np.float64
    )
    sizes = members.sum(axis=0)
    # The matrix has no diagonal, so a sampled hit is compared with the other members only.
    pulls, supports, means = _measure(matrix, weights, sizes - members, mean_degree)
    own = np.sort(supports[members > 0])
    inside = (means * members).sum(axis=0) / sizes
    others = members.sum(axis=1)[:, None] - members
    outside = (means * others).sum(axis=0) / np.maximum(others.sum(axis=0), 1)
    inside = np.maximum(inside, outside + 1e-6)
    siblings = Siblings(
        weights, sizes, mean_degree, max(strength * float(own[len(own) // 2]), 0), outside, inside
    )
    return siblings, siblings._strengths(pulls, supports, means)


def _measure(
    similarities: NDArray[np.float32],
    weights: NDArray[np.float64],
    sizes: NDArray[np.float32],
    mean_degree: float,
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    # Summing in double precision keeps the outcome the same however BLAS splits a batch.
    sums = (similarities @ weights).astype(np.float32)
    count = sizes.shape[-1]
    pulls = sums[:, :count]
    return pulls, pulls / ((sums[:, -1:] + mean_degree) * np.sqrt(sizes)), sums[:, count:-1] / sizes
