"""One solution of a fit, with everything that the report sections share about it."""

from dataclasses import replace

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints
from genreg_core.errors import InputError
from genreg_core.fitted import Fitted
from genreg_core.inference.covariance import Covariance, covariance_of
from genreg_core.inference.model import Model, scoring_spec
from genreg_core.inference.support import Unsupported, unsupported_tests
from genreg_core.methods.likelihood import freed
from genreg_core.methods.local import LocalFit
from genreg_core.numerics.threads import lazy
from genreg_core.validation.criteria import parameter_counts


class Solution:
    """Arrays cover only this solution's own terms. Callers work inside `computing()`."""

    def __init__(self, fitted: Fitted, solution_id: int | None = None) -> None:
        count = len(fitted.solutions)
        solution_id = fitted.initial if solution_id is None else solution_id
        if not isinstance(solution_id, int | np.integer) or not 0 <= solution_id < count:
            raise InputError(f"There is no Solution ID {solution_id}. Choose one from 0 to {count - 1}.", "solution")
        self.fitted, self.id = fitted, int(solution_id)
        self.path = fitted.solutions.solution(self.id)
        """A path of one."""
        self.terms: Ints = self.path.terms
        self.coefficients: Floats = self.path.coefficients[0]
        """Predictors x (1 + terms), on the original scale."""
        self.theta: Floats = self.path.theta[0]
        self._predictors: dict[str, Floats] = {}

    @lazy
    def active_effects(self) -> Ints:
        nonzero = (self.path.active[0] | (self.coefficients[:, 1:] != 0)).any(axis=0)
        return np.unique(self.fitted.design.effect_of_term[self.terms[nonzero]])

    def predictors(self, set_name: str) -> Floats:
        """Predictors x the set's rows, offset included."""
        if set_name not in self._predictors:
            problem = self.fitted.data.problems[set_name]
            eta = self.path.predictors(problem.columns(self.terms).matrix)[:, 0]
            self._predictors[set_name] = eta if problem.sample.offset is None else eta + problem.sample.offset
        return self._predictors[set_name]

    @lazy
    def local(self) -> LocalFit:
        spec, path = self.fitted.spec, self.path
        if spec.fixed_intercept is not None:
            path = replace(
                path, coefficients=np.concatenate([0 * path.coefficients[..., :1], path.coefficients[..., 1:]], axis=-1)
            )
        return self.fitted.method.local(freed(self.fitted.data.problem, spec), path)

    @lazy
    def n_parameters(self) -> float:
        return float(parameter_counts(self.fitted.data.problem, self.path, self.fitted.spec)[0])

    @property
    def error_df(self) -> float | None:
        """N - p where the tests are t and F; None where they are Wald chi-squares."""
        if not self.fitted.is_ordinary_least_squares or self.fitted.uses_sandwich:
            return None
        return self.fitted.data.problem.sample.count - (self.n_parameters - 1)

    @lazy
    def covariance(self) -> Covariance:
        if self.fitted.method.kind == "ensemble":  # its spread gives prediction limits, but supports no test
            spread = self.local.part.scaling.to_scaled(self.path.details["deviations"])
            return Covariance(spread, np.zeros((len(spread), len(self.theta))), np.ones(self.coefficients.shape, bool))
        return covariance_of(self.local, sandwich=self.fitted.uses_sandwich, error_df=self.error_df)

    @lazy
    def factor(self) -> Floats:
        """The covariance's factor on the original scale: its rows x predictors x (1 + terms)."""
        return self.local.part.scaling.to_original(self.covariance.coefficients)

    @lazy
    def unsupported(self) -> Unsupported:
        return unsupported_tests(self.fitted, self.local, self.factor)

    @lazy
    def tested(self) -> Bools:
        """Predictors x (1 + terms): the estimates that get a standard error."""
        estimated = np.column_stack([np.full(len(self.coefficients), self.local.part.intercept), self.path.active[0]])
        return estimated & ~self.covariance.undetermined & ~self.unsupported.mask[:, [0, *(1 + self.terms)]]

    def model(self, *, with_covariance: bool = True) -> Model:
        """This solution alone, needing only the columns of its active effects."""
        fitted = self.fitted
        span = fitted.design.terms_of(self.active_effects)
        kept = np.isin(self.terms, span)
        columns = np.concatenate([[True], kept])
        factor = None
        if with_covariance:
            flat = self.factor[..., columns].reshape(len(self.factor), self.coefficients[:, columns].size)
            factor = np.hstack([flat, self.covariance.theta])
        return Model(
            scoring_spec(fitted.spec),
            fitted.design.restricted(self.active_effects),
            fitted.data.levels,
            np.searchsorted(span, self.terms[kept]),
            self.coefficients[:, columns],
            self.theta,
            factor,
            self.error_df,
            fitted.data.problem.sample.count,
        )
