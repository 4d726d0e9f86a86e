"""Tell real groups from those that chance makes: any hits can be grouped somehow.

A group is real if its words are bound to it. Summed over the p words of the n hits around it, the
chi-squared statistic has a mean of p for a random group, and the best group that could be picked from
independent words stays under (√n + √p)², the edge of the Marchenko-Pastur law. Evidence runs from
0 at the first to 1 at the second.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.phrases import MIN_HITS

# A faint topic is believed only among hits that clearly have topics: its evidence times the
# square of the sample's must reach this.
CONVICTION = 0.003
# Groups found from words alone fit those words better by chance too.
CONVICTION_WITHOUT_VECTORS = 0.01
FAMILY_EVIDENCE = 0.12  # that one subtopic must have for its parent to be split at all
SUBTOPIC_SHARE = 0.3  # of that, for each of its siblings
PLAIN_FIT = 0.9


@dataclass(frozen=True)
class Counts:
    """How the phrases fall on each group, and on its surroundings: its parent, or the whole sample."""

    parents: list[int]
    sizes: NDArray[np.float32]  # (groups, 1)
    inside: NDArray[np.float32]  # (groups, phrases) hits of the group that hold a phrase
    surrounding_sizes: NDArray[np.float32]
    surrounding: NDArray[np.float32]

    @staticmethod
    def of(members: NDArray[np.float32], parents: list[int], holders: csr_array) -> "Counts":
        """`members` is (hits, groups) and `holders` (phrases, hits), both of ones and zeros."""
        # The last column is the whole sample, which is where the parent -1 points.
        members = np.concatenate((members, np.ones((len(members), 1), np.float32)), axis=1)
        sizes, counts = members.sum(axis=0)[:, None], np.ascontiguousarray((holders @ members).T)
        return Counts(parents, sizes[:-1], counts[:-1], sizes[parents], counts[parents])

    @cached_property
    def fits(self) -> NDArray[np.float32]:
        """(groups, phrases): the F-measure of a phrase's hits as a guess at the group's."""
        return 2 * self.inside * (self.inside >= MIN_HITS) / np.maximum(self.sizes + self.surrounding, 1)


def convincing(counts: Counts, word_count: int, has_vectors: bool) -> list[bool]:
    """Which groups to believe. The first `word_count` phrases are the single words."""
    inside, around, hits = (
        counts.inside[:, :word_count],
        counts.surrounding[:, :word_count],
        counts.surrounding_sizes,
    )
    share = counts.sizes / np.maximum(hits, 1)
    variances = around * (hits - around) * (share * (1 - share) / np.maximum(hits, 1))
    varies = (around >= MIN_HITS) & (variances > 0)
    squares = (inside - share * around) ** 2 * varies / np.maximum(variances, 1e-9)
    words, is_top = varies.sum(axis=1), np.array(counts.parents) < 0
    # Any one word splits a topic in two, so a subtopic must rest on more than its best word.
    excess = squares.sum(axis=1) - words - ~is_top * (squares.max(axis=1, initial=0) - 1)
    fits = counts.fits.max(axis=1, initial=0)
    evidence = fits * excess / np.maximum(hits[:, 0] + 2 * np.sqrt(hits[:, 0] * words), 1)

    overall = max(float(evidence[is_top] @ share[is_top, 0]), 0)
    best = np.zeros(len(evidence) + 1)
    np.maximum.at(best, counts.parents, evidence * (counts.sizes[:, 0] > 3))
    family = best[counts.parents]
    is_topic = (evidence * overall**2 >= (CONVICTION if has_vectors else CONVICTION_WITHOUT_VECTORS)) | (
        (fits >= PLAIN_FIT) & (hits[:, 0] <= 30)
    )
    # Few words stray further from their expectation than many.
    needed = np.minimum(FAMILY_EVIDENCE + 1.4 / np.sqrt(words + 1), 0.6)
    is_subtopic = (family >= needed) & (evidence >= SUBTOPIC_SHARE * family)
    believed: list[bool] = np.where(is_top, is_topic, is_subtopic).tolist()
    return believed
