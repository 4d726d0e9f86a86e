"""Which groups a hit joins. Sampled and folded hits go by the same rule.

A hit's support for a group is the group's pull on it, made comparable between hits and between groups.
"""

from functools import cached_property
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.methods.rotated.graph import (
    PRIOR_HITS,
    Assignment,
    Graph,
    chance_shares,
    members,
    pull,
)

SIZE_POWER = 0.23  # support is a sum over a group's members, divided by this power of their number
CLOSE = 1.5  # a hit this much closer to a group than members usually are joins it, however small the group
SECOND_SUPPORT = 0.62  # a further group needs this share of the hit's support for its first


class Siblings(NamedTuple):
    """Groups with the same parent, and the hits that make them up."""

    parent: int  # a group, or -1
    graph: Graph
    assignment: Assignment
    group_count: int


class _Forces(Struct, frozen=True):
    sizes: NDArray[np.float32]  # (groups, 1)
    chance_shares: NDArray[np.float32]  # (groups, 1)
    wholes: NDArray[np.intp]  # (groups,) where the sums over each one's whole family are
    mean_degree: float

    def on(self, sums: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """(groups, hits) pulls and supports, from the product of the weights and the hits' similarities."""
        pulls = pull(sums[: len(self.sizes)], self.chance_shares * sums[self.wholes], self.sizes)
        scales = (self.sizes - 1) ** -SIZE_POWER * (self.sizes + PRIOR_HITS)
        return pulls, pulls * scales / (sums[-1] + np.float32(self.mean_degree))


class Membership(Struct, frozen=True, dict=True):
    weights: NDArray[np.float32]  # (groups + families + 1, sample) of their members; the last row is all ones
    forces: _Forces
    families: list[tuple[int, slice]]  # a parent or -1, and the rows of its children
    typical: NDArray[np.float32]  # (groups, 1) the mean support of a group's members
    least: NDArray[np.float32]  # (groups, 1) the support that a member needs

    def sums(self, similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        """All that `strengths` needs to know of (sample, hits) similarities, in far fewer rows."""
        sums: NDArray[np.float32] = self._sparse_weights @ similarities
        return sums

    def strengths(self, sums: NDArray[np.float32]) -> NDArray[np.float32]:
        """(hits, groups)."""
        return self.judge(*self.forces.on(sums))

    @cached_property
    def _sparse_weights(self) -> csr_array:
        """Unlike BLAS, a sparse product adds in one order whatever the batch."""
        return csr_array(self.weights)

    def judge(self, pulls: NDArray[np.float32], supports: NDArray[np.float32]) -> NDArray[np.float32]:
        joins = supports > self.least
        for parent, rows in self.families:
            is_first = pulls[rows] == pulls[rows].max(axis=0)
            needed = SECOND_SUPPORT * (supports[rows] * is_first).max(axis=0)
            joins[rows] &= is_first | (supports[rows] >= needed)
            if parent >= 0:
                joins[rows] &= joins[parent]
        supports = np.where(joins, supports, np.float32(0))
        # A typical member gets two thirds.
        strengths = supports / (supports + self.typical / 2)
        return strengths.astype(np.float32, copy=False).T


def fit_membership(
    whole: Graph, families: list[Siblings], strength: float
) -> tuple[Membership, NDArray[np.float32]]:
    """The rule, and the sample's strengths. A hit needs `strength` times its siblings' mean support."""
    counts = [family.group_count for family in families]
    bounds = list(accumulate(counts, initial=0))
    family_rows = list(starmap(slice, pairwise(bounds)))
    marks = np.zeros((bounds[-1], len(whole.hits)), np.float32)
    family_marks = np.zeros((len(families), len(whole.hits)), np.float32)
    for (_, graph, assignment, count), rows, all_members in zip(
        families, family_rows, family_marks, strict=True
    ):
        marks[rows, graph.hits], all_members[graph.hits] = members(assignment, count), assignment >= 0
    weights = np.vstack((marks * whole.damping, family_marks * whole.damping, np.ones_like(whole.damping)))
    sums, sizes = weights @ whole.similarities, marks.sum(axis=1, keepdims=True)
    shares = np.empty_like(sizes)
    for rows in family_rows:
        shares[rows] = chance_shares(sums[rows] @ weights[rows].T)
    forces = _Forces(sizes, shares, len(marks) + np.arange(len(families)).repeat(counts), whole.mean_degree)

    pulls, supports = forces.on(sums)
    totals = np.maximum(np.vecdot(supports, marks)[:, None], 1e-9)
    spread, siblings = (sizes - 1) ** (1 - SIZE_POWER), forces.wholes[:, None] == forces.wholes
    least = np.minimum(strength * (siblings @ totals), CLOSE * (siblings @ (totals / spread)) * spread)
    least /= siblings @ sizes
    parents = [family.parent for family in families]
    membership = Membership(
        weights, forces, list(zip(parents, family_rows, strict=True)), totals / sizes, least
    )
    return membership, membership.judge(pulls, supports)
