"""Merge groups whose hits are nearly as alike across them as within them, and remember how."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_USUAL_COHESION = 0.12
_MOST_COHESION = 3.0
_GROUPS_TO_JUDGE_BACKGROUND = 6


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


def merge_groups(sums: NDArray[np.float32], sizes: NDArray[np.float32], threshold: float) -> list[Merged]:
    """`sums` holds the total similarity between each two groups' hits.

    The likeness of two groups is their mean similarity above the background, over the geometric
    mean of their inner similarities. The most alike pair merges first.
    """
    merged = [Merged([group]) for group in range(len(sizes))]
    sums, sizes, background = sums.astype(np.float64), sizes.astype(np.float64), 0.0
    fewest = min(_GROUPS_TO_JUDGE_BACKGROUND, len(merged))
    for count in range(len(merged), 1, -1):
        inner = sums.diagonal() / (sizes * (sizes - 1))
        means = sums / (sizes[:, None] * sizes)
        means.flat[:: count + 1] = -1
        if count >= fewest:
            background = _background(means)
        # Where all hits are much alike, as in one narrow field, a little more likeness says less.
        scale = (inner + (background + 1e-9)) ** -0.5
        likeness = (means - background) * (scale * scale[:, None])
        kept, gone = sorted(divmod(int(likeness.argmax()), count))
        # Short texts are very alike or not at all, so one shared word must count for less.
        cohesion = (float(inner @ sizes) / sum(sizes.tolist()) - background) / _USUAL_COHESION
        if likeness[kept, gone] <= threshold * min(max(cohesion, 1), _MOST_COHESION) ** 0.5:
            break
        halves = merged[kept], merged[gone]
        merged[kept] = Merged(halves[0].groups + halves[1].groups, float(likeness[kept, gone]), halves)
        sums[kept] += sums[gone]
        sums[:, kept] += sums[:, gone]
        sizes[kept] += sizes[gone]
        # The last group moves into the gap, so the arrays shrink without being copied.
        merged[gone], sizes[gone], sums[gone] = merged[-1], sizes[-1], sums[-1]
        sums[:, gone] = sums[:, -1]
        merged, sizes, sums = merged[:-1], sizes[:-1], sums[:-1, :-1]
    return merged


def _background(means: NDArray[np.float64]) -> float:
    """How alike unrelated groups are: the median, unless one subject supplies most of the groups."""
    if len(means) < 3:
        return 0.0
    ordered = np.sort(means, axis=None)[len(means) :]
    return min(float(ordered[len(ordered) // 2 - 1]), 4 * float(ordered[len(ordered) // 10]) + 0.01)
