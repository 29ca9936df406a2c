"""From a problem to a path of solutions. A new method is a function and a line here."""

from genreg_core.methods.likelihood import maximum_likelihood
from genreg_core.methods.method import Method
from genreg_core.methods.penalized import elastic_net, lasso, ridge

GRID = frozenset({"grid_points", "grid_scale", "min_penalty_fraction", "lambdas"})
ALONG_A_PATH = frozenset({"force", "early_stopping", "initial_solution"})
PENALIZED = GRID | ALONG_A_PATH

METHODS: dict[str, Method] = {
    "lasso": Method("Lasso", lasso, "Penalized", "penalized", PENALIZED | {"adaptive"}),
    "elastic_net": Method(
        "Elastic Net", elastic_net, "Penalized", "penalized", PENALIZED | {"adaptive", "elastic_net_alpha"}
    ),
    "ridge": Method("Ridge", ridge, "Penalized", "penalized", PENALIZED, selects=False),
    "ml": Method(
        "Maximum Likelihood",
        maximum_likelihood,
        "Unpenalized",
        "single",
        frozenset({"firth", "fixed_intercept", "fixed_slope"}),
        selects=False,
        default_validation="none",
    ),
}
