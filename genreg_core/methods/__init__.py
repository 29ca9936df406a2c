"""From a problem to a path of solutions. A new method is a function and a line here."""

from collections.abc import Callable

from genreg_core.families.base import Family
from genreg_core.methods.dantzig import dantzig, needs_normal
from genreg_core.methods.double_lasso import double_lasso
from genreg_core.methods.group_lasso import GroupedFit, group_lasso
from genreg_core.methods.likelihood import maximum_likelihood
from genreg_core.methods.method import Method, Request
from genreg_core.methods.path import Path
from genreg_core.methods.penalized import elastic_net, lasso, ridge
from genreg_core.methods.steps.best_subset import best_subset
from genreg_core.methods.steps.single_terms import backward, forward, pruned_forward, two_stage
from genreg_core.methods.steps.stepwise import stepwise
from genreg_core.methods.svem import svem_forward, svem_lasso
from genreg_core.solvers.problem import Problem

GRID = frozenset({"grid_points", "grid_scale", "min_penalty_fraction", "lambdas"})
ALONG_A_PATH = frozenset({"force", "early_stopping", "initial_solution"})
PENALIZED = GRID | ALONG_A_PATH
NET = PENALIZED | {"adaptive", "heredity"}
ENSEMBLE = frozenset({"force", "seed", "ensemble_size", "heredity"})


def needs_likelihood(family: type[Family]) -> str | None:
    return None if family.measure else f"{family.label} has no likelihood to choose terms by."


def _by_steps(label: str, fit: Callable[[Problem, Request], Path], *controls: str) -> Method:
    return Method(label, fit, "Selection", "steps", ALONG_A_PATH | {"heredity", *controls}, refusal=needs_likelihood)


METHODS: dict[str, Method] = {
    "lasso": Method("Lasso", lasso, "Penalized", "penalized", NET, lasso_share=lambda spec: 1.0),
    "elastic_net": Method(
        "Elastic Net",
        elastic_net,
        "Penalized",
        "penalized",
        NET | {"elastic_net_alpha"},
        lasso_share=lambda spec: spec.elastic_net_alpha,
    ),
    "ridge": Method("Ridge", ridge, "Penalized", "penalized", PENALIZED, selects=False),
    "double_lasso": Method(
        "Double Lasso", double_lasso, "Penalized", "penalized", PENALIZED | {"adaptive"}, refusal=needs_likelihood
    ),
    "group_lasso": Method(
        "Group Lasso",
        group_lasso,
        "Penalized",
        "penalized",
        PENALIZED | {"adaptive"},
        refusal=needs_likelihood,
        local=GroupedFit,
    ),
    "dantzig": Method("Dantzig Selector", dantzig, "Penalized", "penalized", PENALIZED, refusal=needs_normal),
    "ml": Method(
        "Maximum Likelihood",
        maximum_likelihood,
        "Unpenalized",
        "single",
        frozenset({"firth", "fixed_intercept", "fixed_slope"}),
        selects=False,
        default_validation="none",
    ),
    "forward": _by_steps("Forward Selection", forward, "max_terms"),
    "pruned_forward": _by_steps("Pruned Forward Selection", pruned_forward, "max_terms"),
    "two_stage": _by_steps("Two Stage Forward Selection", two_stage, "max_terms"),
    "backward": _by_steps("Backward Elimination", backward),
    "best_subset": _by_steps("Best Subset", best_subset, "max_terms"),
    "stepwise": _by_steps("Stepwise", stepwise, "entry", "stay", "direction"),
    "svem_lasso": Method("SVEM Lasso", svem_lasso, "Ensembles", "ensemble", ENSEMBLE, default_validation="none"),
    "svem_forward": Method(
        "SVEM Forward Selection",
        svem_forward,
        "Ensembles",
        "ensemble",
        ENSEMBLE | {"max_terms"},
        default_validation="none",
        refusal=needs_likelihood,
    ),
}
