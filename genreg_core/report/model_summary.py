"""What was fitted, with which settings, and how well."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from genreg_core.choices import controls
from genreg_core.design.transforms import transformed_name
from genreg_core.fitted import Fitted
from genreg_core.inference.measures import measures
from genreg_core.inference.solution import Solution
from genreg_core.report.blocks import NumberKind, Table
from genreg_core.report.section import Section

ROLE_TITLES = {
    "response_upper": "Upper Limit",
    "trials": "Trials",
    "censor": "Censor",
    "freq": "Freq",
    "weight": "Weight",
    "offset": "Offset",
    "exposure": "Exposure",
    "validation_column": "Validation Column",
    "fold_group": "Fold Group",
    "fold_time": "Fold Time",
}
SETTING_TITLES = {
    "elastic_net_alpha": "Elastic Net Alpha",
    "entry": "Entry p-value",
    "stay": "Stay p-value",
    "direction": "Direction",
    "ensemble_size": "Ensemble Size",
    "max_terms": "Largest Model",
    "heredity": "Effect Heredity",
    "early_stopping": "Early Stopping",
}
GRID_SCALES = {"sqrt": "Square Root", "linear": "Linear", "log": "Log"}
COUNTS: dict[str, NumberKind] = dict.fromkeys(("Number of rows", "Sum of Frequencies", "Number of Parameters"), "count")


def value_table(title: str, values: Mapping[str, object], kinds: Mapping[str, NumberKind] | None = None) -> Table:
    """A table of one Value column."""
    column = pd.Series(list(values.values()), pd.Index(list(values), name="Measure", dtype=object), dtype=object)
    return Table(title, column.infer_objects().to_frame("Value"), kinds or {})


def _description(fitted: Fitted) -> Table:
    spec, family, sample = fitted.spec, fitted.family, fitted.data.sample
    taken = controls(spec)
    lines: dict[str, object] = {"Response": transformed_name(spec.response, spec.transform.get(spec.response))}
    if spec.event is not None:
        lines["Event"] = spec.event
    elif family.n_predictors > 1:
        lines["Reference Level"] = fitted.data.levels[-1]
    lines |= {
        "Distribution": family.label,
        "Estimation Method": fitted.method_label,
        "Validation Method": fitted.validation.label,
    }
    if "quantile" in taken:
        lines["Quantile"] = spec.quantile
    lines[f"{family.modelled} Model Link"] = family.link
    lines |= {f"{p.name} Model Link": p.link for p in reversed(family.parameters) if p.kind != "threshold"}
    lines |= {title: spec.roles[role] for role, title in ROLE_TITLES.items() if role in spec.roles}
    if spec.censor:
        lines["Censor Code"] = spec.censor_code
    if spec.censor or spec.response_upper:
        lines["Censored Rows"] = int(sample.freq @ ~sample.exact)
    if fitted.selection.spread is not None:
        lines["Folds"] = int(fitted.data.folds.max()) + 1
    if "holdback" in taken:
        lines["Holdback"] = spec.holdback
    if "seed" in taken and not spec.fold_time:
        lines["Random Seed"] = str(spec.seed)
    return value_table("Model Summary", lines)


def _fit_detail(solution: Solution) -> Table:
    has_likelihood, columns = solution.fitted.family.measure is not None, {}
    for name in solution.fitted.data.problems:
        found = measures(solution, name)
        columns[name] = {
            "Number of rows": found.n_rows,
            "Sum of Frequencies": found.sum_of_frequencies,
            "-LogLikelihood" if has_likelihood else "Objective Function": found.neg_log_likelihood,
            "Number of Parameters": found.n_parameters,
        }
        if has_likelihood:
            columns[name] |= {"BIC": found.bic, "AICc": found.aicc, "Generalized RSquare": found.generalized_r_square}
    return Table("Model Fit Detail", pd.DataFrame(columns, dtype=float).rename_axis("Measure"), COUNTS)


def model_summary(solution: Solution) -> list[Table]:
    return [solution.fitted.once(_description), _fit_detail(solution)]


def estimation_details(solution: Solution) -> list[Table]:
    fitted = solution.fitted
    spec, lambdas, taken = fitted.spec, fitted.solutions.lambdas, controls(fitted.spec)
    lines: dict[str, object] = {title: getattr(spec, key) for key, title in SETTING_TITLES.items() if key in taken}
    lines = {title: value for title, value in lines.items() if value is not None}
    if lambdas is not None:
        lines["Number of Grid Points"] = len(lambdas)
        default_scale = "sqrt" if fitted.method.selects else "log"
        lines["Grid Scale"] = "Given" if spec.lambdas else GRID_SCALES[spec.grid_scale or default_scale]
        lines["Minimum Penalty Fraction"] = float(lambdas[-1] / lambdas[0]) if lambdas[0] else np.nan
    if spec.force:
        lines["Forced Effects"] = ", ".join("*".join(effect) for effect in spec.force)
    if "initial_solution" in taken:
        lines["Initial Displayed Solution"] = spec.initial_solution.replace("_", " in ").capitalize()
    lines["Solution ID"] = solution.id
    if lambdas is not None:
        lines["Lambda"] = float(lambdas[solution.id])
    return [value_table("Estimation Details", lines)]


def headline(solution: Solution) -> Table:
    """The few figures that stand beside the plots."""
    fitted, selection = solution.fitted, solution.fitted.selection
    lines: dict[str, object] = {"Nonzero Terms": int(solution.path.active.sum())}
    if fitted.solutions.lambdas is not None:
        lines["Lambda"] = float(fitted.solutions.lambdas[solution.id])
    found = {name: measures(solution, name) for name in fitted.data.problems}
    if selection.title:
        lines[selection.title] = float(selection.criterion[solution.id])
    elif fitted.family.measure:
        lines["AICc"] = found["Training"].aicc
    if fitted.family.measure is None:
        lines["Objective Function"] = found["Training"].neg_log_likelihood
    else:
        titles = {name: "Generalized RSquare" if name == "Training" else f"{name} RSquare" for name in found}
        lines |= {titles[name]: measured.generalized_r_square for name, measured in found.items()}
    return value_table("Headline", lines, {"Nonzero Terms": "count"})


SUMMARY = Section("Model Summary", model_summary, group="Summary", opened=True, other_tables=("Model Fit Detail",))
DETAILS = Section(
    "Estimation Details", estimation_details, lambda fitted: fitted.method.kind != "single", "Summary", opened=True
)
SECTIONS = (SUMMARY, DETAILS)
