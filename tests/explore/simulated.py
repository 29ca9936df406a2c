"""Tables drawn from each distribution, so that the right model is known."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import special

import genreg_core as gr
from genreg_core.families import FAMILIES

EFFECTS = ["x", "z", "group"]


def predictors(n, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"x": random.normal(size=n), "z": random.uniform(1, 5, n)})
    table["group"] = random.choice(["a", "b", "c"], n, p=[0.5, 0.3, 0.2])
    return table, 0.8 * table["x"].to_numpy() - 0.2 * table["z"].to_numpy() + 0.6 * (table["group"] == "b").to_numpy()


def _responses(eta, random):
    n, mean, chance = len(eta), np.exp(eta + 1), special.expit(eta)
    kept = random.random(n) > 0.25
    varied = random.beta(4 * chance, 4 * (1 - chance))
    utilities = np.stack([eta, -eta, 0 * eta]) + random.gumbel(size=(3, n))
    return {
        "normal": 3 * eta + random.normal(size=n),
        "t5": 3 * eta + random.standard_t(5, n),
        "cauchy": 3 * eta + random.standard_cauchy(n),
        "quantile": 3 * eta + random.normal(size=n),
        "beta": random.beta(20 * chance, 20 * (1 - chance)),
        "exponential": random.exponential(mean),
        "gamma": random.gamma(3, mean / 3),
        "lognormal": np.exp(eta + random.normal(size=n) / 2),
        "weibull": mean * random.weibull(2, n),
        "cox": mean * random.weibull(2, n),
        "binomial": np.where(random.random(n) < chance, "yes", "no"),
        "beta_binomial": random.binomial(12, varied),
        "multinomial": np.array(["bus", "car", "rail"])[utilities.argmax(axis=0)],
        "ordinal": np.digitize(2 * eta + random.logistic(size=n), [-2, -0.5, 1]),
        "poisson": random.poisson(mean),
        "negative_binomial": random.poisson(random.gamma(2, mean / 2)),
        "zi_poisson": random.poisson(mean) * kept,
        "zi_negative_binomial": random.poisson(random.gamma(2, mean / 2)) * kept,
        "zi_binomial": random.binomial(12, chance) * kept,
        "zi_beta_binomial": random.binomial(12, varied) * kept,
        "zi_gamma": random.gamma(3, mean / 3) * kept,
    }


def table_of(distribution, n=600, censored=False):
    """The table, and the keywords that fit it rightly."""
    table, eta = predictors(n)
    random = np.random.default_rng(1)
    table["y"] = _responses(eta, random)[distribution]
    keywords = {"response": "y", "effects": EFFECTS, "distribution": distribution}
    if FAMILIES[distribution].needs_trials:
        table["trials"], keywords["trials"] = 12, "trials"
    if censored:
        limit = random.uniform(table["y"].quantile(0.1), table["y"].quantile(0.99), n)
        table["lost"], table["y"], keywords["censor"] = 1 * (table["y"] > limit), np.minimum(table["y"], limit), "lost"
    return table, keywords


@cache
def fit_of(distribution, n=600, censored=False, **settings):
    table, keywords = table_of(distribution, n, censored)
    return gr.fit(table, **keywords | {"method": "ml"} | settings)


def series(report, section, name=None, mark=None, block=0):
    found = report.blocks(section)[block].series
    return next(one for one in found if name in (None, one.name) and mark in (None, one.mark))
