"""What the sampler is checked against: BlackJAX's NUTS on the whole posterior, and data whose truth is known."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from itertools import count

import numpy as np

from peakshift.inference.hierarchical.joint import Joint
from peakshift.inference.hierarchical.population import SPREAD_SHAPE, State
from peakshift.runtime import Array, jax, jnp, precise

TUNING = 60
ACCEPTANCE = 0.8
WARM_UP = 300
"""Iterations. BlackJAX's default is 1,000."""


class WholePosterior:
    """Every unknown at once, as a general sampler takes it: a position is a State on unbounded scales."""

    def __init__(self, joint: Joint, centred: bool) -> None:
        self._joint, self._population, self._centred = joint, joint.population, centred

    def position_of(self, state: State) -> State:
        mean, sd = self._population.expected(state)
        subjects = state.subjects if self._centred else (state.subjects - mean) / sd
        coefficients = state.coefficients / self._population.coefficient_sd
        return State(subjects, coefficients, np.log(state.spreads), state.shared)

    def state_at(self, position: State) -> State:
        coefficients = position.coefficients * self._population.coefficient_sd
        state = position._replace(coefficients=coefficients, spreads=jnp.exp(position.spreads))
        mean, sd = self._population.expected(state)
        return state if self._centred else state._replace(subjects=mean + sd * position.subjects)

    def log_density(self, position: State) -> Array:
        from jax.scipy.stats import gamma, norm

        population, state = self._population, self.state_at(position)
        scale = population.expected_spread[:, None, None] / SPREAD_SHAPE
        parts = [
            gamma.logpdf(state.spreads, SPREAD_SHAPE, scale=scale) + position.spreads,
            norm.logpdf(position.subjects, *(population.expected(state) if self._centred else (0, 1))),
            norm.logpdf(position.coefficients),
            norm.logpdf(state.shared),
            self._joint.traceable(state.subjects, state.shared),
        ]
        return sum(part.sum() for part in parts)


def warm_up(joint: Joint, centred: bool) -> None:
    """BlackJAX's own adaptation of one chain, from a start like ours, so that its cost can be counted."""
    import blackjax

    whole = WholePosterior(joint, centred)
    start = whole.position_of(joint.population.draw(np.random.default_rng(0), 1, shrink=0.5))
    with precise():
        adaptation = blackjax.window_adaptation(blackjax.nuts, whole.log_density)
        (state, _), _ = adaptation.run(jax.random.key(0), start, WARM_UP)
        assert np.isfinite(np.asarray(state.logdensity))


def nuts(joint: Joint, guide: State, centred: bool, seed: int = 0) -> Iterator[State]:
    """One chain's draws, of which the first `TUNING` set the step size and are to be discarded.

    It is spared the rest of a warm-up: it starts at one of the draws in `guide`, whose variances are its metric.
    """
    import blackjax
    from blackjax.adaptation.step_size import dual_averaging_adaptation
    from jax.flatten_util import ravel_pytree

    whole = WholePosterior(joint, centred)
    positions, log_density = whole.position_of(guide), whole.log_density
    begin, adapt, settle = dual_averaging_adaptation(ACCEPTANCE)

    @jax.jit
    def step(index: Array, current: Array, tuning: Array) -> tuple[Array, Array, State]:
        size = jnp.where(index < TUNING, jnp.exp(tuning.log_step_size), settle(tuning))
        variances = ravel_pytree(State(*(part.var(1) for part in positions)))[0]
        key = jax.random.fold_in(jax.random.key(seed), index)
        current, report = blackjax.nuts(log_density, size, variances).step(key, current)
        adapted = adapt(tuning, report.acceptance_rate)
        tuning = jax.tree.map(lambda *pair: jnp.where(index < TUNING, *pair), adapted, tuning)
        return current, tuning, whole.state_at(current.position)

    with precise():
        current = jax.jit(lambda start: blackjax.nuts.init(start, log_density))(positions.take([-1]))
        tuning = jax.tree.map(np.asarray, begin(0.02))
    for index in count():
        with precise():
            current, tuning, state = step(index, current, tuning)
        yield State(*map(np.asarray, state))


def rehearsal(joint: Joint, generator: np.random.Generator) -> tuple[Joint, State]:
    """The same model and priors, with responses that come from a draw of those priors; and that draw."""
    study = joint.study
    while True:  # the posterior, too, rules out learning that diverges
        truth = joint.population.draw(generator, 1)
        batch = truth.take(np.zeros(joint.batch, int))
        if np.isfinite(joint.raw(batch.subjects, batch.shared)).all():
            break
    level, p = joint.expect(batch.subjects, batch.shared)[0], joint.response(batch.subjects, batch.shared)
    drawn = study.measurement.likelihood.draw(generator, level, p, study.responses)[0]
    other = copy(joint)
    other.study = copy(study)
    other.study.observed = study.observed._replace(responses=study.observed.responses._replace(value=drawn))
    return other, truth
