"""Merge the rotated axes' groups while their hits are about as alike across groups as within them."""

import numpy as np
from numpy.typing import NDArray

TYPICAL_COHESION = 0.12
STRICTNESS = 0.5
BGW = 2
BG_MULT = 4
BG_ADD = 0.01


def merge_groups(
    sums: NDArray[np.float32], sizes: NDArray[np.float32], thresholds: list[float]
) -> list[NDArray[np.float32]]:
    """For each of the falling thresholds, a (groups, merged groups) matrix of ones and zeros.

    `sums` holds the total similarity between each two groups' hits. Two groups' likeness is their
    mean similarity over the geometric mean of their inner ones, with the background taken from all.
    """
    count = len(sizes)
    sums, sizes = sums.astype(np.float64), sizes.astype(np.float64)
    merged = np.eye(count, dtype=np.float32)
    levels, background = [], 0.0
    likeness = None
    for threshold in thresholds:
        while count > 1:
            if likeness is None:
                pairs = sizes[:, None] * sizes
                pairs.flat[:: count + 1] -= sizes
                means = sums / pairs
                inner = means.diagonal().copy()
                means.flat[:: count + 1] = -1
                if count > 5 or count == len(merged):
                    background = _background(means)
                inner = np.maximum(inner - background, 1e-6)
                # Short texts are very alike or not at all, so one shared word must count for less.
                cohesion = max(inner @ sizes / sizes.sum() / TYPICAL_COHESION, 1)
                scale = ((inner + BGW * background) * cohesion**STRICTNESS) ** -0.5
                likeness = (means - background) * scale * scale[:, None]
            kept, gone = sorted(divmod(int(likeness.argmax()), count))
            if likeness[kept, gone] <= threshold:
                break
            step = np.eye(count, count - 1)
            step[gone:] = np.eye(count - gone, count - 1, gone - 1)
            step[gone] = step[kept]
            sums, sizes, merged = step.T @ sums @ step, sizes @ step, merged @ step.astype(np.float32)
            count, likeness = count - 1, None
        levels.append(merged)
    return levels


def _background(means: NDArray[np.float64]) -> float:
    """How alike unrelated groups are: the median, unless one subject supplies most of the groups."""
    count = len(means)
    ordered = np.sort(means, axis=None)[count:]
    if count < 3:
        return 0.0
    return float(min(ordered[len(ordered) // 2 - 1], BG_MULT * ordered[len(ordered) // 10] + BG_ADD))
