"""Linkage, merging and membership, on made-up similarities and against plain versions of their rules."""

from itertools import combinations

import numpy as np
import pytest

from sidecar.clustering.methods.rotated import merging
from sidecar.clustering.methods.rotated.graph import Graph, large_groups
from sidecar.clustering.methods.rotated.linkage import link_hits
from sidecar.clustering.methods.rotated.membership import Siblings, fit_membership
from sidecar.clustering.methods.rotated.merging import for_sample_size, merge_groups

SEEDS = range(5)
DISTANCE, THRESHOLD, STRENGTH = 0.55, 0.125, 0.38


def planted(sizes, between=None, noise=0.0, seed=0, inside=0.3):
    """A graph of blocks, and each hit's block. `between` gives the similarity of some pairs of blocks."""
    levels = np.eye(len(sizes)) * inside
    for (one, other), similarity in (between or {}).items():
        levels[one, other] = levels[other, one] = similarity
    blocks = np.repeat(np.arange(len(sizes)), sizes)
    jitter = np.random.default_rng(seed).random((len(blocks), len(blocks))) * noise
    upper = np.triu(levels[np.ix_(blocks, blocks)] + jitter, 1)
    return Graph.of((upper + upper.T).astype(np.float32)), blocks


def partition(assignment):
    return {frozenset(np.flatnonzero(assignment == group)) for group in set(assignment) - {-1}}


