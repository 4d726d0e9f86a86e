"""Tell real groups from those that chance makes: any hits can be grouped somehow.

A group is real if its words are bound to it. Summed over the p words of the n hits around it, the
chi-squared statistic has a mean of p for a random group, and the best group that could be picked from
independent words stays under (√n + √p)², the edge of the Marchenko-Pastur law. Evidence runs from
0 at the first to 1 at the second, and is then scaled by how well the group's best word marks it.
"""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.methods.grouping import Grouping
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.terms.counts import MIN_HITS, TermCounts

# A faint topic is believed only among hits that clearly have topics. As the sample's mean evidence
# rises through this range, the evidence that each topic needs falls through the next.
UNRELATED_TO_CLEAR = (0.16, 0.22)
EVIDENCE_NEEDED = (0.3, 0.02)
WITHOUT_VECTORS = 0.06  # groups found from words alone fit those words this much better by chance
# A few hits are too few for statistics. There, a word that marks just the group's hits will do.
FEW_HITS = 30
PLAIN_FIT = 0.79
SIBLING_SHARE = 0.3  # of the evidence for the best subtopic, which each of its siblings needs
_MOST_OF_PARENT = 0.9  # a subtopic with more of its parent's hits would narrow nothing down


class Contingency(Struct, frozen=True):
    """How many hits have each word, in each group and in the whole sample."""

    parents: NDArray[np.intp]  # (groups,)
    members: NDArray[np.float32]  # (hits, groups + 1); the last column, where the parent -1 points, is all
    sizes: NDArray[np.float32]  # (groups + 1,)
    counts: NDArray[np.float32]  # (groups + 1, words)

    @staticmethod
    def of(grouping: Grouping, words: TermCounts) -> "Contingency":
        strengths = grouping.sample.strengths
        members = np.ones((len(strengths), len(grouping.parents) + 1), np.float32)
        members[:, :-1] = strengths > 0
        counts = words.by_hit(np.ones(len(words.hits), np.float32), len(members)) @ members
        return Contingency(np.array(grouping.parents, np.intp), members, members.sum(axis=0), counts.T.copy())


def worth_naming(
    grouping: Grouping, table: Contingency, weights: NDArray[np.float64], options: ClusterOptions
) -> NDArray[np.intp]:
    """The groups that should be topics. `weights` tells how many documents each sampled hit stands for."""
    is_top, members = table.parents < 0, table.members[:, :-1]
    is_worth = is_top | (table.sizes[:-1] <= _MOST_OF_PARENT * table.sizes[table.parents])
    is_worth &= np.array(grouping.depths) < options.depth
    # The published methods show every group.
    if options.method == "rotated":
        # Many copies of a line, as in a log, are a topic whatever the statistics say of so few texts.
        is_copies = (weights < 2) @ members == 0
        is_worth &= is_copies | significant(table, has_vectors=grouping.centres is not None)
    return is_worth.nonzero()[0]


def significant(table: Contingency, *, has_vectors: bool) -> NDArray[np.bool_]:
    """Which groups to believe."""
    parents = table.parents
    is_top, sizes, around = parents < 0, table.sizes[:-1], table.sizes[parents]
    inside, surrounding = table.counts[:-1], table.counts[parents]
    squares, words = _chi_squared(inside, surrounding, sizes[:, None], np.maximum(around, 1)[:, None])
    # Any one word splits a topic in two, so a subtopic must rest on more than its best word.
    excess = squares.sum(axis=1) - words - ~is_top * (squares.max(axis=1, initial=0) - 1)
    matches = inside * (inside >= MIN_HITS) / (surrounding + (sizes[:, None] + 1e-6))
    fits = 2 * matches.max(axis=1, initial=0)  # the F-measure of each group's best word
    evidence = fits * excess / np.maximum(around + 2 * np.sqrt(around * words), 1)

    overall = float(evidence[is_top] @ (sizes[is_top] / around[is_top])) - (not has_vectors) * WITHOUT_VECTORS
    is_topic = evidence >= np.interp(overall, UNRELATED_TO_CLEAR, EVIDENCE_NEEDED)
    is_topic |= (fits >= PLAIN_FIT) & (around <= FEW_HITS)

    # A topic is split only if one part clearly stands out. Few words stray further by chance than many.
    best_sibling = ((parents[:, None] == parents) * (evidence * (sizes > 3))).max(axis=1, initial=0)
    is_split = best_sibling >= np.minimum(0.12 + 1.4 / np.sqrt(words + 1), 0.6)
    return np.asarray(np.where(is_top, is_topic, is_split & (evidence >= SIBLING_SHARE * best_sibling)))


def _chi_squared(
    inside: NDArray[np.float32],
    surrounding: NDArray[np.float32],
    sizes: NDArray[np.float32],
    hits: NDArray[np.float32],
) -> tuple[NDArray[np.floating], NDArray[np.intp]]:
    """(groups, words) statistics, and how many words vary in each group's surroundings."""
    share = sizes / hits
    variances = surrounding * (hits - surrounding) * (share * (1 - share) / hits)
    varies = (surrounding >= MIN_HITS) & (variances > 0)
    return (inside - share * surrounding) ** 2 * varies / np.maximum(variances, 1e-9), varies.sum(axis=1)
