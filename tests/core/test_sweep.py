"""Every distribution, method and validation that the menus offer together gives a finite report."""

import numpy as np
import pytest

import genreg_core as gr
from genreg_core.choices import menus
from genreg_core.families import FAMILIES
from tests.core.simulate import simulated

QUICK = {"grid_points": 3, "min_penalty_fraction": 0.6, "folds": 2, "ensemble_size": 2}


def allowed(choices):
    return [choice.name for choice in choices if choice.reason is None]


@pytest.mark.parametrize("name", FAMILIES)
def test_every_allowed_combination(name):
    table, keywords = simulated(name, 90, 1, (0.5,), seed=4)
    table = table.assign(split=np.arange(90) % 3, site=np.arange(90) % 2)
    for method in allowed(menus(table, keywords).methods):
        chosen = keywords | {"method": method}
        for validation in {*allowed(menus(table, chosen).validations), "column"}:
            roles = {"column": {"validation_column": "split"}, "loo": {"fold_group": "site"}}.get(validation, {})
            if validation not in allowed(menus(table, chosen | roles).validations):
                continue
            fit = gr.fit(table, **chosen, **roles, **QUICK, validation=validation)
            report, where = fit.report(), f"{method}, {validation}"
            assert np.isfinite(fit.coefficients).all(axis=None), where
            assert validation == "none" or np.isfinite(fit.path["Criterion"][fit.best]), where
            assert np.isfinite(report["Model Fit Detail"].iloc[:4]).all(axis=None), where
            assert np.isfinite(report["Parameter Estimates for Original Predictors"]["Estimate"]).all(), where
