"""Which groups a hit joins. Sampled and folded hits go by the same rule.

A hit's support for a group is the group's pull on it, made comparable between hits and between groups.
"""

from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.methods.rotated.graph import PRIOR_HITS, Assignment, Graph, members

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
    attraction: NDArray[np.float32]  # (groups, sample)
    scales: NDArray[np.float32]  # (groups, 1)
    mean_degree: float

    def on(self, similarities: NDArray[np.floating]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """(groups, hits) pulls and supports, summed in the precision of the hits' similarities."""
        pulls = (self.attraction.astype(similarities.dtype) @ similarities.T).astype(np.float32)
        degrees = (similarities @ np.ones(similarities.shape[1], similarities.dtype)).astype(np.float32)
        return pulls, pulls * self.scales / (degrees + np.float32(self.mean_degree))


class Membership(Struct, frozen=True):
    forces: _Forces
    families: list[tuple[int, slice]]  # a parent or -1, and the rows of its children
    typical: NDArray[np.float32]  # (groups, 1) the mean support of a group's members
    least: NDArray[np.float32]  # (groups, 1) the support that a member needs

    def strengths(self, similarities: NDArray[np.floating]) -> NDArray[np.float32]:
        """(hits, groups), from the hits' similarities to the sample."""
        return self.judge(*self.forces.on(similarities))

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
    bounds = list(accumulate((family.group_count for family in families), initial=0))
    family_rows = list(starmap(slice, pairwise(bounds)))
    attraction, marks = np.zeros((2, bounds[-1], len(whole.hits)), np.float32)
    for (_, graph, assignment, count), rows in zip(families, family_rows, strict=True):
        attraction[rows, graph.hits] = graph.attraction(assignment, count)
        marks[rows, graph.hits] = members(assignment, count)
    sizes = marks.sum(axis=1, keepdims=True)
    forces = _Forces(attraction, (sizes - 1) ** -SIZE_POWER * (sizes + PRIOR_HITS), whole.mean_degree)

    pulls, supports = forces.on(whole.similarities)
    totals = np.maximum(np.vecdot(supports, marks)[:, None], 1e-9)
    least, spread = np.empty_like(totals), (sizes - 1) ** (1 - SIZE_POWER)
    for rows in family_rows:
        hit_count = sizes[rows].sum()
        usual_closeness = (totals[rows] / spread[rows]).sum() / hit_count
        least[rows] = np.minimum(
            strength * totals[rows].sum() / hit_count, CLOSE * usual_closeness * spread[rows]
        )
    parents = [family.parent for family in families]
    membership = Membership(forces, list(zip(parents, family_rows, strict=True)), totals / sizes, least)
    return membership, membership.judge(pulls, supports)
