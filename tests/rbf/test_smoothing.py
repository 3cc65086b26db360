"""The penalized solve and the choice of λ, against dense algebra."""

import numpy as np
import pytest
from blocks import ball_problem, bending_energy, grow
from scipy.linalg import block_diag
from scipy.optimize import minimize_scalar

from surfrbf.compute.jit import kernel
from surfrbf.rbf import smoothing
from surfrbf.rbf.basis import LINEAR

NOISE = 0.002


@kernel
def solve(factors, columns, evidence, squares, factor, budget, systems):
    smoothing.solve(factors, columns, evidence, squares, factor, budget, systems)


@kernel
def criterion(systems, size, evidence, squares, log_strength):
    return smoothing._criterion(systems, size, evidence, squares, log_strength)


class Solved:
    """The kernel's weights for a block, beside its dense matrices."""

    def __init__(self, noise, seed=0, factor=0.0, budget=np.inf):
        problem = ball_problem(noise, seed)
        grown, self.systems, self.evidence = grow(problem), smoothing.make_systems(), float(problem.layout.points)
        self.matrix, self.values = problem.dense(grown.centers)
        self.energy = bending_energy(grown.centers)
        self.penalty = block_diag(np.zeros((LINEAR, LINEAR)), self.energy)
        solve(grown.factors, grown.columns, self.evidence, grown.squares, factor, budget, self.systems)
        self.weights = grown.factors.z[: grown.columns]

    def dense_weights(self, strength):
        return np.linalg.solve(self.matrix.T @ self.matrix + strength * self.penalty, self.matrix.T @ self.values)

    def cost(self, strength):
        """What the penalty adds to the sum of squares."""
        weights, unpenalized = self.dense_weights(strength), self.values - self.matrix @ self.dense_weights(0)
        return self.values @ (self.values - self.matrix @ weights) - unpenalized @ unpenalized

    @property
    def strength(self):
        """The λ whose dense weights are closest to the kernel's."""
        return np.exp(least(lambda log: np.linalg.norm(self.matrix @ (self.dense_weights(np.exp(log)) - self.weights))))

    def reml(self, log_strength):
        """Minus twice the restricted log likelihood of the mixed model in which the centers' weights are random."""
        fixed, random = self.matrix[:, :LINEAR], self.matrix[:, LINEAR:]
        covariance = np.eye(len(fixed)) + random @ np.linalg.solve(np.exp(log_strength) * self.energy, random.T)
        root = np.linalg.cholesky(covariance)
        whitened = np.linalg.solve(root, np.c_[fixed, self.values])
        fixed, values = whitened[:, :-1], whitened[:, -1]
        squares = np.linalg.lstsq(fixed, values)[1][0]
        return (
            self.evidence * np.log(squares) + 2 * np.log(root.diagonal()).sum() + np.linalg.slogdet(fixed.T @ fixed)[1]
        )


def least(function):
    return minimize_scalar(function, bounds=(-3, 14), options={"xatol": 1e-3}).x


def test_the_penalty_is_the_bending_energy():
    solved = Solved(0)
    size = len(solved.energy)
    np.testing.assert_allclose(np.triu(solved.systems.penalty[:size, :size]), np.triu(solved.energy), atol=1e-10)
    assert np.linalg.eigvalsh(solved.energy).min() > 0


@pytest.mark.parametrize("seed", range(3))
def test_exact_data_get_the_fixed_strength(seed):
    solved = Solved(0, seed)
    wanted = solved.dense_weights(smoothing._EXACT_STRENGTH)
    np.testing.assert_allclose(solved.weights, wanted, atol=5e-3 * np.abs(wanted).max())
    np.testing.assert_allclose(solved.matrix @ solved.weights, solved.matrix @ wanted, atol=0.02)


def test_the_criterion_is_the_restricted_likelihood_up_to_a_constant():
    solved = Solved(NOISE)
    squares = np.linalg.lstsq(solved.matrix[:, :LINEAR], solved.values)[1][0]
    shared = solved.systems, len(solved.energy), solved.evidence, squares
    assert np.ptp([criterion(*shared, log) - solved.reml(log) for log in np.linspace(0, 10, 6)]) < 0.05


@pytest.mark.parametrize(("seed", "factor"), [(0, 1.0), (1, 1.0), (2, 10.0)])
def test_noisy_data_get_a_multiple_of_the_likeliest_strength(seed, factor):
    solved = Solved(NOISE, seed, factor)
    strength, likeliest = solved.strength, least(solved.reml)
    found = np.log(strength / (smoothing._CAUTION * factor))
    assert abs(found - likeliest) < smoothing._STEP / 4  # The search ends with a parabola through three steps.
    assert solved.reml(found) - solved.reml(likeliest) < 3.84  # Within the 95% confidence interval.
    wanted = solved.dense_weights(strength)
    np.testing.assert_allclose(solved.weights, wanted, atol=5e-3 * np.abs(wanted).max())


def test_the_strength_is_lowered_until_its_cost_is_within_the_budget():
    free = Solved(NOISE, factor=10.0)
    budget = free.cost(free.strength) / 5
    strength = Solved(NOISE, factor=10.0, budget=budget).strength
    assert free.cost(strength) <= budget < free.cost(strength * smoothing._RETREAT)
