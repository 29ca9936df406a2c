"""Which distributions, methods and validations go together, and why the others do not."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from genreg_core.arrays import Ints
from genreg_core.data.source import Source, as_table
from genreg_core.errors import InputError, quoted
from genreg_core.families import FAMILIES
from genreg_core.methods import METHODS
from genreg_core.numerics.threads import computing
from genreg_core.preparation.naming import with_table_names
from genreg_core.preparation.response import read_sample, suggest_distribution
from genreg_core.preparation.rows import used_rows
from genreg_core.spec import ROLES, Spec, parse_spec
from genreg_core.validation import VALIDATIONS

REGISTRIES: dict[str, Mapping[str, Any]] = {"distribution": FAMILIES, "method": METHODS, "validation": VALIDATIONS}
_DECLARED = frozenset().union(*(entry.controls for registry in REGISTRIES.values() for entry in registry.values()))
OPTIONAL_CONTROLS = _DECLARED - {"trials", "censor", "response_upper", "transform"}
"""The keywords that only some choices take. Role columns are always offered, since they open up distributions."""

FAMILY_SETTINGS = {
    "trials": "Trials",
    "censor": "a Censor column",
    "response_upper": "upper limits",
    "link": "that link",
}
METHOD_SETTINGS = {
    "adaptive": "Adaptive",
    "heredity": "Effect Heredity",
    "max_terms": "a largest model",
    "firth": "Firth's correction",
    "fixed_intercept": "a fixed intercept",
    "fixed_slope": "a fixed slope",
}


def _is_set(spec: Spec, keyword: str) -> bool:
    return bool(getattr(spec, keyword) != Spec.model_fields[keyword].default)


def refusal(spec: Spec, keyword: str) -> str | None:
    """Why the spec's distribution, method or validation is impossible, given the choices before it."""
    family = FAMILIES[spec.distribution or ""]
    if keyword == "distribution":
        for setting, name in FAMILY_SETTINGS.items():
            if _is_set(spec, setting) and setting not in family.controls:
                return f"{family.label} does not take {name}."
        if family.needs_trials and not spec.trials:
            return f"{family.label} needs a Trials column."
        if spec.response in spec.transform and (
            "transform" not in family.controls or spec.censor or spec.response_upper
        ):
            condition = " with censoring" if "transform" in family.controls else ""
            return f"{family.label} does not take a transformed response{condition}."
        return None
    method = METHODS[spec.method]
    if keyword == "method":
        return method.refusal(family)
    validation = VALIDATIONS[spec.validation or ""]
    if validation.criterion and family.measure is None:
        return f"{family.label} has no likelihood, so no {validation.label}."
    if validation.needs_lambdas and method.kind != "penalized":
        return f"{validation.label} judges penalties, and {method.label} has none."
    if validation.reads_column and not spec.validation_column:
        return "Choose a validation column first."
    if validation.sets and spec.validation_column:
        return "The validation column already says which rows are held back."
    return None


def default_validation(spec: Spec, wide: bool) -> str:
    """`wide`: more effects than rows. A greedy search then outruns what a criterion charges."""
    if spec.validation_column:
        return "column"
    method = METHODS[spec.method]
    if not VALIDATIONS[method.default_validation].criterion:
        return method.default_validation
    without_likelihood = FAMILIES[spec.distribution or ""].measure is None
    needs_folds = without_likelihood or spec.fold_group or spec.fold_time or (wide and method.kind == "steps")
    return "kfold" if needs_folds else method.default_validation


def check_names(spec: Spec) -> None:
    for keyword, registry in REGISTRIES.items():
        if (name := getattr(spec, keyword)) is not None and name not in registry:
            raise InputError(f"There is no {keyword} '{name}'. Choose one of: {', '.join(registry)}.", keyword)


def check_combination(spec: Spec) -> None:
    """For a spec whose distribution and validation are settled."""
    for keyword in REGISTRIES:
        if reason := refusal(spec, keyword):
            raise InputError(f"{reason} Change that, or choose another {keyword}.", keyword)
    family, method = FAMILIES[spec.distribution or ""], METHODS[spec.method]
    for setting, name in METHOD_SETTINGS.items():
        if _is_set(spec, setting) and setting not in controls(spec):
            raise InputError(f"{family.label} {method.label} does not take {name}. Turn it off.", setting)
    if spec.censor and spec.response_upper:
        raise InputError("Give either a Censor column or upper limits, not both.", "censor")
    if spec.fold_group and spec.fold_time:
        raise InputError("Folds follow either groups or time, not both. Clear one.", "fold_time")
    validation = VALIDATIONS[spec.validation or ""]
    for role in ("fold_group", "fold_time"):
        if getattr(spec, role) and validation.holds_out and role not in validation.controls:
            raise InputError(
                f"{validation.label} cannot follow '{getattr(spec, role)}'. Choose KFold or Holdback.", role
            )
    if spec.exposure and family.link != "Log" and not family.ratio and family.response != "events":
        raise InputError(
            f"Exposure multiplies a mean, and {family.label} has no log link. Use Offset instead.", "exposure"
        )
    for kinds in (("categorical", "continuous"), ("ordinal", "continuous")):
        if both := set(getattr(spec, kinds[0])) & set(getattr(spec, kinds[1])):
            raise InputError(f"{quoted(sorted(both))} cannot be both {' and '.join(kinds)}. Choose one.", kinds[0])


