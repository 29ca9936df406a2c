"""Assigns rows to sets and folds."""

import numpy as np

from genreg_core import limits
from genreg_core.arrays import Floats, Ints
from genreg_core.data.source import Source
from genreg_core.design.learning import ordered_levels
from genreg_core.errors import InputError, name_rows, quoted
from genreg_core.families.sample import Sample
from genreg_core.preparation.dataset import NO_FOLD, TEST, TRAINING, VALIDATION
from genreg_core.spec import Spec

SET_WORDS = {
    **dict.fromkeys(("training", "train"), TRAINING),
    **dict.fromkeys(("validation", "validate", "valid", "val"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


def column_sets(source: Source, spec: Spec, rows: Ints) -> Ints:
    """The sets that the validation column gives; all training if there is none, or if it holds folds."""
    column = spec.validation_column
    if column is None:
        return np.full(len(rows), TRAINING, np.int8)
    labels, codes = ordered_levels(source, spec, column, rows)
    named = [SET_WORDS.get(label.strip().casefold()) for label in labels]
    if None in named and len(named) > 3:
        return np.full(len(rows), TRAINING, np.int8)
    if named.count(None) == 1 and len(set(named)) == len(named):  # such as Train and Holdout
        named[named.index(None)] = min({TRAINING, VALIDATION, TEST} - set(named))
    sets = np.array(range(len(named)) if None in named else named, np.int8)[codes]
    if not (sets == TRAINING).any():
        raise InputError(f"'{column}' leaves no training rows among those used. Check its values.", "validation_column")
    return sets


def column_folds(source: Source, spec: Spec, rows: Ints) -> Ints:
    column = str(spec.validation_column)
    labels, folds = ordered_levels(source, spec, column, rows)
    if len(labels) <= 3 or all(label.strip().casefold() in SET_WORDS for label in labels):
        raise InputError(
            f"'{column}' marks no validation rows among those used; its values are {quoted(labels)}. "
            "Choose another validation method, or another column.",
            "validation_column",
        )
    _check_fold_count(len(labels), "validation_column")
    return folds


def _check_fold_count(count: int, field: str) -> None:
    if count > limits.LEAVE_ONE_OUT_ROWS:
        raise InputError(
            f"That makes {count:,} folds, and the limit is {limits.LEAVE_ONE_OUT_ROWS:,}. Choose KFold with fewer.",
            field,
        )


def strata_of(sample: Sample, *, categorical: bool, has_zeros: bool) -> Floats:
    """What each fold should have its share of."""
    return sample.y if categorical else 1.0 * (sample.y == 0) if has_zeros else 1.0 * sample.exact


def units_of(source: Source, spec: Spec, rows: Ints) -> Ints:
    """For each row, the unit that it is held out with, numbered from 0 and in order of time if there is one."""
    if spec.fold_time:
        column = spec.fold_time
        times = source.numbers(column)[rows]
        if np.isnan(times).any():
            raise InputError(
                f"'{column}' holds no date or number in {name_rows(rows[np.isnan(times)])}. Choose a column of times.",
                "fold_time",
            )
        return np.unique(times, return_inverse=True)[1]
    if spec.fold_group:
        return np.unique(source.levels(spec.fold_group).codes[rows], return_inverse=True)[1]
    return np.arange(len(rows))


def _dealing_order(units: Ints, strata: Floats, seed: int) -> Ints:
    """Each unit's place in a shuffled order in which similar ones are neighbours, so that dealing spreads them."""
    kinds = np.bincount(units, strata) / np.bincount(units)
    shuffled = np.random.default_rng(seed).permutation(len(kinds))
    places = np.empty(len(kinds), int)
    places[shuffled[np.argsort(kinds[shuffled], kind="stable")]] = np.arange(len(kinds))
    return places[units]


def _share_before(units: Ints, freq: Floats) -> Floats:
    """For each row, the share of all rows that come before the middle of its time."""
    sizes = np.bincount(units, freq)
    return ((np.cumsum(sizes) - sizes / 2) / sizes.sum())[units]


def _too_few(spec: Spec, count: int, needed: int, field: str) -> InputError:
    column = spec.fold_time or spec.fold_group
    have = f"'{column}' has {count:,} different values" if column else f"there are {count:,} training rows"
    return InputError(f"This validation needs at least {needed}, and {have}. Use fewer folds, or AICc.", field)


def random_folds(source: Source, spec: Spec, rows: Ints, sample: Sample, strata: Floats) -> Ints:
    units = units_of(source, spec, rows)
    count, needed = int(units.max()) + 1, spec.folds + bool(spec.fold_time)
    _check_fold_count(spec.folds, "folds")
    if count < needed:
        raise _too_few(spec, count, needed, "folds")
    if not spec.fold_time:
        return _dealing_order(units, strata, spec.seed) % spec.folds
    blocks: Ints = np.unique((_share_before(units, sample.freq) * needed).astype(int), return_inverse=True)[1]
    if blocks.max() + 1 < needed:  # a few times hold most of the rows
        blocks = units * needed // count
    return blocks + NO_FOLD  # the earliest block is only ever fitted


def single_folds(source: Source, spec: Spec, rows: Ints, sample: Sample, strata: Floats) -> Ints:
    units = units_of(source, spec, rows)
    _check_fold_count(int(units.max()) + 1, "validation")
    if units.max() < 1:
        raise _too_few(spec, 1, 2, "validation")
    return units


def holdback_sets(source: Source, spec: Spec, rows: Ints, sample: Sample, strata: Floats) -> Ints:
    units = units_of(source, spec, rows)
    if spec.fold_time:
        held = _share_before(units, sample.freq) > 1 - spec.holdback
    else:
        places = _dealing_order(units, strata, spec.seed)
        held = np.floor((places + 1) * spec.holdback + 0.5) > np.floor(places * spec.holdback + 0.5)
    if held.all() or not held.any():
        side = "training" if held.any() else "validation"
        raise InputError(
            f"Holding back {spec.holdback:g} leaves no {side} rows. Choose a share nearer 0.3.", "holdback"
        )
    return np.where(held, VALIDATION, TRAINING).astype(np.int8)
