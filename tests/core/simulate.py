"""Seeded tables for every family, drawn with scipy and numpy rather than with the code under test."""

import numpy as np
import pandas as pd
from scipy import special, stats

# The other parameters that the tables are drawn with, as the report shows them.
TRUTH = {
    "normal": {"Scale": 0.7},
    "t5": {"Scale": 0.7},
    "cauchy": {"Scale": 0.5},
    "beta": {"Dispersion": 0.1},
    "exponential": {},
    "gamma": {"Dispersion": 0.3},
    "lognormal": {"Scale": 0.6},
    "weibull": {"Scale": 0.6},
    "binomial": {},
    "beta_binomial": {"Dispersion": 0.15},
    "multinomial": {},
    "ordinal": {},
    "poisson": {},
    "negative_binomial": {"Dispersion": 0.5},
    "zi_poisson": {"Zero Inflation": 0.25},
    "zi_negative_binomial": {"Dispersion": 0.3, "Zero Inflation": 0.25},
    "zi_binomial": {"Zero Inflation": 0.25},
    "zi_beta_binomial": {"Dispersion": 0.1, "Zero Inflation": 0.25},
    "zi_gamma": {"Dispersion": 0.3, "Zero Inflation": 0.25},
    "cox": {},
    "quantile": {},
}
WITH_TRIALS = ("beta_binomial", "zi_binomial", "zi_beta_binomial")
TRIALS = 12


def scipy_law(name, eta, parameters, trials=TRIALS):
    """The distribution that the docs define, without zero inflation."""
    scale, dispersion = parameters.get("Scale"), parameters.get("Dispersion")
    mean, share = np.exp(eta), special.expit(eta)
    laws = {
        "normal": lambda: stats.norm(eta, scale),
        "quantile": lambda: stats.laplace(eta, 0.5),
        "t5": lambda: stats.t(5, eta, scale),
        "cauchy": lambda: stats.cauchy(eta, scale),
        "beta": lambda: stats.beta(share / dispersion, (1 - share) / dispersion),
        "exponential": lambda: stats.expon(scale=mean),
        "cox": lambda: stats.expon(scale=1 / mean),
        "gamma": lambda: stats.gamma(1 / dispersion, scale=mean * dispersion),
        "lognormal": lambda: stats.lognorm(scale, scale=mean),
        "weibull": lambda: stats.weibull_min(1 / scale, scale=mean),
        "binomial": lambda: stats.binom(trials if name in WITH_TRIALS else 1, share),
        "beta_binomial": lambda: stats.betabinom(
            trials, share * (1 / dispersion - 1), (1 - share) * (1 / dispersion - 1)
        ),
        "poisson": lambda: stats.poisson(mean),
        "negative_binomial": lambda: stats.nbinom(1 / dispersion, 1 / (1 + dispersion * mean)),
    }
    return laws[name.removeprefix("zi_")]()


def draw(name, eta, generator, parameters=None):
    parameters = parameters or TRUTH[name]
    if name == "ordinal":
        return np.searchsorted([-1.0, 0.2, 1.5], generator.logistic(size=len(eta)) - eta)
    if name == "multinomial":
        return (np.column_stack([eta, -eta / 2, 0 * eta]) + generator.gumbel(size=(len(eta), 3))).argmax(axis=1)
    y = scipy_law(name, eta, parameters).rvs(random_state=generator)
    y = np.clip(y, 1e-12, 1 - 1e-12) if name == "beta" else y
    return y * (generator.random(len(eta)) >= parameters.get("Zero Inflation", 0))


def simulated(name, n_rows=200, n_terms=5, slopes=(0.8, -0.5), seed=1, correlation=0.3, parameters=None):
    """A table with columns x0, x1, ... and y, and the keywords that fit it."""
    generator = np.random.default_rng(seed)
    shared = generator.normal(size=(n_rows, 1))
    x = np.sqrt(1 - correlation) * generator.normal(size=(n_rows, n_terms)) + np.sqrt(correlation) * shared
    table = pd.DataFrame(x, columns=[f"x{i}" for i in range(n_terms)])
    keywords = {"response": "y", "effects": list(table.columns), "distribution": name}
    extra = {"y": draw(name, 0.6 + x[:, : len(slopes)] @ np.array(slopes), generator, parameters)}
    if name in WITH_TRIALS:
        extra["n"], keywords["trials"] = TRIALS, "n"
    return pd.concat([table, pd.DataFrame(extra)], axis=1), keywords


def censored(table, keywords, seed=2):
    """The same table, with about a third of its rows right-censored."""
    limit = np.random.default_rng(seed).permutation(table["y"].to_numpy()) + table["y"].std() / 3
    changed = table.assign(y=np.minimum(table["y"], limit), censored=(table["y"] > limit).astype(int))
    return changed, keywords | {"censor": "censored"}
