"""The default method."""

import numpy as np

from sidecar.clustering.axes import leading_axes, varimax
from sidecar.clustering.features import Features
from sidecar.clustering.grouping import Grouping, Placement
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.similarity import Similarity


def group(features: Features, options: ClusterOptions) -> Grouping:
    similarity = Similarity.to(features)
    matrix = similarity.of(features)
    np.fill_diagonal(matrix, 0)
    degrees = matrix.sum(axis=1)
    scale = 1 / np.sqrt(degrees + degrees.mean() + 1e-9)
    _, axes = leading_axes(matrix * scale * scale[:, None], min(12, len(matrix) // 2))
    members = np.eye(axes.shape[1])[varimax(axes).argmax(axis=1)] if axes.shape[1] else axes
    members = members / np.maximum(members.sum(axis=0), 1)

    def place_rows(rows):
        means = (rows @ members).astype(np.float32)
        strengths = np.sqrt(means) * (means >= np.maximum(means.max(axis=1, keepdims=True, initial=0), 0.03))
        return Placement(strengths, rows @ axes)

    return Grouping([-1] * axes.shape[1], place_rows(matrix), lambda hits: place_rows(similarity.of(hits)))
