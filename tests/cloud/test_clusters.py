"""Merging clusters by their votes, against a search through every choice of signs and a plain Borůvka."""

import itertools

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from surfrbf.cloud.orient.clusters import Graph, merge_clusters

pytestmark = pytest.mark.quick


def merged(count, ends, votes):
    return merge_clusters(Graph(count, np.array(ends, np.int32, order="C"), np.array(votes, np.float32)))


def random_ends(rng, count, edges):
    tails = rng.integers(0, count, edges)
    return np.array([tails, (tails + rng.integers(1, count, edges)) % count])


def agreement(signs, ends, votes):
    return (signs[..., ends[0]] * signs[..., ends[1]]) @ votes


def plain_boruvka(count, ends, votes):
    signs, labels = np.ones(count), np.arange(count)
    while True:
        sums = np.zeros((count, count))
        np.add.at(sums, tuple(labels[ends]), votes * signs[ends[0]] * signs[ends[1]])
        sums = (sums + sums.T) * (1 - np.eye(count))
        if not sums.any():
            return signs, labels
        before = signs.copy()
        for a in np.flatnonzero(sums.any(axis=1)):  # A cluster is labeled by one of its members.
            b = np.abs(sums[a]).argmax()
            if labels[a] != labels[b]:
                moved = labels == labels[b]
                signs[moved] *= np.sign(sums[a, b]) * signs[a] * before[a] * signs[b] * before[b]
                labels[moved] = labels[a]


def assert_same_up_to_a_flip_of_each_piece(found, wanted):
    (signs, pieces), (wanted_signs, wanted_pieces) = found, wanted
    together = wanted_pieces[:, None] == wanted_pieces
    np.testing.assert_array_equal(pieces[:, None] == pieces, together)
    np.testing.assert_array_equal(np.outer(signs, signs)[together], np.outer(wanted_signs, wanted_signs)[together])
    np.testing.assert_array_equal(np.unique(pieces), np.arange(pieces.max() + 1))


@pytest.mark.parametrize("edges", [0, 150, 400, 3000])
def test_votes_that_agree_give_the_true_signs_in_each_component(edges):
    rng = np.random.default_rng(edges)
    truth, ends = rng.choice([-1, 1], 300), random_ends(rng, 300, edges)
    votes = truth[ends].prod(axis=0) * rng.uniform(0.01, 1, edges)
    components = connected_components(coo_array((np.ones(edges), ends), (300, 300)), directed=False)[1]
    assert_same_up_to_a_flip_of_each_piece(merged(300, ends, votes), (truth, components))


@pytest.mark.parametrize("seed", range(10))
def test_weak_wrong_votes_leave_the_best_of_all_signs(seed):
    rng = np.random.default_rng(seed)
    truth, ends = rng.choice([-1, 1], 12), random_ends(rng, 12, 70)
    votes = truth[ends].prod(axis=0) * np.where(rng.random(70) < 0.2, -0.3, 1) * rng.uniform(0.5, 1, 70)
    best = agreement(np.array(list(itertools.product([-1, 1], repeat=12))), ends, votes).max()
    assert agreement(merged(12, ends, votes)[0], ends, votes) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(5))
def test_any_votes_merge_as_in_plain_boruvka(seed):
    rng = np.random.default_rng(seed)
    ends, votes = random_ends(rng, 200, 100 * (seed + 1)), rng.normal(size=100 * (seed + 1))
    assert_same_up_to_a_flip_of_each_piece(merged(200, ends, votes), plain_boruvka(200, ends, votes))


def test_the_strongest_edge_between_two_clusters_is_outvoted():
    ends = [[0, 2, 0, 0, 1, 1], [1, 3, 2, 3, 2, 3]]
    signs, _ = merged(4, ends, [5, 5, -2, 1, 1, 1])
    assert len(set(signs)) == 1
