"""Synthetic tables, and plain reference fits, that the selection tests share."""

import numpy as np
import pandas as pd
from scipy import special

STEP_METHODS = ("forward", "pruned_forward", "two_stage", "backward", "best_subset", "stepwise")
METHODS = (*STEP_METHODS, "double_lasso", "svem_lasso", "svem_forward")
ESTIMATES = "Parameter Estimates for Original Predictors"


def correlated(seed, rows=80, terms=7):
    """Columns x0, x1... that share two factors, so that greedy searches go astray, and responses y and event."""
    random = np.random.default_rng(seed)
    x = 0.5 * random.normal(size=(rows, terms)) + random.normal(size=(rows, 2)) @ random.normal(size=(2, terms))
    signal = x @ (random.normal(size=terms) * (random.random(terms) < 0.6))
    signal *= 1.5 / (signal.std() or 1)
    table = pd.DataFrame(x + 3).add_prefix("x")
    return table.assign(y=signal + random.normal(size=rows), event=1 * (signal > random.logistic(size=rows)))


def predictors(table):
    return [name for name in table if name.startswith("x")]


def settings(method):
    """Keywords for a method, with an ensemble kept small."""
    return {"method": method, **({"ensemble_size": 4} if method.startswith("svem") else {})}


def models(fit):
    """Each solution's set of terms."""
    labels = np.array(fit.design.term_labels)[fit.solutions.terms]
    return [set(labels[active.any(axis=0)]) for active in fit.solutions.active]


def with_ones(table, columns):
    return np.column_stack([np.ones(len(table)), table[sorted(columns)]])


def squared_error(table, columns, *, intercept=True):
    x = with_ones(table, columns)[:, 1 - intercept :]
    return float(((table["y"] - x @ np.linalg.lstsq(x, table["y"])[0]) ** 2).sum())


def logistic(table, columns):
    """The slopes, their information, and the -LogLikelihood."""
    x, y = with_ones(table, columns), table["event"].to_numpy()
    slopes = np.zeros(x.shape[1])
    for _ in range(15):
        p = special.expit(x @ slopes)
        information = (x.T * p * (1 - p)) @ x
        slopes += np.linalg.solve(information, x.T @ (y - p))
    return slopes, information, float(np.logaddexp(0, x @ slopes).sum() - y @ x @ slopes)


def rao(table, columns, added):
    p = special.expit(with_ones(table, columns) @ logistic(table, columns)[0])
    x = with_ones(table, {*columns, *added})
    score = x.T @ (table["event"].to_numpy() - p)
    return float(score @ np.linalg.solve((x.T * p * (1 - p)) @ x, score))
