"""Synthetic tables made by arithmetic alone, so that stored reference values outlive any random generator."""

import numpy as np
import pandas as pd
from scipy import special


def uniform(n_rows, stream):
    return ((np.arange(1, n_rows + 1) + 7 * stream) ** 3 * (2 * stream + 7919) % 10_007 + 0.5) / 10_007


def mixed_table(n_rows=200):
    """Two categorical and two continuous predictors, with a response of each kind."""
    x, z, noise = (special.ndtri(uniform(n_rows, stream)) for stream in (1, 2, 3))
    site, shift = (5 * uniform(n_rows, 4) ** 1.5).astype(int), (3 * uniform(n_rows, 5)).astype(int)
    x = x + 0.3 * site
    eta = np.array([-0.8, 0.5, 0.0, 0.7, -0.3])[site] + 0.6 * x + 0.4 * x * (shift == 1) - 0.3
    logistic = eta + special.logit(uniform(n_rows, 6))
    return pd.DataFrame(
        {
            "site": np.array(list("abcde"))[site],
            "shift": np.array(["day", "late", "night"])[shift],
            "x": x,
            "z": 50 + 10 * z,
            "y": eta + noise,
            "event": 1 * (logistic > 0),
            "count": np.floor(-np.log(uniform(n_rows, 7)) * np.exp(eta / 2 + 0.7)),
            "time": -np.log(uniform(n_rows, 8)) * np.exp(-eta),
            "share": special.expit((eta + noise) / 2),
            "grade": np.array(["g1", "g2", "g3"])[np.digitize(logistic, [-0.5, 1])],
            "trials": 30,
        }
    )


def wide_table(n_rows=60, n_terms=500, seed=0):
    """Three strong terms among many."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(n_rows, n_terms))
    return pd.DataFrame(x).add_prefix("x").assign(y=x[:, :3] @ [3, -3, 3] + random.standard_t(5, n_rows))


def polynomial_table():
    """Ten raw powers of one column, which are dependent to about seven digits."""
    random = np.random.default_rng(0)
    x = random.uniform(1, 3, 300)
    return pd.DataFrame({f"p{k}": x**k for k in range(1, 11)}).assign(y=np.sin(4 * x) + random.normal(size=300) / 10)
