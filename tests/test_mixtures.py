import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse import csr_array

from kgml.learners.base import UNLABELLED
from kgml.learners.em import expectation_maximisation
from kgml.learners.mixtures import Bernoullis, Gaussians, Poissons, fit_mixture


def stored(values, known):
    return csr_array((values[known].astype(float), np.nonzero(known)), values.shape)


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(4, 40), st.integers(2, 4))
def test_the_likelihood_never_falls(seed, rows, k):
    random = np.random.default_rng(seed)
    known, counts = random.random((rows, 3)) < 0.7, random.poisson([0.3, 3, 900], (rows, 3))
    families = [
        Bernoullis(csr_array(known * 1.0)),
        Gaussians(stored(random.normal(size=(rows, 3)).round(), known)),
        Poissons(stored(counts, known), np.array([False, True, True])),
    ]
    for chosen in (families, *([family] for family in families)):
        fitted = fit_mixture(chosen, random.integers(k, size=rows), k, seed)
        assert len(fitted.likelihoods) > 2
        assert np.diff(fitted.likelihoods).min() > -1e-7
        assert fitted.memberships.sum(axis=1) == pytest.approx(1)


def test_likelihoods_are_scipys_and_skip_what_is_missing():
    values, known = np.array([[0, 3], [2, 7], [0, 0]]), np.array([[0, 1], [1, 0], [0, 1]], bool)
    rates = np.array([[0.5], [4.0]])
    poissons = Poissons(stored(values, known), np.array([False, True])).log_likelihood(rates)
    counted = known | [True, False]
    assert poissons[:, 0] == pytest.approx((stats.poisson.logpmf(values, rates.T) * counted).sum(1))
    normals = Gaussians(stored(values, known)).log_likelihood((rates, rates**2))
    expected = (stats.norm.logpdf(values, rates.T, rates.T) * known).sum(axis=1)
    assert normals[:, 0] == pytest.approx(expected)
    flags = Bernoullis(csr_array(known * 1.0)).log_likelihood(rates / 5)
    assert flags[:, 0] == pytest.approx(stats.bernoulli.logpmf(known, rates.T / 5).sum(axis=1))


SHARES = [0.5, 0.3, 0.2]
COMPONENT = np.repeat([0, 1, 2], [2500, 1500, 1000])


def recovered(family):
    """From a guess that knows nothing: the parameters, the largest component first."""
    mixture = fit_mixture([family], np.arange(5000) % 3, 3).model
    order = np.argsort(-mixture.shares)
    assert mixture.shares[order] == pytest.approx(SHARES, abs=0.03)
    return np.array(mixture.parameters[0])[..., order]


def test_three_planted_poissons_are_recovered():
    rates = np.array([[2.0, 10, 25]])
    counts = np.random.default_rng(0).poisson(rates.T[COMPONENT])
    found = recovered(Poissons(csr_array(counts), np.array([False])))
    assert found == pytest.approx(rates, rel=0.05)


def test_planted_gaussians_are_recovered_though_values_are_missing():
    random = np.random.default_rng(0)
    means, deviations = np.array([[-1, 0.5, 2], [0, 1, -1]]), np.array([[0.3, 0.5, 0.2]] * 2)
    values = random.normal(means.T[COMPONENT], deviations.T[COMPONENT])
    found, variances = recovered(Gaussians(stored(values, random.random(values.shape) < 0.8)))
    assert found == pytest.approx(means, abs=0.05)
    assert np.sqrt(variances) == pytest.approx(deviations, abs=0.03)


def test_planted_chances_are_recovered():
    random = np.random.default_rng(0)
    chances = random.choice([0.1, 0.5, 0.9], (12, 3))
    flags = random.random((5000, 12)) < chances.T[COMPONENT]
    assert recovered(Bernoullis(csr_array(flags * 1.0))) == pytest.approx(chances, abs=0.06)


def test_labelled_rows_keep_their_labels_and_unlabelled_ones_move_the_model():
    values = np.append([-1, 1], np.random.default_rng(0).normal([-3, 3] * 200))[:, None]
    labels = np.append([1, 0], np.full(400, UNLABELLED))

    def fit(weight):
        return expectation_maximisation(
            lambda weights: (weights * values).sum(axis=0) / weights.sum(axis=0),
            lambda means: stats.norm.logpdf(values, means),
            (labels[:, None] == [0, 1]) * 1.0,
            labels=labels,
            unlabelled_weight=weight,
        )

    assert fit(0).model.tolist() == [1, -1]
    assert fit(1).model == pytest.approx([3, -3], abs=0.2)
    assert 1 < fit(0.005).model[0] < 2.2
    assert fit(0.005).memberships[:2].tolist() == [[0, 1], [1, 0]]
    assert np.diff(fit(0.005).likelihoods).min() >= 0
