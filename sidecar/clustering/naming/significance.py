"""Tell real groups from those that chance makes: any hits can be grouped somehow.

A group is real if its words are bound to it. Summed over the p words of the n hits around it, the
chi-squared statistic has a mean of p for a random group, and the best group that could be picked from
independent words stays under (√n + √p)², the edge of the Marchenko-Pastur law. Evidence runs from
0 at the first to 1 at the second.
"""

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.naming.counts import Counts
from sidecar.clustering.terms.phrases import MIN_HITS

# A faint topic is believed only among hits that clearly have topics. As the sample's mean evidence
# rises through this range, the evidence that each topic needs falls through the next.
UNRELATED_TO_CLEAR = (0.16, 0.22)
EVIDENCE_NEEDED = (0.3, 0.02)
WITHOUT_VECTORS = 0.06  # groups found from words alone fit those words this much better by chance
RELATED_SIMILARITY = 0.012  # on average; hits less alike than this need more evidence
# A subject that most hits share has little to stand out from. It shows in how alike they are.
DOMINANT_SHARE = 0.4
# A few hits are too few for statistics. There, a phrase that marks just the group's hits will do.
FEW_HITS = 30
PLAIN_FIT = 0.79
SIBLING_SHARE = 0.3  # of the evidence for the best subtopic, which each of its siblings needs


def convincing(
    counts: Counts, word_count: int, mean_similarity: float, *, has_vectors: bool
) -> NDArray[np.bool_]:
    """Which groups to believe. The first `word_count` phrases are the single words."""
    parents = counts.parents
    is_top, sizes, around = parents < 0, counts.sizes[:, 0], counts.surrounding_sizes[:, 0]
    squares, words = _chi_squared(counts, word_count)
    # Any one word splits a topic in two, so a subtopic must rest on more than its best word.
    excess = squares.sum(axis=1) - words - ~is_top * (squares.max(axis=1, initial=0) - 1)
    fits = counts.fits.max(axis=1, initial=0)
    evidence = fits * excess / np.maximum(around + 2 * np.sqrt(around * words), 1)

    overall = float(evidence[is_top] @ (sizes[is_top] / around[is_top])) - (not has_vectors) * WITHOUT_VECTORS
    overall *= min(mean_similarity / RELATED_SIMILARITY, 1) ** 0.5
    is_topic = evidence >= np.interp(overall, UNRELATED_TO_CLEAR, EVIDENCE_NEEDED)
    is_topic |= (sizes >= DOMINANT_SHARE * around) & (mean_similarity >= 2 * RELATED_SIMILARITY)
    is_topic |= (fits >= PLAIN_FIT) & (around <= FEW_HITS)

    # A topic is split only if one part clearly stands out. Few words stray further by chance than many.
    best_sibling = ((parents[:, None] == parents) * (evidence * (sizes > 3))).max(axis=1, initial=0)
    is_split = best_sibling >= np.minimum(0.12 + 1.4 / np.sqrt(words + 1), 0.6)
    return np.asarray(np.where(is_top, is_topic, is_split & (evidence >= SIBLING_SHARE * best_sibling)))


def _chi_squared(counts: Counts, word_count: int) -> tuple[NDArray[np.floating], NDArray[np.intp]]:
    """(groups, words) statistics, and how many words vary in each group's surroundings."""
    inside, around = counts.inside[:, :word_count], counts.surrounding[:, :word_count]
    hits = np.maximum(counts.surrounding_sizes, 1)
    share = counts.sizes / hits
    variances = around * (hits - around) * (share * (1 - share) / hits)
    varies = (around >= MIN_HITS) & (variances > 0)
    return (inside - share * around) ** 2 * varies / np.maximum(variances, 1e-9), varies.sum(axis=1)
