"""Ridge fits by marginal likelihood, against the exact Gaussian one and scikit-learn."""

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from surfrbf.stats.core.losses import Loss, Multinomial
from surfrbf.stats.core.shrinkage import Prior, fit_shrunk

pytestmark = pytest.mark.quick


def test_the_gaussian_fit_maximizes_the_restricted_likelihood():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(80), rng.normal(size=(80, 10))])
    prior = Prior(np.repeat([0, 1, 2], [1, 5, 5]), np.append(1, np.tile(0.5 ** np.arange(5), 2)))
    y = design @ (np.repeat([3, 2, 0.4], [1, 5, 5]) * rng.normal(size=11)) + rng.normal(size=80)
    contrasts = np.linalg.qr(design[:, :1], "complete").Q[:, 1:]
    columns, centered = contrasts.T @ design, contrasts.T @ y

    def minus_log_likelihood(logs):
        covariance = np.exp(logs[0]) * np.eye(79) + columns * np.exp(logs[prior.parts]) * prior.shape @ columns.T
        return (centered @ np.linalg.solve(covariance, centered) + np.linalg.slogdet(covariance)[1]) / 2

    best = minimize(minus_log_likelihood, np.zeros(3))
    fit = fit_shrunk(design, Loss(y[:, None], "identity"), prior)
    assert fit.evidence == pytest.approx(-best.fun - np.log(80) / 2, abs=0.02)
    assert np.allclose(fit.variances[[1, 6]], np.exp(best.x[1:]), rtol=0.1)


def test_the_multinomial_fit_is_the_ridge_at_its_variance():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    labels = (X @ rng.normal(size=(4, 5)) + rng.gumbel(size=(300, 5))).argmax(axis=1)
    design, loss = np.column_stack([np.ones(300), X]), Multinomial(np.eye(5)[labels], "logit")
    fit = fit_shrunk(design, loss, Prior(np.array([0, 1, 1, 1, 1]), np.ones(5)))
    twin = LogisticRegression(C=fit.variances[1], tol=1e-8).fit(X, labels)
    assert np.allclose(loss.mean(design @ fit.coefficients), twin.predict_proba(X), atol=5e-3)
