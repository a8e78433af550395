"""Widens groups' means and covariates' effects where subjects vary more than the model allows.

Real subjects are neither normal nor independent in their parameters, and the posterior of a group's mean is then
narrower than its variation from sample to sample. The sandwich estimate of that variation needs no such assumption.
"""

from __future__ import annotations

import numpy as np

from peakshift.inference.hierarchical.convergence import thinned
from peakshift.inference.hierarchical.population import Population, State
from peakshift.runtime import Array

DRAWS_FOR_SCORES = 250  # from each chain


def stretches(population: Population, draws: State) -> Array:
    """(parameters, groups + covariates): the sandwich standard error of each coefficient over its posterior SD."""
    some = thinned(draws, DRAWS_FOR_SCORES)
    mean, sd = population.expected(some)
    z = (some.subjects - mean) / sd
    # The slopes of each subject's marginal log likelihood in their mean and log spread (Fisher's identity).
    by_mean, by_spread = (z / sd).mean(1), (z**2 - 1).mean(1)
    variances = np.zeros((len(z), population.design.shape[1]))
    for group in range(population.groups):
        inside, columns = population.group == group, [group, *range(population.groups, variances.shape[1])]
        by_coefficients = population.design[inside][:, columns].T[:, None] * by_mean[:, inside]
        scores = np.concatenate([*by_coefficients, by_spread[:, inside]])
        unknowns = [*(draws.coefficients[..., column] for column in columns), np.log(draws.spreads[..., group])]
        influences = np.cov(np.concatenate(unknowns))[: -len(z)] @ (scores - scores.mean(1, keepdims=True))
        variances[:, columns] += (influences**2).sum(1).reshape(len(columns), -1).T
    return np.sqrt(variances / draws.coefficients.var(1))


def widened(population: Population, draws: State) -> State:
    """Never narrower than the posterior, since with few subjects the sandwich is itself too narrow."""
    extra = np.fmax(stretches(population, draws), 1) - 1
    return draws.shifted(extra[:, None] * (draws.coefficients - np.median(draws.coefficients, axis=1, keepdims=True)))
