"""The training entities in folds, so that each can be scored by a model that never saw it."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit

from kgml._util.arrays import Floats, Ints, Matrix, softmax
from kgml.learners.base import UNLABELLED

_MAX_WORK = 10_000_000  # true cuts times labels, over the entities in the folds
_MAX_SCORES = 2_000_000  # those entities times labels
_MIN_ENTITIES = 500
_MIN_GAIN_OF_NOISE = 3.0  # in log likelihood


class Calibration(NamedTuple):
    """As in `WeightedSum`."""

    temperature: float = 1.0
    noise: float = 0.0


def affordable(rows: Ints, truth: Matrix, labels: int) -> Ints:
    """The rows in a random order, and no more of them than can be scored many times over."""
    most = min(_MAX_WORK / (truth.nnz / truth.shape[0] + 1), _MAX_SCORES) / labels
    return np.random.default_rng(0).permutation(rows)[: max(_MIN_ENTITIES, int(most))]


def folds_of(labels: Ints, truth: Matrix, label_count: int, folds: int) -> list[Ints]:
    """Labelled rows, with each label spread evenly over the folds."""
    rows = affordable(np.flatnonzero(labels != UNLABELLED), truth, label_count)
    rows = rows[np.argsort(labels[rows], stable=True)]
    return [rows[number::folds] for number in range(folds)]


def log_loss(scores: Floats, labels: Ints) -> tuple[float, Floats]:
    """The sum over the entities, and its slope by each score."""
    odds, own = scores - scores.max(axis=1, keepdims=True), (np.arange(len(labels)), labels)
    loss = -odds[own].sum()
    total = np.exp(odds, out=odds) @ np.ones(odds.shape[1])
    odds /= total[:, None]
    odds[own] -= 1
    return float(loss + np.log(total).sum()), odds


def temperature_of(scores: Floats, labels: Ints) -> float:
    """The divisor of held-back entities' scores that makes probabilities most nearly true."""

    def loss(log: float) -> float:
        return float(log**2 / 2 + log_loss(scores / np.exp(log), labels)[0])

    found = minimize_scalar(loss, bounds=(-2, 12), options={"xatol": 1e-3})
    return round(float(np.exp(found.x)), 3)


def calibration_of(scores: Floats, labels: Ints) -> Calibration:
    """A temperature and, where it clearly helps, a share of labels that are given at random.

    If some entities have any of many labels, whatever their evidence, a temperature can't say so:
    it flattens the weak answers too much, and still leaves the strong ones too sure.
    """
    alone, count = temperature_of(scores, labels), scores.shape[1]
    if count <= 2:
        return Calibration(alone)
    ahead = scores - scores[np.arange(len(labels)), labels][:, None]

    def loss(point: Floats) -> tuple[float, Floats]:
        odds, noise = ahead / np.exp(point[0]), expit(point[1])
        shares = softmax(odds)
        told = (1 - noise) * shares[np.arange(len(labels)), labels]
        own = told + noise / count
        by_heat = point[0] - (told / own) @ np.einsum("ij,ij->i", shares, odds)
        by_noise = (told / own - (1 - noise)).sum()
        return float(point[0] ** 2 / 2 - np.log(own).sum()), np.array([by_heat, by_noise])

    start, bounds = np.array([np.log(alone), -2]), [(-2, 12), (-9, 3)]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5)
    without = np.log(alone) ** 2 / 2 + log_loss(scores / alone, labels)[0]
    if without - found.fun < _MIN_GAIN_OF_NOISE:
        return Calibration(alone)
    return Calibration(round(float(np.exp(found.x[0])), 3), round(float(expit(found.x[1])), 4))
