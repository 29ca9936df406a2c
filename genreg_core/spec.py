"""What to fit: one schema for Python keywords, saved JSON, command-line options and the page's form."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from genreg_core.errors import InputError

DEFAULT_SEED = 20_240_601
ROLES = (
    "response",
    "response_upper",
    "freq",
    "weight",
    "offset",
    "exposure",
    "trials",
    "censor",
    "validation_column",
    "fold_group",
    "fold_time",
)


def level_label(value: object) -> str:
    """The text that stands for a value as a level, so that 2, 2.0 and '2' are one level."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value)


def _as_sequence(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _as_effects(value: Any) -> Any:
    """In one pass, since a validator for each of 20,000 effects would cost more than fitting them."""
    effects = _as_sequence(value)
    return [(e,) if isinstance(e, str | int) else e for e in effects] if isinstance(effects, Iterable) else effects


Names = Annotated[tuple[str, ...], BeforeValidator(_as_sequence)]
Effects = Annotated[tuple[Annotated[tuple[str, ...], Field(min_length=1)], ...], BeforeValidator(_as_effects)]
Level = Annotated[str, BeforeValidator(level_label)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Transform = Literal["log", "sqrt", "square", "reciprocal", "exp"]
InitialSolution = Literal["best", "smallest_green", "largest_green", "smallest_yellow", "largest_yellow"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class RowFilter(Frozen):
    """Keeps the rows whose value in a column passes a comparison."""

    column: str
    operator: Literal["<", "<=", ">", ">=", "in", "not in"]
    values: Annotated[tuple[Level, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])]


class Spec(Frozen):
    """The keywords of `fit`. A field left at None is settled from the data when the model is fitted."""

    response: str = Field(description="The column to model.")
    effects: Effects | None = Field(
        default=None,
        description="Columns, and lists of columns for products. Default: every usable column without a role.",
    )

    categorical: Names = Field(default=(), description="Columns to treat as unordered levels.")
    ordinal: Names = Field(default=(), description="Columns to treat as ordered levels.")
    continuous: Names = Field(
        default=(), description="Columns to treat as numbers; cells that are not numbers are missing."
    )
    levels: dict[str, tuple[Level, ...]] = Field(default={}, description="The order of each column's levels.")
    reference: dict[str, Level] = Field(
        default={}, description="The level that the others are compared with. Default: last."
    )
    merge_levels: dict[str, dict[Level, Level]] = Field(
        default={}, description="For each column, levels to rename or merge."
    )
    pool_rare: dict[str, Annotated[int, Field(ge=2)]] = Field(
        default={}, description="For each column, levels with fewer training rows than this are pooled as Other."
    )
    splines: dict[str, Annotated[int, Field(ge=2, le=30)]] = Field(
        default={}, description="Columns that enter as natural cubic splines, each with its number of terms."
    )
    transform: dict[str, Transform] = Field(
        default={}, description="A transformation for the response or for predictors."
    )
    missing: Literal["exclude", "informative"] = Field(
        default="exclude", description="Leave out rows with a missing predictor, or model the missingness."
    )
    filters: tuple[RowFilter, ...] = Field(default=(), description="Conditions that a row must meet to be used.")
    exclude_rows: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        default=(), description="Rows to leave out, counted from 1."
    )

    distribution: str | None = Field(
        default=None, description="The response's distribution. Default: chosen from its values."
    )
    link: Literal["logit", "probit", "cloglog"] = Field(default="logit", description="The link of a binomial response.")
    event: Level | None = Field(
        default=None, description="The modelled level of a two-level response. Default: the last."
    )
    quantile: Fraction = Field(default=0.5, description="The quantile that quantile regression models.")
    freq: str | None = Field(default=None, description="A column that says how many times each row is repeated.")
    weight: str | None = Field(default=None, description="A column of relative row weights.")
    offset: str | None = Field(default=None, description="A column added to the linear predictor.")
    exposure: str | None = Field(default=None, description="A column whose logarithm is added to the linear predictor.")
    trials: str | None = Field(default=None, description="The number of trials, when the response counts events.")
    censor: str | None = Field(default=None, description="A column that marks right-censored rows.")
    censor_code: Level = Field(default="1", description="The value of the censor column that marks a censored row.")
    response_upper: str | None = Field(
        default=None,
        description="Upper limits of a censored response, which then holds the lower ones. Empty is unbounded.",
    )

    intercept: bool = Field(default=True, description="Fit an intercept.")
    center_polynomials: bool = Field(default=True, description="Centre continuous columns inside products.")
    coding: Literal["indicator", "effect"] = Field(default="indicator", description="How levels become terms.")
    fixed_intercept: float | None = Field(
        default=None, description="Hold the intercept of a least-squares line at this value."
    )
    fixed_slope: float | None = Field(default=None, description="Hold the slope of a least-squares line at this value.")

    method: str = Field(default="lasso", description="The estimation method.")
    adaptive: bool = Field(default=False, description="Penalize each term inversely to its unpenalized estimate.")
    firth: bool = Field(
        default=False, description="Apply Firth's bias correction to a maximum-likelihood binomial fit."
    )
    force: Effects = Field(default=(), description="Effects that are never penalized or removed.")
    heredity: bool = Field(default=False, description="Admit a product only with the effects that it contains.")
    early_stopping: bool = Field(
        default=False, description="End the path once ten steps in a row fail to improve the best."
    )
    elastic_net_alpha: float = Field(
        default=0.99, gt=0, le=1, description="The lasso's share of the elastic net penalty."
    )
    grid_points: int = Field(default=150, ge=2, le=2000, description="The number of solutions on the path.")
    grid_scale: Literal["sqrt", "linear", "log"] | None = Field(
        default=None, description="The spacing of the penalties. Default: sqrt, or log for ridge."
    )
    min_penalty_fraction: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="The last penalty as a fraction of the first. Default: 0 where that fit exists.",
    )
    lambdas: tuple[Annotated[float, Field(ge=0)], ...] | None = Field(
        default=None, min_length=1, max_length=2000, description="Your own decreasing grid of penalties."
    )
    entry: float = Field(default=0.05, gt=0, le=1, description="Stepwise: the p-value below which an effect enters.")
    stay: float = Field(default=0.05, gt=0, le=1, description="Stepwise: the p-value above which an effect leaves.")
    direction: Literal["both", "forward", "backward"] = Field(
        default="both", description="Stepwise: which moves are allowed."
    )
    max_terms: int | None = Field(
        default=None, ge=1, description="Forward selection and best subset: the largest model."
    )
    ensemble_size: int = Field(default=200, ge=2, le=10_000, description="SVEM: the number of models averaged.")

    validation: str | None = Field(default=None, description="How the best solution is chosen. Default: AICc.")
    validation_column: str | None = Field(default=None, description="A column that assigns rows to sets or to folds.")
    folds: int = Field(default=5, ge=2, description="The number of folds for KFold.")
    holdback: Fraction = Field(default=0.3, description="The share of rows that Holdback sets aside.")
    fold_group: str | None = Field(
        default=None, description="Rows that share a value of this column are held out together."
    )
    fold_time: str | None = Field(
        default=None, description="A column of times; held-out rows are later than fitted ones."
    )
    seed: int = Field(default=DEFAULT_SEED, ge=0, description="The seed of every random choice.")
    initial_solution: InitialSolution = Field(default="best", description="The solution that the report shows first.")

    covariance: Literal["sandwich", "information"] | None = Field(
        default=None, description="The source of standard errors. Default: sandwich if penalized or weighted."
    )
    significance: Fraction = Field(
        default=0.05, description="The significance level, which sets the confidence limits."
    )

    @field_validator("lambdas")
    @classmethod
    def _must_decrease(cls, lambdas: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if lambdas and any(later >= earlier for earlier, later in pairwise(lambdas)):
            raise ValueError("list the penalties from the largest to the smallest, without repeats")
        return lambdas

    @property
    def roles(self) -> dict[str, str]:
        """The columns that have a role, by keyword."""
        return {role: column for role in ROLES if (column := getattr(self, role)) is not None}


def parse_spec(keywords: dict[str, Any]) -> Spec:
    """Build a Spec, turning the first fault into an InputError that names its keyword."""
    try:
        return Spec.model_validate(keywords)
    except ValidationError as error:
        fault = error.errors()[0]
        field = str(fault["loc"][0]) if fault["loc"] else None
        if fault["type"] == "extra_forbidden":
            hints = get_close_matches(str(fault["loc"][-1]), Spec.model_fields, n=1)
            message = f"There is no setting '{fault['loc'][-1]}'." + "".join(f" Did you mean '{h}'?" for h in hints)
        elif field == "response" and keywords.get("response") is None:
            message = "Choose a response column."
        else:
            remedy = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            message = f"The setting {field} cannot be {fault['input']!r:.80}: {remedy[0].lower()}{remedy[1:]}."
        raise InputError(message, field) from None
