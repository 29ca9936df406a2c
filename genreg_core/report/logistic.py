"""The classic tables of an unpenalized logistic fit, and likelihood ratio tests for any unpenalized likelihood.

Events with trials count trial by trial, so these tables equal those of the table with a row for each trial.
"""

import numpy as np
import pandas as pd
from scipy import special

from genreg_core.arrays import Floats
from genreg_core.families.sample import Sample
from genreg_core.fitted import Fitted
from genreg_core.inference.measures import null_losses
from genreg_core.inference.replicates import can_test_lack_of_fit, observations, patterns_of
from genreg_core.inference.solution import Solution
from genreg_core.methods.likelihood import fit_terms
from genreg_core.report import formatting
from genreg_core.report.blocks import Block, Table, Text
from genreg_core.report.estimates import TEST_KINDS, effect_index
from genreg_core.report.least_squares import LACK_OF_FIT, NO_REPLICATES, OBSERVATIONS, assumptions
from genreg_core.report.section import Section
from genreg_core.studies.likelihood_ratios import chi_squares, is_quick

LIKELIHOOD_RATIOS = "Effect Likelihood Ratio Tests"
STUDY = "likelihood_ratios"
SPARSE_PATTERNS = 5
"""With fewer observations than this in the average pattern, the chi-square distribution is a poor guide."""


def _trials(sample: Sample) -> Floats:
    return sample.mass if sample.trials is None else sample.mass * sample.trials


def _log_orderings(fitted: Fitted) -> dict[str, float]:
    """For each set, the binomial coefficients' part of the log-likelihood, which single trials lack."""

    def of(sample: Sample) -> float:
        if sample.trials is None:
            return 0.0
        return float(
            sample.mass @ -(np.log1p(sample.trials) + special.betaln(sample.y + 1, sample.trials - sample.y + 1))
        )

    return {name: of(problem.sample) for name, problem in fitted.data.problems.items()}


def _full_loss(solution: Solution, set_name: str = "Training") -> float:
    fitted = solution.fitted
    return solution.path.neg_log_likelihoods(fitted.data.problems[set_name])[0] + fitted.once(_log_orderings)[set_name]


def _reduced_losses(fitted: Fitted) -> dict[str, float]:
    """Of the model without slopes, refitted on each set. It has an intercept only if the model has one."""
    losses = fitted.once(null_losses)
    if not fitted.spec.intercept:
        problems = fitted.data.problems.items()
        losses = {name: fit_terms(own, np.arange(0)).path.neg_log_likelihoods(own)[0] for name, own in problems}
    return {name: loss + fitted.once(_log_orderings)[name] for name, loss in losses.items()}


def _trial_captions(fitted: Fitted) -> tuple[str, ...]:
    caption = "Each trial counts as an observation here, whereas Model Fit Detail counts rows."
    return (caption,) if fitted.spec.trials else ()


def _chi_square_test(titles: tuple[str, str, str], losses: tuple[float, float], df: list[float]) -> pd.DataFrame:
    """From the -LogLikelihoods of a larger and a smaller model. The test stands in the first row."""
    gain = max(losses[1] - losses[0], 0.0) if df[0] else 0.0
    chi_square = 2 * gain if df[0] else np.nan
    columns = {
        "-LogLikelihood": [gain, *losses],
        "DF": df,
        "ChiSquare": [chi_square, np.nan, np.nan],
        "Prob > ChiSquare": [special.chdtrc(df[0], chi_square), np.nan, np.nan],
    }
    return pd.DataFrame(columns, pd.Index(titles, name="Source", dtype=object))


def whole_model_test(solution: Solution) -> list[Table]:
    fitted, losses = solution.fitted, (_full_loss(solution), solution.fitted.once(_reduced_losses)["Training"])
    frame = _chi_square_test(("Difference", "Full", "Reduced"), losses, [solution.path.active.sum(), np.nan, np.nan])
    share, count = frame.iloc[0, 0] / losses[1], _trials(fitted.data.problem.sample).sum() * fitted.data.weight_unit
    beneath = (f"RSquare (U): {formatting.number(share)}", f"{OBSERVATIONS}: {formatting.count(count)}")
    captions = beneath + _trial_captions(fitted) + assumptions(fitted)
    return [Table("Whole Model Test", frame.rename_axis("Model"), TEST_KINDS, captions=captions)]


def _outcomes(sample: Sample, n_levels: int) -> Floats:
    """Levels x rows: how often each row has each level."""
    if sample.trials is not None:
        return sample.mass * np.array([sample.trials - sample.y, sample.y])
    return sample.mass * (sample.y == np.arange(n_levels)[:, None])


def _details_of(solution: Solution, set_name: str) -> dict[str, float]:
    fitted, sample = solution.fitted, solution.fitted.data.problems[set_name].sample
    probabilities = fitted.family.probabilities(solution.predictors(set_name), solution.theta)
    outcomes, shortfall = _outcomes(sample, len(probabilities)), 1 - probabilities
    full, count = _full_loss(solution, set_name), outcomes.sum()
    null = fitted.once(null_losses)[set_name] + fitted.once(_log_orderings)[set_name]
    hits = np.take_along_axis(outcomes, probabilities.argmax(axis=0)[None], axis=0).sum()
    return {
        "Entropy RSquare": 1 - full / fitted.once(_reduced_losses)[set_name],
        "Generalized RSquare": np.expm1(2 * (full - null) / count) / np.expm1(-2 * null / count),
        "Mean -Log p": full / count,
        "RMSE": np.sqrt((outcomes * shortfall**2).sum() / count),
        "Mean Abs Dev": (outcomes * shortfall).sum() / count,
        "Misclassification Rate": max(1 - hits / count, 0.0),
    }


