"""Which of several sibling groups a hit joins. Sampled and folded hits go by the same rule."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidecar.clustering.methods.rotated.graph import Graph, Labels, chance_shares
from sidecar.text.sparse_product import sum_rows

PLAINLY_ALIKE = 0.2  # a mean similarity that makes a member, whatever the other members have
SECOND_CLOSENESS = 0.45  # for a second topic: of a typical member's closeness to it,
SECOND_SUPPORT = 0.4  # and of the hit's support for its first
LEAST_FOLDED = 0.2  # strength; a small, tight group would otherwise collect hits that suit no group


class _Measures(Struct, frozen=True):
    """Each is (groups, hits)."""

    pulls: NDArray[np.float32]
    supports: NDArray[np.float32]  # the pull, made comparable between hits and between groups of any size
    means: NDArray[np.float32]  # the mean similarity to the members


class _Members(Struct, frozen=True):
    hits: NDArray[np.intp]  # of the sample that the siblings share out
    labels: Labels
    weights: NDArray[np.float32]  # their damping; 0 for no member
    chances: NDArray[np.float32]
    mean_degree: float

    def measures(
        self, damped: NDArray[np.float32], plain: NDArray[np.float32], sizes: NDArray[np.float32]
    ) -> _Measures:
        """From the hits' summed similarities to each label's hits, with the damping and without."""
        pulls = damped[1:] - self.chances * _total(damped)
        return _Measures(
            pulls, pulls / ((_total(plain) + self.mean_degree) * np.sqrt(sizes)), plain[1:] / sizes
        )


def _total(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Unlike `sum`, it adds in the same order for one hit as for many."""
    count = len(rows)
    return sum_rows(rows, np.arange(count), np.ones(count, np.float32), np.zeros(count, np.intp), 1)


class Siblings(Struct, frozen=True):
    members: _Members
    # These three are (groups, 1).
    sizes: NDArray[np.float32]
    outside: NDArray[np.float32]  # each group's mean similarity to its siblings' hits
    contrast: NDArray[np.float32]  # how much higher that is among its own
    least_support: float

    def strengths(self, similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        """(groups, hits) for hits outside the sample, from their (sample, hits) similarities."""
        members, count = self.members, len(self.sizes) + 1
        damped = sum_rows(similarities, members.hits, members.weights, members.labels, count)
        plain = sum_rows(similarities, members.hits, np.ones_like(members.weights), members.labels, count)
        strengths = self._judge(members.measures(damped, plain, self.sizes))
        return strengths * (strengths >= LEAST_FOLDED)

    def _judge(self, measures: _Measures) -> NDArray[np.float32]:
        pulls, supports, means = measures.pulls, measures.supports, measures.means
        lead = means - self.outside
        closeness = np.maximum(lead / self.contrast, 0.01)
        is_first = pulls == np.maximum.reduce(pulls)
        is_close = (closeness >= SECOND_CLOSENESS) | (lead >= PLAINLY_ALIKE)
        is_second = is_close & (supports >= SECOND_SUPPORT * np.maximum.reduce(supports * is_first))
        is_firm = (supports > self.least_support) | ((means >= PLAINLY_ALIKE) & (pulls > 0))
        # A typical member gets two thirds.
        strengths: NDArray[np.float32] = closeness / (closeness + 0.5) * ((is_first | is_second) & is_firm)
        return strengths


def fit_siblings(
    graph: Graph, labels: Labels, count: int, strength: float
) -> tuple[Siblings, NDArray[np.float32]]:
    """The rule, and the graph's strengths. A hit needs `strength` times the median member's support."""
    places, weights = np.arange(len(labels)), graph.damping * (labels > 0)
    damped = sum_rows(graph.similarities, places, weights, labels, count + 1)
    plain = sum_rows(graph.similarities, places, np.ones(len(labels), np.float32), labels, count + 1)
    members = _Members(
        graph.hits, labels, weights, chance_shares(damped, labels, places, weights)[1:], graph.mean_degree
    )
    is_member = labels == np.arange(1, count + 1)[:, None]
    marks = is_member.astype(np.float32)
    sizes = np.add.reduce(marks, axis=1, keepdims=True)
    # The graph has no diagonal, so a sampled hit is compared with the other members only.
    measures = members.measures(damped, plain, sizes - marks)
    supports = measures.supports[is_member]
    supports.sort()
    inside = np.vecdot(measures.means, marks)[:, None]
    outside = (measures.means.dot(np.sign(weights))[:, None] - inside) / np.maximum(len(supports) - sizes, 1)
    least_support = max(strength * float(supports[len(supports) // 2]), 0)
    siblings = Siblings(members, sizes, outside, np.maximum(inside / sizes - outside, 1e-6), least_support)
    return siblings, siblings._judge(measures)
