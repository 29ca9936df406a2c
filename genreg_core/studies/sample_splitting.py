"""P-values and limits that allow for selection, by repeated sample splitting (Meinshausen, Meier and Bühlmann 2009)."""

from dataclasses import dataclass, fields

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.errors import InputError
from genreg_core.fitted import Fitted, StudyResult
from genreg_core.inference.refitted import SlopeTests, slope_tests
from genreg_core.methods.method import Request
from genreg_core.methods.penalized import lasso
from genreg_core.progress import Progress
from genreg_core.solvers.problem import Problem
from genreg_core.spec import Spec
from genreg_core.studies.halves import PAIRS, Halves
from genreg_core.validation.criteria import Evidence, aicc, parameter_counts
from genreg_core.validation.held_out import refuse_degenerate

SAMPLE_SPLITTING = "sample_splitting"
AGREEING_SPLITS = 5
NO_EVIDENCE = (1.0, -np.inf, np.inf)
ROWS_PER_SLOPE = 3
EVENTS_PER_SLOPE = 5
"""For other likelihoods than least squares, whose tests are only approximate."""
GRID_POINTS = 80
ATTEMPTS = (20, 30, 50, GRID_POINTS)
PATIENCE = 6


@dataclass(frozen=True)
class Split:
    chosen: Ints
    tests: SlopeTests | None
    """Predictors x the chosen terms; None if none was chosen."""


def has_sample_splitting(fitted: Fitted) -> bool:
    return fitted.method.kind != "single" and fitted.family.measure is not None


def _room(half: Problem) -> int:
    """The most terms whose tests these rows can be trusted with."""
    sample, family = half.sample, half.family
    if half.least_squares:
        return int(sample.count / ROWS_PER_SLOPE)
    rows = float(sample.freq @ sample.exact) if sample.upper is not None and not family.separable else sample.count
    if family.response != "numbers" and sample.trials is None:  # the commonest level says little by itself
        rows -= np.bincount(sample.y.astype(int), sample.freq).max()
    return max(int(rows / (EVENTS_PER_SLOPE * family.n_predictors)), 1 + int(half.forced.sum()))


def _screened(half: Problem, request: Request, room: int) -> Ints:
    """The terms of the lasso solution with the lowest AICc on this half. The path stops once it is well past that."""
    for limit in ATTEMPTS:
        path = lasso(half, Request(request.spec, request.design, limit=limit))
        values = aicc(Evidence(half, path, parameter_counts(half, path, request.spec)))
        fits = path.active.any(axis=1).sum(axis=1) <= room
        best = int(np.argmin(np.where(fits & np.isfinite(values), values, np.inf)))
        if len(path) < limit or best < limit - PATIENCE or not fits[-1]:
            break
    return np.union1d(path.solution(best).terms, np.flatnonzero(half.forced))


def _split(fitted: Fitted, halves: Halves, request: Request, pair: int) -> Split | None:
    """None if a half has no fit."""
    first_freq, design = halves.first_freq(pair), fitted.design
    choosing, testing = halves.problems(first_freq)
    room = _room(testing)
    if choosing.sample.is_constant or testing.sample.is_constant:
        return None
    try:
        for half in (choosing, testing):
            refuse_degenerate(fitted.data, half, "of one half", "response")
        chosen = _screened(choosing, request, room)
    except InputError:
        return None
    if not chosen.size:
        return Split(chosen, None)
    # A level's slope is its difference from the reference only while the other levels have slopes too.
    whole_effects = design.terms_of(np.unique(design.effect_of_term[chosen]))
    groups = halves.groups
    if groups is not None:
        groups = np.unique(groups[first_freq == 0], return_inverse=True)[1]
    for terms in (whole_effects, chosen) if len(chosen) < len(whole_effects) <= room else (chosen,):
        if len(terms) + 1 < testing.sample.count and (tests := slope_tests(testing, terms, chosen, groups)):
            return Split(chosen, tests)
    return None


def aggregate(tests: SlopeTests, multiplicity: Floats, significance: float) -> tuple[float, float, float]:
    """One slope's p-value and limits, from the splits that tested it, each with how many slopes it tested.

    However the splits depend on each other, the k-th smallest of their p-values, over k / PAIRS, is a p-value.
    Only splits that agree on the sign count together, which makes the limits agree with it.
    """
    if len(multiplicity) < AGREEING_SPLITS:
        return NO_EVIDENCE
    prices, deciding = multiplicity * PAIRS / AGREEING_SPLITS, AGREEING_SPLITS - 1
    by_sign = np.sort([np.where(sign * tests.estimates > 0, tests.p_values * prices, 1) for sign in (1, -1)])
    lows, highs = tests.limits(significance / prices)
    low, high = -np.sort(-lows)[deciding], np.sort(highs)[deciding]
    # Splits that hold different rival terms can contradict each other, and then nothing can be said.
    return (by_sign[:, deciding].min(initial=1), low, high) if low <= high else NO_EVIDENCE


def sample_splitting_study(fitted: Fitted, progress: Progress) -> StudyResult:
    if not has_sample_splitting(fitted):
        raise InputError("Adjusted tests are for a likelihood whose model was chosen along a path.", "method")
    spec = Spec(response=fitted.spec.response, grid_points=GRID_POINTS, grid_scale="log", min_penalty_fraction=1e-4)
    halves, request = Halves(fitted.data), Request(spec, fitted.design)
    results = list(halves.each(lambda pair: _split(fitted, halves, request, pair), progress, "Choosing and testing"))
    failed = sum(split is None for split in results)
    halves.refuse_if_many_failed(failed / PAIRS)
    tested = [(split.chosen, split.tests) for split in results if split and split.tests]
    slopes, summary = _aggregated(fitted, tested) if tested else (np.arange(0), np.empty((0, 4)))
    return {"slopes": slopes, "summary": summary, "splits": np.array(PAIRS), "failed": np.array(failed)}


def _aggregated(fitted: Fitted, tested: list[tuple[Ints, SlopeTests]]) -> tuple[Ints, Floats]:
    """Positions in `Fitted.slope_labels`, and for each its p-value, its limits and how many splits tested it."""
    starts = np.arange(fitted.family.n_predictors)[:, None] * fitted.design.n_terms
    owners = np.concatenate([(starts + chosen).ravel() for chosen, _ in tested])
    multiplicity = np.concatenate([np.full(tests.roots.size, float(tests.roots.size)) for _, tests in tested])
    columns = [np.concatenate([getattr(tests, f.name).ravel() for _, tests in tested]) for f in fields(SlopeTests)]
    slopes, rows = np.unique(owners), []
    for slope in slopes:
        own = np.flatnonzero(owners == slope)
        tests = SlopeTests(*(column[own] for column in columns))
        rows.append((*aggregate(tests, multiplicity[own], fitted.spec.significance), len(own)))
    return slopes, np.array(rows)


def adjusted_tests(fitted: Fitted) -> Floats:
    """Every slope's p-value, lower limit, upper limit and number of splits, as four rows."""
    study = fitted.studies[SAMPLE_SPLITTING]
    found = np.tile([*NO_EVIDENCE, 0.0], (len(fitted.slope_labels), 1))
    found[study["slopes"]] = study["summary"]
    return found.T