def fit_details(solution: Solution) -> list[Table]:
    frame = pd.DataFrame({name: _details_of(solution, name) for name in solution.fitted.data.problems})
    return [Table("Fit Details", frame.rename_axis("Measure"), captions=_trial_captions(solution.fitted))]


def _n_levels(fitted: Fitted) -> int:
    return len(fitted.data.levels) or 2


def lack_of_fit(solution: Solution) -> list[Block]:
    fitted, patterns, n_levels = solution.fitted, patterns_of(solution), _n_levels(solution.fitted)
    n_observations, fitted_df = observations(fitted).sum(), float(solution.path.active.sum())
    saturated_df = patterns.count * (n_levels - 1) - (solution.n_parameters - fitted_df)
    if saturated_df <= fitted_df or patterns.count >= n_observations:
        return [NO_REPLICATES]
    cells = np.array([patterns.totals(level) for level in _outcomes(fitted.data.problem.sample, n_levels)])
    saturated = -special.xlogy(cells, cells / cells.sum(axis=0)).sum() + 0.0
    df = [saturated_df - fitted_df, saturated_df, fitted_df]
    frame = _chi_square_test((LACK_OF_FIT, "Saturated", "Fitted"), (saturated, _full_loss(solution)), df)
    captions = assumptions(fitted)
    if n_observations < SPARSE_PATTERNS * patterns.count:
        each = formatting.brief(n_observations / patterns.count)
        captions += (f"A setting of the predictors has {each} observations on average: too few to trust the p-value.",)
    return [Table(LACK_OF_FIT, frame[["DF", *frame.columns.drop("DF")]], TEST_KINDS, captions=captions)]


def iteration_history(solution: Solution) -> list[Table]:
    fitted, captions = solution.fitted, []
    if fitted.method.kind == "single":
        history = fitted.solutions.details["iterations"]
    else:
        history = fit_terms(fitted.data.problem, solution.terms).path.details["iterations"]
        captions.append("Newton's steps when this step's model is fitted afresh.")
    losses = history + fitted.once(_log_orderings)["Training"]
    index = pd.RangeIndex(1, 1 + len(losses), name="Iteration")
    frame = pd.DataFrame({"-LogLikelihood": losses, "Change": np.diff(losses, prepend=np.nan)}, index)
    return [Table("Iteration History", frame, captions=(*captions, *_trial_captions(fitted)))]


def likelihood_ratio_tests(solution: Solution) -> list[Block]:
    fitted, active = solution.fitted, solution.path.active[0]
    study = fitted.studies.get(STUDY)
    if study and solution.id in study["solutions"]:
        chi_square = study["chi_squares"][study["solutions"] == solution.id][0]
    elif is_quick(fitted, len(solution.terms)):
        chi_square = chi_squares(solution)
    else:
        text = "Refits are slow on these data, so this step was not tested. To test it, relaunch with its effects."
        return [Text(LIKELIHOOD_RATIOS, (text,), actions=(("Go to the best step", fitted.best),))]
    df = np.bincount(fitted.design.effect_of_term[solution.terms], active.sum(axis=0), len(chi_square)).astype(int)
    columns = {
        "Nparm": fitted.design.widths * len(active),
        "DF": df,
        "L-R ChiSquare": chi_square,
        "Prob > ChiSquare": special.chdtrc(df, chi_square),
    }
    frame = pd.DataFrame(columns, fitted.once(effect_index))
    return [Table(LIKELIHOOD_RATIOS, frame, TEST_KINDS, dimmed=(df == 0).tolist(), captions=assumptions(fitted))]


def _is_logistic(fitted: Fitted) -> bool:
    """Unpenalized, with a probability for each level and no dispersion or inflation."""
    plain = all(parameter.kind == "threshold" for parameter in fitted.family.parameters)
    return fitted.method.unpenalized and fitted.family.response != "numbers" and plain


def _is_at_maximum(fitted: Fitted) -> bool:
    """Firth's estimates are not, so differences of their likelihoods are no tests."""
    return fitted.method.unpenalized and fitted.family.measure is not None and not fitted.spec.firth


def _has_model_tests(fitted: Fitted) -> bool:
    return _is_logistic(fitted) and _is_at_maximum(fitted)


def _has_replicates(fitted: Fitted) -> bool:
    single = _has_model_tests(fitted) and fitted.method.kind == "single"
    return single and can_test_lack_of_fit(fitted, _n_levels(fitted) - 1, Solution(fitted).n_parameters)


def _has_quick_steps(fitted: Fitted) -> bool:
    steps = _is_at_maximum(fitted) and fitted.method.kind == "steps"
    return steps and is_quick(fitted, int(fitted.solutions.active.any(axis=1).sum(axis=1).max()))


SECTIONS = (
    Section("Iteration History", iteration_history, _is_logistic),
    Section("Whole Model Test", whole_model_test, _has_model_tests, opened=True),
    Section("Fit Details", fit_details, _is_logistic, opened=True),
    Section(LACK_OF_FIT, lack_of_fit, _has_replicates, opened=True),
    Section(LACK_OF_FIT, lack_of_fit, lambda fitted: _has_model_tests(fitted) and fitted.method.kind == "steps"),
    Section(LIKELIHOOD_RATIOS, likelihood_ratio_tests, _has_quick_steps, "Estimates"),
    Section(
        LIKELIHOOD_RATIOS,
        likelihood_ratio_tests,
        lambda fitted: _is_at_maximum(fitted) and not _has_quick_steps(fitted),
        "Estimates",
        study=STUDY,
    ),
)
