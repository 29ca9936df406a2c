"""Settles everything that a spec leaves open, and checks it against the table."""

import numpy as np
import pandas as pd

from genreg_core.arrays import Floats, Ints
from genreg_core.choices import check_combination, check_names, controls, default_validation
from genreg_core.data.source import Source, as_table
from genreg_core.design.learning import learn_design
from genreg_core.errors import InputError, counted, quoted
from genreg_core.families import FAMILIES
from genreg_core.families.sample import Sample
from genreg_core.notes import Note
from genreg_core.preparation.dataset import NO_FOLD, TRAINING, VALIDATION, Dataset
from genreg_core.preparation.naming import with_effects, with_table_names
from genreg_core.preparation.response import read_sample, suggest_distribution
from genreg_core.preparation.rows import used_rows
from genreg_core.spec import Spec
from genreg_core.validation import VALIDATIONS, copies, splits
from genreg_core.validation.held_out import refuse_degenerate

EXTREME = 1e100
TOO_EXTREME = "beyond 1e100 or below 1e-100, too extreme to compute with. Change their units."


def prepare(table: pd.DataFrame, spec: Spec) -> tuple[Dataset, list[Note]]:
    check_names(spec)
    source = Source(as_table(table))
    notes = [Note(str(text), private=True) for text in table.attrs.get("notes", ())]
    spec = with_table_names(spec, source)
    if not len(source):
        raise InputError("The table has no rows. Load one with data below its header.", "response")
    spec, effect_notes = with_effects(spec, source)
    rows, row_notes = used_rows(source, spec)
    spec = spec.model_copy(update={"distribution": spec.distribution or suggest_distribution(source, spec, rows)})
    spec = spec.model_copy(
        update={"validation": spec.validation or default_validation(spec, len(spec.effects or ()) > len(rows))}
    )
    check_combination(spec)
    family, validation = FAMILIES[spec.distribution or ""], VALIDATIONS[spec.validation or ""]
    levels, sample = read_sample(source, spec, family, rows)
    taken = controls(spec)
    spec = spec.model_copy(
        update={"event": levels[-1] if "event" in taken else None, "force": spec.force * ("force" in taken)}
    )

    counts = sample.freq if sample.trials is None else sample.freq * sample.trials
    whole_rows, follows_column = rows, spec.fold_group or spec.fold_time
    parts_copies = spec.freq and "seed" in validation.controls and not follows_column
    if parts_copies:
        rows, sample = copies.expanded(rows, sample)
    strata = splits.strata_of(sample, categorical=bool(levels), has_zeros=family.measure in ("discrete", "mixed"))
    spec, sets, folds = _sets_and_folds(source, spec, rows, sample, strata)
    if parts_copies:
        firsts, sample = copies.merged(rows, sample, np.where(sets == TRAINING, folds, NO_FOLD - sets))
        rows, sets, folds = rows[firsts], sets[firsts], folds[firsts]

    training_mass = np.bincount(rows, sample.mass * (sets == TRAINING))[whole_rows].astype(float)
    design = learn_design(source, spec, whole_rows, counts, training_mass)
    freq = sample.freq if parts_copies else None
    data = Dataset(spec, source, design, levels, rows, sets, folds[sets == TRAINING], freq, sample)
    _check_training_rows(data)
    _check_magnitudes(data)
    return data, [*notes, *effect_notes, *row_notes]


def _sets_and_folds(source: Source, spec: Spec, rows: Ints, sample: Sample, strata: Floats) -> tuple[Spec, Ints, Ints]:
    """The spec as it stands afterwards, and each used row's set and fold."""
    validation = VALIDATIONS[spec.validation or ""]
    sets = (
        validation.sets(source, spec, rows, sample, strata)
        if validation.sets
        else splits.column_sets(source, spec, rows)
    )
    training, folds = np.flatnonzero(sets == TRAINING), np.full(len(rows), NO_FOLD, np.int32)
    if validation.folds:
        folds[training] = validation.folds(source, spec, rows[training], sample.take(training), strata[training])
    elif validation.reads_column and not (sets == VALIDATION).any():
        if len(training) < len(rows) and "initial_solution" not in controls(spec):
            return spec.model_copy(update={"validation": "none"}), sets, folds  # one model needs only its test set
        folds[training] = splits.column_folds(source, spec, rows)[training]
    return spec, sets, folds


def _check_training_rows(data: Dataset) -> None:
    spec, problem = data.spec, data.problem
    if len(data.problems) > 1:
        where = f"that '{spec.validation_column}' marks" if spec.validation_column else "that Holdback leaves"
        refuse_degenerate(data, problem, where, "validation")
        if problem.sample.is_constant:
            raise InputError(
                f"'{spec.response}' has one value in the training rows {where}. Split them otherwise.", "validation"
            )
    if spec.fixed_slope is not None and (
        data.design.n_terms > 1 or data.design.factor(data.design.columns[0]).kind != "numeric"
    ):
        raise InputError("A fixed slope needs a model with one continuous effect. Remove the others.", "fixed_slope")


def _check_magnitudes(data: Dataset) -> None:
    """Squares of such values overflow or vanish, which would make a real term look constant."""
    if not 1 / EXTREME < np.abs(data.sample.typical).max() < EXTREME:
        raise InputError(f"The values of '{data.spec.response}' are {TOO_EXTREME}", "response")
    scaling = data.problem.scaling
    suspects = np.flatnonzero(~(scaling.inverse_scale > 1 / EXTREME) | (scaling.inverse_scale > EXTREME))
    for terms in np.array_split(suspects, 1 + len(suspects) // 50) if suspects.size else ():
        sizes = np.abs(data.problem.matrix.columns(terms).dense()).max(axis=0)
        if (extreme := terms[~(sizes < EXTREME) | ((sizes > 0) & (sizes < 1 / EXTREME))]).size:
            names = quoted(data.design.term_labels[term] for term in extreme)
            raise InputError(f"The values of {names} are {TOO_EXTREME}", "effects")


def constant_term_notes(data: Dataset) -> list[Note]:
    constant = np.flatnonzero(~data.problem.scaling.varying)
    if not constant.size:
        return []
    names = quoted(data.design.term_labels[term] for term in constant)
    return [Note(f"Constant in the training rows, and so estimated as 0 ({counted(len(constant), 'term')}): {names}.")]
