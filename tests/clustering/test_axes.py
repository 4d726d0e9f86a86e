import numpy as np
import pytest

from sidecar.clustering.methods.rotated.axes import leading_axes, varimax


def blocks(sizes, noise=0.05):
    groups = np.arange(len(sizes)).repeat(sizes)
    matrix = np.random.default_rng(1).uniform(0, noise, (len(groups),) * 2) + 0.5 * (
        groups[:, None] == groups
    )
    matrix = (matrix + matrix.T).astype(np.float32) / 2
    np.fill_diagonal(matrix, 0)
    return groups, matrix


def test_leading_axes_agree_with_a_full_solver():
    _, matrix = blocks([20, 15, 10])
    scales = np.linspace(0.5, 1, len(matrix), dtype=np.float32)
    values, axes = leading_axes(matrix, scales, 3)
    exact_values, exact_axes = np.linalg.eigh(matrix * scales * scales[:, None])
    assert values == pytest.approx(exact_values[::-1][:3], rel=0.01)
    assert abs(np.vecdot(axes.T, exact_axes.T[::-1][:3])).min() > 0.99


def test_rotation_keeps_the_space_and_gives_each_group_an_axis():
    groups, matrix = blocks([12, 12, 12])
    _, axes = leading_axes(matrix, np.ones(len(matrix), np.float32), 3)
    rotated = varimax(axes)
    assert rotated.T @ rotated == pytest.approx(np.eye(3), abs=1e-4)
    assert rotated @ rotated.T == pytest.approx(axes @ axes.T, abs=1e-4)
    assert len(set(zip(groups, rotated.argmax(axis=1), strict=True))) == len(set(rotated.argmax(axis=1))) == 3
