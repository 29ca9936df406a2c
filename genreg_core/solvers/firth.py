"""Firth's bias-reduced logistic regression, whose estimates stay finite under separation."""

from dataclasses import replace
from itertools import islice

import numpy as np

from genreg_core.solvers.loss import Loss
from genreg_core.solvers.newton import MOST_STEPS, Maximum, newton_steps
from genreg_core.solvers.penalty import ElasticNet
from genreg_core.solvers.terms import leverages

SETTLED = 1e-17


def maximize_with_firth(loss: Loss) -> Maximum:
    """Its score is the plain one after each row gains h/2 events in h more trials, with h that row's leverage."""
    sample, x = loss.sample, loss.start()
    trials = np.ones(len(sample)) if sample.trials is None else sample.trials
    history = []
    for _ in range(5 * MOST_STEPS):
        variance = -loss.by_row(loss.likelihood(x[None]).second(0, 0))[0]
        extra = leverages(loss.terms, sample.mass * variance) / sample.mass
        padded = Loss(loss.terms, loss.family, replace(sample, y=sample.y + extra / 2, trials=trials + extra))
        steps = list(islice(newton_steps(padded, ElasticNet.none(loss.layout), 0.0, x, len(x)), 1))
        if not steps:
            break
        x = steps[0][0].x
        history.append(loss.value_and_gradient(x)[0])
        if steps[0][0].decrease < SETTLED:
            return Maximum(x, True, False, tuple(history))
    return Maximum(x, False, False, tuple(history))
