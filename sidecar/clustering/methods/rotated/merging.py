"""Merge groups whose hits are nearly as alike across them as within them, and remember how."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_USUAL_COHESION = 0.12
_MOST_COHESION = 3.0
_GROUPS_TO_JUDGE_BACKGROUND = 6
_NO_PAIR = -np.inf  # the mean similarity of a group with itself, or with one that is gone


class Merged(NamedTuple):
    groups: list[int]  # of those that merging began with
    likeness: float = 1.0  # of its two halves
    halves: tuple["Merged", ...] = ()

    def parts(self, child_threshold: float) -> list["Merged"]:
        """Undo the merges that were not much closer than the last one, on a scale from that one to 1."""
        return self._cut(self.likeness + child_threshold * (1 - self.likeness))

    def _cut(self, likeness: float) -> list["Merged"]:
        if self.likeness >= likeness or not self.halves:
            return [self]
        return [part for half in self.halves for part in half._cut(likeness)]


def merge_groups(sums: NDArray[np.float32], sizes: list[int], threshold: float) -> list[Merged]:
    """`sums` holds the total similarity between each two groups' hits.

    The likeness of two groups is their mean similarity above the background, over the geometric
    mean of their inner similarities. The most alike pair merges first.
    """
    merged = {group: Merged([group]) for group in range(len(sizes))}
    weights, hits, background = np.array(sizes, np.float64), sum(sizes), 0.0
    means = sums / (weights[:, None] * weights)
    inner = sums.diagonal() / (weights * (weights - 1))
    means.ravel()[:: len(sizes) + 1] = _NO_PAIR
    while len(merged) > 1:
        if len(merged) >= min(_GROUPS_TO_JUDGE_BACKGROUND, len(sizes)):
            background = _background(means, len(merged))
        # Where all hits are much alike, as in one narrow field, a little more likeness says less.
        scale = (inner + (background + 1e-9)) ** -0.5
        likenesses = (means - background) * (scale * scale[:, None])
        kept, gone = sorted(divmod(int(likenesses.argmax()), len(sizes)))
        likeness = likenesses.item(kept, gone)
        # Short texts are very alike or not at all, so one shared word must count for less.
        cohesion = (float(inner.dot(weights)) / hits - background) / _USUAL_COHESION
        if likeness <= threshold * min(max(cohesion, 1), _MOST_COHESION) ** 0.5:
            break
        halves = merged[kept], merged.pop(gone)
        merged[kept] = Merged(halves[0].groups + halves[1].groups, likeness, halves)

        one, other = weights.item(kept), weights.item(gone)
        both, across = one + other, 2 * one * other * means.item(kept, gone)
        within = one * (one - 1) * inner.item(kept) + other * (other - 1) * inner.item(gone)
        inner[kept], weights[kept], weights[gone] = (within + across) / (both * (both - 1)), both, 0
        means[kept] = means[:, kept] = means[kept] * (one / both) + means[gone] * (other / both)
        means[gone] = means[:, gone] = _NO_PAIR
    return list(merged.values())


def _background(means: NDArray[np.float64], groups: int) -> float:
    """How alike unrelated groups are: the median, unless one subject supplies most of the groups."""
    if groups < 3:
        return 0.0
    ordered, pairs = means.flatten(), groups * (groups - 1)
    ordered.sort()
    return min(ordered.item(pairs // 2 - 1 - pairs), 4 * ordered.item(pairs // 10 - pairs) + 0.01)