def controls(spec: Spec) -> frozenset[str]:
    """The optional keywords that this spec's choices take."""
    family, method = FAMILIES[spec.distribution or ""], METHODS[spec.method]
    taken = set(family.controls | method.controls | VALIDATIONS[spec.validation or ""].controls)
    if not ("firth" in family.controls & method.controls and spec.link == "logit"):
        taken.discard("firth")
    if not (family.least_squares and family.link == "Identity" and not spec.censor and not spec.response_upper):
        taken -= {"fixed_intercept", "fixed_slope"}
    if not spec.censor:
        taken.discard("censor_code")
    if spec.trials:
        taken.discard("event")
    return frozenset(taken)


@dataclass(frozen=True)
class Choice:
    name: str
    label: str
    group: str
    reason: str | None
    """Why it is disabled."""


@dataclass(frozen=True)
class Menus:
    distributions: list[Choice]
    methods: list[Choice]
    validations: list[Choice]
    distribution: str
    method: str
    validation: str
    suggested_distribution: str
    event_levels: tuple[str, ...]
    controls: frozenset[str]


SHAPE_THE_MENUS = (
    *ROLES,
    *(
        "categorical",
        "ordinal",
        "continuous",
        "levels",
        "reference",
        "merge_levels",
        "transform",
        "filters",
        "exclude_rows",
        "link",
    ),
)


@computing()
def menus(table: pd.DataFrame, keywords: Mapping[str, Any]) -> Menus:
    """What a form should offer. Faults in the keywords are left for the fit to report."""
    spec, suggested = Spec(response=""), next(iter(FAMILIES))
    faults: dict[str, str] = {}
    event_levels: tuple[str, ...] = ()
    with suppress(InputError):
        spec = parse_spec({"response": ""} | {key: keywords[key] for key in SHAPE_THE_MENUS if keywords.get(key)})
        source = Source(as_table(table))
        spec = with_table_names(spec, source)
        rows, _ = used_rows(source, spec)
        suggested = suggest_distribution(source, spec, rows)
        faults, event_levels = _response_faults(source, spec, rows)
    wide = len(keywords.get("effects") or table.columns) > len(table)
    offered: dict[str, list[Choice]] = {}
    for keyword, registry in REGISTRIES.items():
        offered[keyword] = []
        for name, entry in registry.items():
            # The link is one of the binomial's own controls, so it must not bar the way back to the others.
            reason = refusal(spec.model_copy(update={keyword: name, "link": "logit"}), keyword)
            reason = reason or (faults.get(name) if keyword == "distribution" else None)
            offered[keyword].append(Choice(name, entry.label, entry.group, reason))
        chosen = keywords.get(keyword)
        if chosen not in [choice.name for choice in offered[keyword] if choice.reason is None]:
            chosen = {"distribution": suggested, "method": spec.method}.get(keyword) or default_validation(spec, wide)
        spec = spec.model_copy(update={keyword: chosen})
    in_force = (str(spec.distribution), spec.method, str(spec.validation))
    return Menus(
        offered["distribution"],
        offered["method"],
        offered["validation"],
        *in_force,
        suggested,
        event_levels,
        controls(spec),
    )


def _response_faults(source: Source, spec: Spec, rows: Ints) -> tuple[dict[str, str], tuple[str, ...]]:
    """For each distribution that the response's values rule out, a short reason; and its two levels, if it has two."""
    faults = {}
    event_levels: tuple[str, ...] = ()
    for name, family in FAMILIES.items():
        try:
            levels, _ = read_sample(source, spec, family, rows)
        except InputError as error:
            if error.field == "distribution":
                faults[name] = str(error).rpartition(". ")[0] + "."
            elif error.field == "response" and family.label in str(error):
                faults[name] = f"{family.label} needs {family.domain.description}."
        else:
            event_levels = levels if family.response == "events" and levels else event_levels
    return faults, event_levels