def test_single_hits_are_no_group_and_the_rest_are_numbered_anew():
    assignment, count = large_groups(np.array([3, 0, 3, -1, 1, 1, -1]), 5)
    assert (assignment.tolist(), count) == ([1, -1, 1, -1, 0, 0, -1], 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_linkage_finds_blocks_of_unequal_size_through_noise(seed):
    graph, blocks = planted([30, 12, 6, 3], noise=0.05, seed=seed)
    assignment, count = link_hits(graph, DISTANCE)
    assert (partition(assignment), count) == (partition(blocks), 4)


def test_a_pair_is_linked_and_a_hit_that_is_like_nothing_is_not():
    graph, _ = planted([10, 10, 2, 1, 1])
    assignment, count = link_hits(graph, DISTANCE)
    assert count == 3
    assert assignment[20] == assignment[21] >= 0
    assert assignment[22:].tolist() == [-1, -1]


@pytest.mark.parametrize("hits", [1, 2, 9])
def test_without_any_similarity_nothing_is_linked(hits):
    assignment, count = link_hits(planted([1] * hits)[0], DISTANCE)
    assert (assignment.tolist(), count) == ([-1] * hits, 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_linkage_does_not_depend_on_the_order_of_the_hits(seed):
    graph, _ = planted([15, 10, 8, 5], noise=0.4, seed=seed)
    order = np.random.default_rng(seed).permutation(len(graph.hits))
    shuffled = link_hits(Graph.of(graph.similarities[np.ix_(order, order)]), DISTANCE)[0]
    assert partition(shuffled[order.argsort()]) == partition(link_hits(graph, DISTANCE)[0])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_greater_distance_only_joins_groups(seed):
    graph, _ = planted([15, 10, 8, 5], {(0, 1): 0.2}, noise=0.05, seed=seed)
    fine, coarse = (partition(link_hits(graph, distance)[0]) for distance in (0.1, 0.8))
    assert len(fine) > len(coarse)
    assert all(any(group <= larger for larger in coarse) for group in fine)


def test_halves_of_a_subject_merge_and_faintly_related_subjects_do_not():
    graph, blocks = planted([8] * 6, {(0, 1): 0.2, (2, 3): 0.02})
    assignment, count = merge_groups(graph, blocks, 6, THRESHOLD)
    assert (partition(assignment), count) == (partition(np.maximum(blocks, 1)), 5)


def test_what_all_groups_have_in_common_merges_none_of_them():
    graph, blocks = planted([8] * 6, dict.fromkeys(combinations(range(6), 2), 0.2))
    assert partition(merge_groups(graph, blocks, 6, THRESHOLD)[0]) == partition(blocks)


def test_hits_in_no_group_stay_out_of_a_merger():
    graph, blocks = planted([8] * 6, {(0, 1): 0.2})
    blocks[[0, 20]] = -1
    assignment, count = merge_groups(graph, blocks, 6, THRESHOLD)
    assert (np.flatnonzero(assignment < 0).tolist(), count) == ([0, 20], 5)


def merged_from_scratch(similarities, groups, threshold):
    """Every likeness is computed anew from the hits in each round."""

    def across(one, other):
        return similarities[np.ix_(list(one), list(other))].mean()

    def inner(group):
        return across(group, group) * len(group) / (len(group) - 1)

    def likeness(pair):
        one, other = pair
        return (across(one, other) - background) / np.sqrt(
            (inner(one) + background) * (inner(other) + background)
        )

    background = merging._background(np.array([[across(one, other) for one in groups] for other in groups]))
    while len(groups) > 1 and likeness(best := max(combinations(groups, 2), key=likeness)) > threshold:
        groups = groups - set(best) | {best[0] | best[1]}
    return groups


@pytest.mark.parametrize("seed", range(12))
def test_merging_step_by_step_equals_merging_from_scratch(seed, monkeypatch):
    monkeypatch.setattr(merging, "COHESION_POWER", 0)
    chance = np.random.default_rng(seed)
    between = {pair: 0.25 * chance.random() ** 4 for pair in combinations(range(12), 2)}
    graph, blocks = planted(chance.integers(2, 9, 12), between, noise=0.03, seed=seed)
    assignment, count = merge_groups(graph, blocks, 12, THRESHOLD)
    assert 1 < count < 11
    assert partition(assignment) == merged_from_scratch(graph.similarities, partition(blocks), THRESHOLD)


def test_more_hits_bear_finer_topics():
    def count_at(size, similarity):
        graph, blocks = planted([size] * 6, {(0, 1): similarity})
        return merge_groups(graph, blocks, 6, for_sample_size(THRESHOLD, len(blocks)))[1]

    similarities = np.linspace(0, 0.2, 21)
    few, many = ([count_at(size, similarity) for similarity in similarities] for size in (8, 80))
    assert few.count(5) > many.count(5) > 0


def test_regrouping_sends_misplaced_hits_home():
    graph, blocks = planted([12, 10, 8], noise=0.05)
    misplaced = blocks.copy()
    misplaced[[0, 12, 29]] = 2, -1, 0
    assert graph.regroup(misplaced, 3)[0].tolist() == blocks.tolist()


def membership_in(sizes, strength=STRENGTH, **shape):
    graph, blocks = planted(sizes, **shape)
    return graph, blocks, *fit_membership(graph, [Siblings(-1, graph, blocks, len(sizes))], strength)


def newcomer(membership, blocks, *similarities):
    """The strengths of a hit with these similarities to the hits of each block."""
    return membership.strengths(membership.sums(np.array(similarities)[blocks, None]))[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_sampled_hits_join_their_own_group_and_later_hits_go_by_the_same_rule(seed):
    graph, blocks, membership, strengths = membership_in([30, 12, 6], noise=0.05, seed=seed)
    assert ((strengths > 0) == np.equal.outer(blocks, range(3))).all()
    assert strengths.max() < 1
    np.testing.assert_allclose(
        membership.strengths(membership.sums(graph.similarities)), strengths, atol=1e-5
    )


@pytest.mark.parametrize(
    ("similarities", "joined"),
    [
        pytest.param((0.3, 0, 0), [0], id="like one group"),
        pytest.param((0.3, 0.3, 0), [0, 1], id="like two"),
        pytest.param((0.3, 0.1, 0), [0], id="much less like the second"),
        pytest.param((0.01, 0, 0), [], id="faintly like one"),
        pytest.param((0, 0, 0), [], id="like none"),
    ],
)
def test_which_groups_a_hit_joins(similarities, joined):
    _, blocks, membership, _ = membership_in([12, 12, 12])
    assert np.flatnonzero(newcomer(membership, blocks, *similarities)).tolist() == joined


def test_a_hit_that_is_equally_like_everything_joins_nothing():
    _, blocks, membership, _ = membership_in([12] * 4, noise=0.1)
    assert not newcomer(membership, blocks, *[0.1] * 4).any()


def test_a_large_group_does_not_take_a_hit_that_is_more_like_a_small_one():
    _, blocks, membership, _ = membership_in([60, 6, 12], noise=0.02)
    assert np.flatnonzero(newcomer(membership, blocks, 0.03, 0.3, 0.01)).tolist() == [1]


def test_in_a_large_sample_a_small_group_holds_its_own_against_the_largest():
    _, blocks, membership, _ = membership_in([1400, 15, 300, 285])
    assert newcomer(membership, blocks, 0.18, 0.3, 0, 0)[1] > 0


def test_strength_rises_with_similarity():
    _, blocks, membership, _ = membership_in([12, 12, 12])
    strengths = [newcomer(membership, blocks, similarity, 0, 0)[0] for similarity in (0.15, 0.3, 0.6)]
    assert 0 < strengths[0] < strengths[1] < strengths[2] < 1


@pytest.mark.parametrize("seed", SEEDS)
def test_a_higher_strength_only_takes_members_away(seed):
    loose, strict = (membership_in([20, 12, 8], each, noise=0.4, seed=seed)[-1] > 0 for each in (0.2, 0.9))
    assert (strict <= loose).all()
    assert 0 < strict.sum() < loose.sum()


def test_a_member_of_a_subtopic_is_a_member_of_its_parent():
    graph, blocks = planted([8, 8, 16, 16], {(0, 1): 0.15})
    topics = Siblings(-1, graph, np.maximum(blocks - 1, 0), 3)
    subtopics = Siblings(0, graph.among(np.arange(16)), blocks[:16], 2)
    membership, strengths = fit_membership(graph, [topics, subtopics], STRENGTH)
    assert np.flatnonzero(strengths[0]).tolist() == [0, 3]

    hits = np.random.default_rng(0).random((500, 4))[:, blocks] ** 3
    joins = membership.strengths(membership.sums(hits.T)) > 0
    assert 50 < joins[:, 3:].any(axis=1).sum() == (joins[:, 3:].any(axis=1) & joins[:, 0]).sum()
