"""What a distribution must say about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from genreg_core.arrays import Bools, Floats
from genreg_core.families.phi import Phi, PowerOfScale
from genreg_core.families.sample import Sample
from genreg_core.numerics import jet
from genreg_core.numerics.jet import Jet, Piecewise, Variable


@dataclass(frozen=True)
class Parameter:
    """A parameter beside the slopes."""

    name: str
    kind: Literal["scale", "excess", "share", "threshold"]
    """A scale is held as its logarithm. An excess or a share is held as it is, so that it can
    rest at exactly 0 and leave again; a share is also below 1. A threshold is reported among the intercepts."""
    power: int = 0
    """Nonzero if phi depends on it: for a scale, the power of it that phi is. Such a parameter stands last."""

    @property
    def bounded(self) -> bool:
        return self.kind in ("excess", "share")

    @property
    def link(self) -> str:
        return "Logit" if self.kind == "share" else "Log"


@dataclass(frozen=True)
class Domain:
    description: str
    holds: Callable[[Floats], Bools]


SCALE = Parameter("Scale", "scale", power=2)
DISPERSION = Parameter("Dispersion", "scale", power=1)
REALS = Domain("numbers", np.isfinite)
POSITIVE = Domain("values above 0", lambda y: y > 0)
COUNTS = Domain("whole numbers from 0 up", lambda y: (y >= 0) & (y == np.round(y)))


@dataclass(frozen=True)
class Shape:
    """The choices that complete a family."""

    n_levels: int = 0
    link: str = "logit"
    quantile: float = 0.5


class Family:
    """A likelihood in the linear predictor and a few other parameters. It never sees the terms."""

    label: ClassVar[str]
    group: ClassVar[str] = "Continuous"
    modelled: ClassVar[str] = "Mean"
    """What the linear predictor describes, as in 'Mean Model Link'."""
    link = "Identity"
    parameters: tuple[Parameter, ...] = ()
    n_predictors = 1

    response: ClassVar[Literal["numbers", "events", "levels"]] = "numbers"
    """Events are either two levels, or counts with trials."""
    domain: ClassVar[Domain] = REALS
    controls: ClassVar[frozenset[str]] = frozenset()
    """The optional keywords of the spec that it takes."""
    needs_trials: ClassVar[bool] = False
    measure: ClassVar[str | None] = "continuous"
    """Likelihoods compare only within one measure. None: the loss is no likelihood, and has no second derivative."""
    has_intercept: ClassVar[bool] = True
    has_reference: ClassVar[bool] = True
    """The response's levels may be reordered."""
    separable: ClassVar[bool] = True
    """A row's likelihood does not involve other rows."""
    least_squares: ClassVar[bool] = False
    """Without censoring, the loss is half the squared error of `working_response`."""
    ratio: str | None = None
    """What exp(slope) is called, where it means something."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    def log_density(self, sample: Sample, eta: Jet, *theta: Jet) -> Jet:
        """Each row's log-likelihood, every constant included."""
        raise NotImplementedError

    def log_survival(self, limit: Floats, eta: Jet, *theta: Jet) -> Jet:
        """log P(Y > limit), for a family that takes censoring."""
        raise NotImplementedError

    def start(self, sample: Sample) -> Sequence[float]:
        """A guess at the intercept-only model: the intercepts, then the parameters."""
        raise NotImplementedError

    def predicted(self, eta: Floats, theta: Floats) -> Floats:
        """The Predicted column, which rises with the linear predictor."""
        return eta

    def distribution(self, eta: Floats, theta: Floats, trials: Floats | None) -> Any:
        """Each row's fitted distribution, with `cdf` and `ppf`; None if the family does not define one."""

    def probabilities(self, eta: Floats, theta: Floats) -> Floats:
        """Levels x rows, for a response of levels, from predictors x rows."""
        raise NotImplementedError

    def working_response(self, sample: Sample) -> Floats | None:
        """The response in the linear predictor's units, under an identity link."""
        return None

    def intercept_rows(self, levels: Sequence[str]) -> Mapping[str, Floats]:
        """The report's intercepts, each as a combination of the fitted intercepts and the parameters."""
        return {"Intercept": np.eye(1, 1 + len(self.parameters))[0]}

    def predictor_names(self, levels: Sequence[str]) -> Sequence[str]:
        """What stands before a term's label, for each linear predictor."""
        return [""]

    def one_sided(self, sample: Sample, levels: Sequence[str]) -> Mapping[str, Bools]:
        """Kinds of row that only ever pull an estimate one way, by what a group made up of one kind has."""
        if sample.upper is not None:
            return {
                "only right-censored rows": np.isinf(sample.upper),
                "only left-censored rows": ~self.domain.holds(sample.y),
            }
        if self.measure not in ("discrete", "mixed"):
            return {}
        if self.response == "numbers":
            return {"only zeros": sample.y == 0}
        return {"no events": sample.y == 0, "only events": sample.y == (1 if sample.trials is None else sample.trials)}

    def coupling(self, likelihood: Jet, terms: Floats) -> Floats:
        """Where rows are not separable: the rest of the summed likelihood's second derivatives, times rows x terms."""
        raise NotImplementedError

    def row_scores(self, likelihood: Jet, terms: Floats) -> Floats:
        """Each row's gradient in the slopes, for the sandwich, where rows are not separable."""
        raise NotImplementedError

    def phi_rule(self, sample: Sample) -> Phi:
        return PowerOfScale(self.parameters[-1].power) if self.parameters and self.parameters[-1].power else Phi()

    def informative(self, sample: Sample) -> Bools:
        """The rows whose exact fit would let a scale collapse."""
        bounded = np.ones(len(sample), bool) if sample.upper is None else np.isfinite(sample.upper - sample.y)
        return bounded & (sample.y != 0) if self.measure == "mixed" else bounded

    def log_likelihood(self, sample: Sample, eta: Floats, theta: Floats) -> Jet:
        """Solutions x rows, from predictors x solutions x rows (offset included) and solutions x parameters.

        The jet's variables are the linear predictors and then the parameters.
        """
        values = [*eta, *theta.T[:, :, None]]
        first, *rest = (Variable(value, index) for index, value in enumerate(values))
        if sample.upper is None or not self.separable:
            return self.log_density(sample, first, *rest)
        return self._censored(sample, sample.upper, first, rest)

    def _censored(self, sample: Sample, upper: Floats, eta: Jet, theta: Sequence[Jet]) -> Jet:
        lower = sample.y
        unbounded_below = ~self.domain.holds(lower)
        exact, right = np.flatnonzero(lower == upper), np.flatnonzero(np.isinf(upper))
        left = np.flatnonzero(unbounded_below)
        between = np.flatnonzero(~unbounded_below & (lower < upper) & np.isfinite(upper))

        def interval(inner: Jet) -> Jet:
            beyond_lower = self.log_survival(lower[between], inner, *theta)
            return beyond_lower + jet.log_complement(self.log_survival(upper[between], inner, *theta) - beyond_lower)

        return Piecewise(
            eta,
            [
                (exact, lambda inner: self.log_density(sample.take(exact), inner, *theta)),
                (right, lambda inner: self.log_survival(lower[right], inner, *theta)),
                (left, lambda inner: jet.log_complement(self.log_survival(upper[left], inner, *theta))),
                (between, interval),
            ],
        )


CENSORING = frozenset({"censor", "censor_code", "response_upper"})


class LogLinear(Family):
    """A family whose mean is the exponential of the linear predictor."""

    link = "Log"
    ratio = "Mean Ratio"

    def predicted(self, eta: Floats, theta: Floats) -> Floats:
        return np.exp(eta)

    def mean_start(self, sample: Sample) -> tuple[float, Floats]:
        """The intercept that matches the total, and each row's mean under it."""
        offset = np.zeros(len(sample)) if sample.offset is None else sample.offset
        exposure = np.exp(offset - offset.max())
        rate = sample.mean(sample.typical) / sample.mean(exposure)
        return float(np.log(rate) - offset.max()), rate * exposure
