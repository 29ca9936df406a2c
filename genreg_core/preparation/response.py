"""Reads the response and the other role columns, and refuses values that the distribution cannot have."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from genreg_core import limits
from genreg_core.arrays import Floats, Ints
from genreg_core.data.columns import stray_cells
from genreg_core.data.source import Source
from genreg_core.design.learning import is_identifier, level_kinds, ordered_levels
from genreg_core.design.transforms import transformed
from genreg_core.errors import InputError, quoted
from genreg_core.families import FAMILIES, suggested_family
from genreg_core.families.base import COUNTS, Family, Shape
from genreg_core.families.sample import Sample
from genreg_core.preparation.rows import refuse_rows, refuse_words
from genreg_core.spec import Spec

MEND_OR_EXCLUDE = "Correct or exclude those rows."
SYNONYMS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def family_of(spec: Spec, levels: Sequence[str]) -> Family:
    return FAMILIES[spec.distribution or ""](Shape(len(levels), spec.link, spec.quantile))


def suggest_distribution(source: Source, spec: Spec, rows: Ints) -> str:
    kind = level_kinds(source, spec).get(spec.response)
    if kind is None:
        values = source.numbers(spec.response)[rows]
        others = values[values != values[0]]
        two_valued = others.size > 0 and bool((others == others[0]).all()) and spec.response not in spec.continuous
    else:
        two_valued = len(ordered_levels(source, spec, spec.response, rows)[0]) == 2
    declared = spec.response in spec.categorical or spec.response in spec.ordinal
    return suggested_family(
        two_valued=two_valued,
        numeric=kind is None or (not declared and stray_cells(source.table[spec.response]).size > 0),
        ordered=kind == "ordinal",
        has_trials=spec.trials is not None,
        censored=bool(spec.censor or spec.response_upper),
    )


def match_level(wanted: str, labels: Sequence[str], column: str, field: str) -> str:
    def loose(label: str) -> str:
        return SYNONYMS.get(label.strip().casefold(), label.strip().casefold())

    matches = [wanted] if wanted in labels else [label for label in labels if loose(label) == loose(wanted)]
    if len(matches) != 1:
        raise InputError(f"'{column}' has no value '{wanted}'. Choose among {quoted(labels)}.", field)
    return matches[0]


def read_sample(source: Source, spec: Spec, family: type[Family], rows: Ints) -> tuple[tuple[str, ...], Sample]:
    """The response's levels, if it has any (the event last), and the rows. Weights are still in their own units."""

    def role(keyword: str) -> Floats | None:
        return source.numbers(column)[rows] if (column := getattr(spec, keyword)) else None

    freq, weight, trials = role("freq"), role("weight"), role("trials")
    if freq is not None:
        remedy = "Freq counts repeats of a row; for relative weights use Weight."
        refuse_rows(~COUNTS.holds(freq), rows, str(spec.freq), "freq", "is not a whole number from 0 up", remedy)
        if not family.separable and freq.sum() > limits.ROWS:
            raise InputError(
                f"'{spec.freq}' adds up to {freq.sum():,.0f} rows, and {family.label} takes at most {limits.ROWS:,}, "
                "since it treats tied events one by one. Use it as a Weight instead.",
                "freq",
            )
    if weight is not None:
        refuse_rows(weight < 0, rows, str(spec.weight), "weight", "is negative", MEND_OR_EXCLUDE)
    if spec.exposure:
        remedy = f"Exposure enters through its logarithm. {MEND_OR_EXCLUDE}"
        refuse_rows(source.numbers(spec.exposure)[rows] <= 0, rows, spec.exposure, "exposure", "is not above 0", remedy)
    ones = np.ones(len(rows))
    sample = Sample(
        ones, ones if freq is None else freq, ones if weight is None else weight, offsets(source, spec, rows), trials
    )
    if family.response == "levels" or (family.response == "events" and trials is None):
        labels, codes = _read_levels(source, spec, family, rows, sample.freq)
        return labels, replace(sample, y=codes.astype(float))
    return (), _read_numbers(source, spec, family, rows, sample)


def offsets(source: Source, spec: Spec, rows: Ints) -> Floats | None:
    parts = [source.numbers(spec.offset)[rows]] if spec.offset else []
    parts += [np.log(source.numbers(spec.exposure)[rows])] if spec.exposure else []
    return np.sum(parts, axis=0) if parts else None


def _refuse_constant(spec: Spec) -> InputError:
    return InputError(
        f"'{spec.response}' has the same value in every row used, so there is nothing to explain. "
        "Choose another response.",
        "response",
    )


