"""Which groups are believed, on made-up tables of hits and words."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from sklearn.cluster import KMeans

from sidecar.clustering.naming.significance import Contingency, _chi_squared, significant

SEEDS = range(5)


def chance_words(hits, seed, words=300):
    """(hits, words), where each hit has each word by chance alone."""
    return np.random.default_rng(seed).random((hits, words)) < 0.03


def marked(has_word, hits, seed, words=8):
    """With more words, which only these hits have, each in about half of them."""
    own = np.zeros((len(has_word), words), bool)
    own[hits] = np.random.default_rng(seed).random((len(hits), words)) < 0.5
    return np.hstack([has_word, own])


def table_of(has_word, groups, parents=None):
    members = np.zeros((len(has_word), len(groups) + 1), np.float32)
    for column, hits in enumerate([*groups, slice(None)]):
        members[hits, column] = 1
    parents = np.array(parents or [-1] * len(groups))
    return Contingency(parents, members, members.sum(axis=0), members.T @ has_word.astype(np.float32))


def believed(has_word, groups, parents=None):
    return significant(table_of(has_word, groups, parents), has_vectors=True).tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_statistic_is_pearsons(seed):
    has_word = marked(chance_words(80, seed, 40), range(25), seed)
    inside, everywhere = table_of(has_word, [range(25)]).counts
    squares, words = _chi_squared(inside[None], everywhere[None], np.array([[25.0]]), np.array([[80.0]]))
    expected = [
        chi2_contingency([[k, 25 - k], [n - k, 55 - n + k]], correction=False).statistic if n > 1 else 0
        for k, n in zip(inside, everywhere, strict=True)
    ]
    np.testing.assert_allclose(squares[0], expected, rtol=1e-4, atol=1e-5)
    assert words.tolist() == [np.count_nonzero(everywhere > 1)]


@pytest.mark.parametrize("seed", SEEDS)
def test_groups_with_words_of_their_own_are_believed_and_a_random_one_beside_them_is_not(seed):
    groups = [range(30), range(30, 55), range(55, 75), range(0, 100, 5)]
    has_word = chance_words(100, seed)
    for group in groups[:3]:
        has_word = marked(has_word, group, seed)
    assert believed(has_word, groups) == [True, True, True, False]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_best_groups_that_can_be_found_in_chance_words_are_not_believed(seed):
    has_word = chance_words(100, seed)
    rows = has_word / np.maximum(np.linalg.norm(has_word, axis=1, keepdims=True), 1)
    found = KMeans(8, random_state=seed).fit_predict(rows)
    assert not any(believed(has_word, [np.flatnonzero(found == group) for group in range(8)]))


@pytest.mark.parametrize(("hits", "is_topic"), [(12, True), (200, False)])
def test_one_word_in_two_hits_makes_a_topic_only_among_few(hits, is_topic):
    has_word = np.hstack([chance_words(hits, 0), np.arange(hits)[:, None] < 2])
    assert believed(has_word, [range(2)]) == [is_topic]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_topic_is_split_by_many_words_but_never_by_one(seed):
    groups, parents = [range(40), range(20), range(20, 40)], [-1, 0, 0]
    has_word = marked(chance_words(100, seed), groups[0], seed)
    by_one = np.hstack([has_word, np.arange(100)[:, None] < 20])
    by_many = marked(marked(has_word, groups[1], seed + 10), groups[2], seed + 20)
    assert believed(by_one, groups, parents)[1:] == [False, False]
    assert believed(by_many, groups, parents)[1:] == [True, True]


def test_a_table_without_words_believes_nothing():
    assert believed(np.zeros((10, 0), bool), [range(3), range(3, 6)]) == [False, False]
