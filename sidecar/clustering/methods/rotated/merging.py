"""Merge groups whose hits are nearly as alike across them as within them."""

import numpy as np
from numpy.typing import NDArray

from sidecar.clustering.methods.rotated.graph import Assignment, Graph, large_groups, members

USUAL_HITS, HITS_POWER = 90, 0.22
USUAL_COHESION = 0.12  # the mean similarity inside groups up to which the threshold holds as it is
COHESION_POWER = 0.37  # short texts are very alike or not at all, so one shared word must count for less


def for_sample_size(threshold: float, hit_count: int) -> float:
    """More hits bear finer topics. Otherwise one topic swallows half of a collection."""
    return float(threshold * max(hit_count / USUAL_HITS, 1) ** HITS_POWER)


def merge_groups(
    graph: Graph, assignment: Assignment, count: int, threshold: float
) -> tuple[Assignment, int]:
    """Each hit's group after merging, and the number of groups. A group has two hits or more.

    The likeness of two groups is their mean similarity above the background, over the geometric
    mean of their inner similarities. The most alike pair merges first.
    """
    if count < 3:  # two groups have no background to be judged against
        return assignment, count
    marks = members(assignment, count)
    between, sizes = marks @ graph.similarities @ marks.T, marks.sum(axis=1, dtype=np.float64)
    across, inner = between / np.outer(sizes, sizes), between.diagonal() / (sizes * (sizes - 1))
    cohesion = float(inner @ sizes / sizes.sum())
    threshold *= max(cohesion / USUAL_COHESION, 1) ** COHESION_POWER
    background = _background(across)
    across -= background
    inner += background + 1e-9
    np.fill_diagonal(across, -np.inf)

    merged_into = np.append(np.arange(count), -1)  # the last entry is for hits in no group
    while True:
        scales = inner**-0.5
        likenesses = across * scales * scales[:, None]
        kept, gone = divmod(int(likenesses.argmax()), count)
        if likenesses.item(kept, gone) <= threshold:
            return large_groups(merged_into[assignment], count)
        merged_into[merged_into == gone] = kept
        one, other = sizes.item(kept), sizes.item(gone)
        both, new_pairs = one + other, 2 * one * other * (across.item(kept, gone) + 2 * background)
        old_pairs = one * (one - 1) * inner.item(kept) + other * (other - 1) * inner.item(gone)
        sizes[kept], inner[kept] = both, (old_pairs + new_pairs) / (both * (both - 1))
        across[kept] = across[:, kept] = across[kept] * (one / both) + across[gone] * (other / both)
        across[gone] = across[:, gone] = -np.inf


def _background(across: NDArray[np.float64]) -> float:
    """How alike unrelated groups are: the median, unless one subject supplies most of the groups."""
    pairs = np.sort(across[np.tri(len(across), k=-1, dtype=bool)])
    return float(min(pairs[(len(pairs) - 1) // 2], 4 * pairs[len(pairs) // 10] + 0.01))