def _read_levels(
    source: Source, spec: Spec, family: type[Family], rows: Ints, freq: Floats
) -> tuple[tuple[str, ...], Ints]:
    column, most = spec.response, 2 if family.response == "events" else limits.RESPONSE_LEVELS
    # Sorting the levels of a million measurements only to refuse them would take seconds.
    too_many = source.table[column].iloc[rows[:5000]].nunique() > most + len(spec.merge_levels.get(column, ()))
    labels, codes = ((), rows) if too_many else ordered_levels(source, spec, column, rows)
    if too_many or len(labels) > most:
        needs = "two values, or a Trials column" if most == 2 else f"at most {most} levels"
        raise InputError(
            f"{family.label} needs {needs}, and '{column}' has more. Choose another distribution.", "distribution"
        )
    if len(labels) < 2:
        raise _refuse_constant(spec)
    if is_identifier(len(labels), freq):
        raise InputError(f"'{column}' has a different level on nearly every row. Choose another response.", "response")
    order = list(labels)
    if family.response == "events" and spec.event is not None:
        order.sort(key=match_level(spec.event, labels, column, "event").__eq__)
    elif column in spec.reference and family.has_reference:
        reference = match_level(spec.reference[column], labels, column, "reference")
        order.sort(key=reference.__ne__ if family.response == "events" else reference.__eq__)
    return tuple(order), np.array([order.index(label) for label in labels])[codes]


def _read_numbers(source: Source, spec: Spec, family: type[Family], rows: Ints, sample: Sample) -> Sample:
    column = spec.response
    y = source.numbers(column)[rows]
    if column in source.other_types and column not in spec.continuous:
        remedy = f"{family.label} needs numbers: correct those cells, or choose a distribution for levels."
        refuse_words(source, column, rows[np.isnan(y) & ~source.missing(column)[rows]], "response", remedy)
    sample = replace(sample, y=transformed(y, spec.transform.get(column)))
    if spec.censor or spec.response_upper:
        sample = _with_censoring(source, spec, rows, sample)
    # A lower limit at the very edge of the domain only says that the value is below the upper one.
    outside = ~family.domain.holds(sample.typical) | ~(
        family.domain.holds(sample.y) | (sample.y == 0) | np.isinf(sample.y)
    )
    remedy = f"It needs {family.domain.description}. Correct or exclude those rows, or choose another distribution."
    refuse_rows(outside, rows, column, "response", f"is outside the range of {family.label}", remedy)
    if sample.trials is not None:
        trials, name = sample.trials, str(spec.trials)
        refuse_rows(
            ~COUNTS.holds(trials) | (trials < 1),
            rows,
            name,
            "trials",
            "is not a whole number from 1 up",
            MEND_OR_EXCLUDE,
        )
        refuse_rows(sample.y > trials, rows, column, "trials", f"is larger than '{name}'", MEND_OR_EXCLUDE)
        if family.needs_trials and trials.max() == 1:
            raise InputError(f"{family.label} needs more than one trial in some row. Choose Binomial.", "distribution")
    if sample.is_constant:
        raise _refuse_constant(spec)
    return sample


def _with_censoring(source: Source, spec: Spec, rows: Ints, sample: Sample) -> Sample:
    if spec.response_upper:
        lower = np.where(np.isnan(sample.y), -np.inf, sample.y)
        upper = source.numbers(spec.response_upper)[rows]
        upper = np.where(np.isnan(upper), np.inf, upper)
        refuse_rows(
            upper < lower, rows, spec.response_upper, "response_upper", f"is below '{spec.response}'", MEND_OR_EXCLUDE
        )
        refuse_rows(
            np.isinf(lower) & np.isinf(upper), rows, spec.response, "response", "has no finite limit", MEND_OR_EXCLUDE
        )
    else:
        column = str(spec.censor)
        found = source.levels(column)
        if len(found.labels) == 1 and spec.censor_code not in found.labels:
            return sample
        code = found.labels.index(match_level(spec.censor_code, found.labels, column, "censor_code"))
        lower, upper = sample.y, np.where(found.codes[rows] == code, np.inf, sample.y)
    if np.isinf(upper).all() or np.isinf(lower).all():
        raise InputError(
            f"Every row of '{spec.response}' is censored on the same side, so nothing can be estimated. "
            "Check which value marks a censored row.",
            "response_upper" if spec.response_upper else "censor_code",
        )
    return sample if (lower == upper).all() else replace(sample, y=lower, upper=upper)
