"""Which groups a hit joins. Sampled and folded hits go by the same rule.

A hit's support for a group is the group's pull on it, made comparable between hits and between groups.
"""

from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sidecar.clustering.methods.rotated.graph import Assignment, Graph, chance_shares, members, pull, sparse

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
    wholes: NDArray[np.intp]  # (groups,) the row of the sums that is for each one's whole family
    mean_degree: float
    prior_hits: float

    def on(self, sums: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """(groups, hits) pulls and supports, from the product of the weights and the hits' similarities."""
        by_chance = self.chance_shares * sums[self.wholes]
        pulls = pull(sums[: len(self.sizes)], by_chance, self.sizes, self.prior_hits)
        scales = (self.sizes - 1) ** -SIZE_POWER * (self.sizes + self.prior_hits)
        return pulls, pulls * scales / (sums[-1] + np.float32(self.mean_degree))


class Membership(Struct, frozen=True):
    # Unlike BLAS, a sparse product adds in one order whatever the batch.
    weights: csr_array  # (groups + families + 1, sample) of their members; the last row is all ones
    forces: _Forces
    families: list[tuple[int, slice]]  # a parent or -1, and the rows of its children
    typical: NDArray[np.float32]  # (groups, 1) the mean support of a group's members
    least: NDArray[np.float32]  # (groups, 1) the support that a member needs

    def sums(self, similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        """All that `strengths` needs to know of (sample, hits) similarities, in far fewer rows."""
        sums: NDArray[np.float32] = self.weights @ similarities
        return sums

    def strengths(self, sums: NDArray[np.float32]) -> NDArray[np.float32]:
        """(hits, groups)."""
        return self.judge(*self.forces.on(sums))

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
    family_rows = list(starmap(slice, pairwise(accumulate(counts, initial=0))))
    marks = np.zeros((sum(counts) + len(families), len(whole.hits)), np.float32)
    group_marks, family_marks = marks[: sum(counts)], marks[sum(counts) :]
    for number, (_, graph, assignment, count) in enumerate(families):
        group_marks[family_rows[number], graph.hits] = members(assignment, count)
        family_marks[number, graph.hits] = assignment >= 0
    weights = np.vstack((marks * whole.damping, np.ones_like(whole.damping)))
    sparse_weights = sparse(weights)
    sums, sizes = sparse_weights @ whole.similarities, group_marks.sum(axis=1, keepdims=True)

    shares = np.empty_like(sizes)
    for rows in family_rows:
        shares[rows] = chance_shares(sums[rows] @ weights[rows].T)
    wholes = sum(counts) + np.arange(len(families)).repeat(counts)
    forces = _Forces(sizes, shares, wholes, whole.mean_degree, whole.prior_hits)

    pulls, supports = forces.on(sums)
    totals = np.maximum(np.vecdot(supports, group_marks)[:, None], 1e-9)
    spread, siblings = (sizes - 1) ** (1 - SIZE_POWER), wholes[:, None] == wholes
    least = np.minimum(strength * (siblings @ totals), CLOSE * (siblings @ (totals / spread)) * spread)
    least /= siblings @ sizes
    children = [(family.parent, rows) for family, rows in zip(families, family_rows, strict=True)]
    membership = Membership(sparse_weights, forces, children, totals / sizes, least)
    return membership, membership.judge(pulls, supports)
