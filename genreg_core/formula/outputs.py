"""From the linear predictors to the columns that `Model.predict` gives."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from genreg_core.formula.expressions import Expression, Function, Largest, Likeliest, Step, call, times, total
from genreg_core.formula.predictors import linear_predictors
from genreg_core.inference.model import Model

BACKWARD: dict[str, Function] = {
    "log": "exp",
    "sqrt": "square",
    "square": "sqrt",
    "reciprocal": "reciprocal",
    "exp": "log",
}
LARGEST_EXPONENT = 700.0
"""Excel and most databases give an error where an exponential overflows."""


def _capped_exp(value: Expression, cap: float) -> Expression:
    return call("exp", times(-1.0, Largest((times(-1.0, value), -cap))))


def _logistic(value: Expression) -> Expression:
    return call("reciprocal", total(1.0, _capped_exp(times(-1.0, value), LARGEST_EXPONENT)))


def _extreme_value(value: Expression) -> Expression:
    return total(1.0, times(-1.0, call("exp", times(-1.0, _capped_exp(value, 6.0)))))


INVERSE_LINKS: dict[str, tuple[Callable[[Step], Expression], float]] = {
    "Identity": (lambda linear: linear, 1.0),
    "Log": (lambda linear: call("exp", linear), math.e),
    "Identity, on log Y": (lambda linear: call("exp", linear), math.e),
    "Logit": (_logistic, 1 / (1 + 1 / math.e)),
    "Probit": (lambda linear: call("normal_cdf", linear), math.erfc(-math.sqrt(0.5)) / 2),
    "Complementary Log-Log": (_extreme_value, -math.expm1(-math.e)),
}
"""By `Family.link`, each with its value at 1."""


def _softmax(linear: Sequence[Step], theta: Sequence[float]) -> list[Expression]:
    top = Step("top", Largest((*linear, 0.0)))
    log_odds: list[Expression] = [*linear, 0.0]
    odds = [Step(f"odds{i}", call("exp", total(own, times(-1.0, top)))) for i, own in enumerate(log_odds, 1)]
    share = Step("share", call("reciprocal", total(*odds)))
    return [times(own, share) for own in odds]


def _cumulative(linear: Sequence[Step], theta: Sequence[float]) -> list[Expression]:
    at_most = [Step(f"at_most{i}", _logistic(total(linear[0], shift))) for i, shift in enumerate([0.0, *theta], 1)]
    bounds: list[Expression] = [0.0, *at_most, 1.0]
    return [total(upper, times(-1.0, lower)) for lower, upper in pairwise(bounds)]


LEVEL_LINKS = {"Logit of each level against the last": _softmax, "Cumulative Logit": _cumulative}


def _predicted(model: Model, linear: Step) -> Step:
    """Zero inflation, and the mean of a distribution of log Y, only multiply the inverse link by a constant."""
    inverse, at_one = INVERSE_LINKS[model.family.link]
    multiplier = float(model.family.predicted(np.ones(1), model.theta)[0] / at_one)
    value = times(1.0 if abs(multiplier - 1) < 1e-15 else multiplier, inverse(linear))
    if transform := model.spec.transform.get(model.spec.response):
        value = call(BACKWARD[transform], value)
    return value if isinstance(value, Step) else Step("predicted", value)


def outputs(model: Model) -> dict[str, Expression]:
    """By column title, in the order of `Model.predict`."""
    predictors = linear_predictors(model)
    names = ["linear"] if len(predictors) == 1 else [f"linear{i}" for i in range(1, len(predictors) + 1)]
    linear = list(map(Step, names, predictors))
    columns: dict[str, Expression] = {}
    if model.family.response == "levels":
        chances = LEVEL_LINKS[model.family.link](linear, model.theta.tolist())
    else:
        event = columns["Predicted"] = _predicted(model, linear[0])
        chances = [total(1.0, times(-1.0, event)), event]
    if model.levels:
        steps = [c if isinstance(c, Step) else Step(f"probability{i}", c) for i, c in enumerate(chances, 1)]
        by_level = dict(zip(model.levels, steps, strict=True))
        columns["Most Likely" if columns else "Predicted"] = Likeliest(by_level, Step("highest", Largest(tuple(steps))))
        columns |= {f"Prob[{level}]": step for level, step in by_level.items()}
    return columns
