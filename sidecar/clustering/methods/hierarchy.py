"""Merge and nest overlapping groups (SHOC, Figure 13)."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray


class Hierarchy(Struct, frozen=True):
    parents: list[int]  # each node's parent, which comes before it, or -1
    bases: list[list[int]]  # the groups that were merged into each node

    def strengths(self, base_strengths: NDArray[np.float32]) -> NDArray[np.float32]:
        """(hits, nodes). A parent holds all its children's hits."""
        strengths = np.zeros((len(base_strengths), len(self.bases)), np.float32)
        for node in reversed(range(len(self.bases))):
            own = np.maximum(strengths[:, node], base_strengths[:, self.bases[node]].max(axis=1))
            strengths[:, node] = own
            if (parent := self.parents[node]) >= 0:
                strengths[:, parent] = np.maximum(strengths[:, parent], own)
        return strengths


def organise(members: NDArray[np.bool_], merge_threshold: float, child_threshold: float) -> Hierarchy:
    """`members` is (hits, groups). The most alike pair merges first, so the order of groups is no matter."""
    bases = [[group] for group in np.flatnonzero(members.any(axis=0)).tolist()]
    sets = members[:, [base[0] for base in bases]].T.astype(np.float32)
    while True:
        shared, sizes = sets @ sets.T, sets.sum(axis=1)
        # The paper prints |X - Y| here, but means the union.
        likeness = np.triu(shared / (sizes[:, None] + sizes - shared), 1)
        if likeness.max(initial=0) <= merge_threshold:
            break
        kept, merged = divmod(int(likeness.argmax()), len(sets))
        sets[kept] = np.maximum(sets[kept], sets[merged])
        bases[kept] += bases.pop(merged)
        sets = np.delete(sets, merged, axis=0)

    order = np.argsort(-sizes, kind="stable").tolist()
    parents = []
    for place, group in enumerate(order):
        # Of the larger groups that hold enough of this one, the smallest is its parent.
        holders = (shared[group, order[:place]] / sizes[group] > child_threshold).nonzero()[0]
        parents.append(int(holders[-1]) if len(holders) else -1)
    return Hierarchy(parents, [bases[group] for group in order])
