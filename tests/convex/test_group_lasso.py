import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special

import genreg_core as gr
from genreg_core.numerics.sparse import Sparse
from genreg_core.solvers.loss import Loss
from tests.convex.tables import mixed_table, wide_table

ESTIMATES = "Parameter Estimates for Original Predictors"
MAIN = ["site", "shift", "x", "z"]
CROSSED = [*MAIN, ("x", "shift"), ("site", "shift")]
LAMBDAS = [0.1, 0.05, 0.01]
# R's grpreg 3.5.0, with eps = 1e-13.
GRPREG = {
    ("y", "normal"): """
        -0.73701768 -0.21038423 0.72589009 0.19822804 0.637354 -0.006432384 0.008756623 0.59357324 0
        -0.84368392 -0.22784335 0.94276778 0.28386529 0.80228662 -0.071244615 0.10629119 0.63905375 0
        -1.0223989 -0.2326098 1.1285581 0.36340009 0.93395141 -0.11633231 0.19255209 0.67568076 0.0015715184""",
    ("event", "binomial"): """
        -0.2855241 0 0 0 0 0 0 0.15441047 0
        -0.66403635 -0.22357048 0.79217202 0.46926369 0.5911595 0 0 0.35509747 0
        -1.360887 -0.31931911 1.7702935 1.0072777 1.1679531 0.16764969 0.47744408 0.60545196 -0.00033953688""",
    ("count", "poisson"): """
        -0.20793281 -0.314136 0.60048299 0.33196388 0.1620204 -0.0071781416 0.11693086 0.24532005 0.0068231888
        -0.4956544 -0.39186617 0.72238393 0.41402047 0.19257219 -0.0056250091 0.20030004 0.27335204 0.010458171
        -0.73407083 -0.46721897 0.81983314 0.48212953 0.21813339 -0.00023633006 0.26649198 0.29612792 0.013408819""",
}
RESPONSES = {
    "y": ["normal", "t5", "cauchy"],
    "time": ["lognormal", "weibull", "exponential", "gamma", "cox"],
    "share": ["beta"],
    "event": ["binomial"],
    "count": ["poisson", "negative_binomial", "zi_poisson", "zi_negative_binomial", "zi_gamma", "beta_binomial"],
    "grade": ["multinomial", "ordinal"],
}


def group_fit(table, response="y", **keywords):
    return gr.fit(table, response, **{"method": "group_lasso", "effects": MAIN, "grid_points": 12, **keywords})


def worst_violation(fit):
    """Of a main-effects path, as a share of the first solution's largest gradient, from the penalty's definition."""
    problem, path = fit.data.problem, fit.solutions.over(np.arange(fit.design.n_terms))
    loss, count = Loss(problem.terms, problem.family, problem.sample), problem.family.n_predictors
    x = loss.layout.join(problem.scaling.to_scaled(path.coefficients), path.theta)
    gradients = loss.layout.coefficients(loss.gradients(x) * loss.phi(x)[:, None])
    columns = problem.terms.dense()[:, 1:] * np.sqrt(problem.sample.mass / problem.sample.count)[:, None]
    worst = np.abs(gradients[..., 0]).max()
    for effect in range(len(fit.design.effects)):
        terms = fit.design.terms_of([effect])
        metric = np.kron(2 * (np.eye(count) - 1 / (count + 1)), columns[:, terms].T @ columns[:, terms])
        values, vectors = linalg.eigh(metric)
        values, vectors = np.sqrt(values[values > 1e-9]), vectors[:, values > 1e-9]
        for level, slopes, gradient in zip(path.lambdas, loss.layout.slopes(x), gradients[..., 1:], strict=True):
            u, pull = slopes[:, terms].ravel() @ vectors * values, gradient[:, terms].ravel() @ vectors / values
            weight = level * np.sqrt(len(values)) * (not problem.forced[terms[0]])
            at_zero = np.linalg.norm(pull) - weight
            worst = max(worst, np.abs(pull + weight * u / np.linalg.norm(u)).max() if u.any() else at_zero)
    return worst / np.abs(gradients[0]).max()


def many_factors(n_rows, n_factors, n_levels, seed=0):
    random = np.random.default_rng(seed)
    codes = random.integers(n_levels, size=(n_rows, n_factors))
    y = 3 * np.cos(2 * codes[:, 0]) + 3 * (codes[:, 1] % 2) + random.normal(size=n_rows)
    return pd.DataFrame(codes).map("L{}".format).add_prefix("f").assign(y=y, event=1 * (y > np.median(y)))


@pytest.mark.parametrize(("response", "distribution"), GRPREG)
def test_agrees_with_grpreg(response, distribution):
    found = group_fit(mixed_table(), response, distribution=distribution, lambdas=LAMBDAS).coefficients.to_numpy()
    expected = np.array(GRPREG[response, distribution].split(), float).reshape(found.shape)
    assert found == pytest.approx(expected, abs=1e-7 if distribution == "normal" else 1e-5)
    assert ((found == 0) == (expected == 0)).all()


@pytest.mark.parametrize(("response", "distribution"), [(y, name) for y in RESPONSES for name in RESPONSES[y]])
def test_every_solution_is_optimal_and_effects_move_whole(response, distribution):
    trials = "trials" if distribution == "beta_binomial" else None
    table = mixed_table().assign(w=1 + np.arange(200) % 4)
    keywords = {"distribution": distribution, "trials": trials, "weight": "w", "splines": {"z": 3}, "force": ["x"]}
    fit = group_fit(table, response, **keywords)
    assert len(fit.path) == 12
    assert worst_violation(fit) < (1e-9 if distribution == "normal" else 1e-6)
    assert fit.path["Nonzero Terms"].iloc[0] == fit.family.n_predictors < fit.path["Nonzero Terms"].iloc[1]
    tests = fit.report(3)["Effect Tests"]
    assert ((tests["DF"] == 0) | (tests["DF"] == tests["Nparm"])).all()
    assert (tests["Wald ChiSquare"].notna() == (tests["DF"] > 0)).all()


@pytest.mark.parametrize(("response", "precision"), [("y", 1e-9), ("event", 1e-6)])
def test_wide_data(response, precision):
    effects = [f"f{i}" for i in range(120)]
    fit = group_fit(many_factors(60, 120, 4), response, effects=effects, grid_points=30)
    assert len(fit.path) == 30
    assert worst_violation(fit) < precision
    assert (fit.coefficients.loc[fit.best].filter(like="f0[") != 0).all()


def test_a_sparse_design_stays_optimal():
    fit = group_fit(many_factors(6000, 3, 30), "event", effects=["f0", "f1", "f2"], lambdas=[0.1, 0.01, 0.001])
    assert isinstance(fit.data.problem.matrix, Sparse)
    assert worst_violation(fit) < 1e-6


@pytest.mark.parametrize(
    "keywords",
    [
        {"validation": "kfold"},
        {"adaptive": True, "force": ["shift"]},
        {"response": "event"},
        {"response": "grade", "distribution": "multinomial"},
    ],
    ids=str,
)
def test_reference_levels_and_coding_change_nothing(keywords):
    table = mixed_table()
    codings = [{}, {"reference": {"site": "b", "shift": "day"}}, {"coding": "effect"}, {"ordinal": ["site"]}]
    first, *others = (group_fit(table, effects=CROSSED, **keywords, **coding) for coding in codings)
    for other in others:
        assert other.path["Lambda"].to_numpy() == pytest.approx(first.path["Lambda"].to_numpy(), rel=1e-9)
        assert other.path["Criterion"].to_numpy() == pytest.approx(first.path["Criterion"].to_numpy(), rel=1e-6)
        pd.testing.assert_frame_equal(other.predict(table, 8), first.predict(table, 8), atol=1e-5)


def test_limits_of_predictions_do_not_depend_on_the_reference_level():
    table = mixed_table()
    one, other = (group_fit(table, effects=CROSSED, reference={"shift": level}) for level in ("day", "late"))
    pd.testing.assert_frame_equal(*(fit.predict(table, 6, intervals=True) for fit in (one, other)), atol=1e-7)


@pytest.mark.parametrize("response", ["y", "count"])
def test_a_level_that_a_fold_lacks_is_scored_alike_under_any_reference(response):
    table = mixed_table()
    table.loc[5, "site"] = "rare"
    curves = [
        group_fit(table, response, validation="kfold", reference={"site": level}).path["Criterion"].to_numpy()
        for level in ("a", "b", "rare")
    ]
    assert curves[1] == pytest.approx(curves[0], rel=1e-6)
    assert curves[2] == pytest.approx(curves[0], rel=1e-6)


def test_no_level_of_a_multinomial_response_is_special():
    table, orders = mixed_table(), [("g1", "g2", "g3"), ("g3", "g1", "g2")]
    one, other = (group_fit(table, "grade", distribution="multinomial", levels={"grade": order}) for order in orders)
    pd.testing.assert_frame_equal(one.predict(table, 5), other.predict(table, 5), check_like=True, atol=1e-5)


@pytest.mark.parametrize("keywords", [{}, {"adaptive": True}, {"intercept": False}], ids=str)
def test_with_one_term_to_each_effect_it_is_the_lasso(keywords):
    table = wide_table(40, 12 if keywords else 150)
    grouped, plain = (group_fit(table, effects=None, method=name, **keywords) for name in ("group_lasso", "lasso"))
    assert grouped.coefficients.to_numpy() == pytest.approx(plain.coefficients.to_numpy(), abs=1e-6)
    pd.testing.assert_frame_equal(grouped.report()[ESTIMATES], plain.report()[ESTIMATES], atol=1e-5)


def test_degrees_of_freedom_and_errors_follow_the_fits_real_sensitivity():
    table, step = mixed_table(40), 1e-4
    keywords = {"effects": ["site", "x", "shift", ("x", "shift")], "lambdas": [0.06], "validation": "none"}
    fit = group_fit(table, **keywords)
    nudged = [group_fit(table.assign(y=table.y + step * row), **keywords).coefficients.iloc[0] for row in np.eye(40)]
    sensitivity = (np.array(nudged) - fit.coefficients.to_numpy()) / step
    terms = np.column_stack([np.ones(40), fit.data.problem.matrix.dense()])
    count = fit.report()["Model Fit Detail"].loc["Number of Parameters", "Training"]
    assert count - 1 == pytest.approx((terms * sensitivity).sum(), abs=1e-3)
    assert count - 1 < np.count_nonzero(fit.coefficients) - 1
    influence = sensitivity * (table.y - fit.predict(table)["Predicted"]).to_numpy()[:, None]
    errors = fit.report()[ESTIMATES]["Std Error"].fillna(0).to_numpy()
    assert errors == pytest.approx(np.sqrt(40) * influence.std(axis=0), rel=2e-3)


def test_dependent_and_constant_terms_leave_the_fit_unchanged():
    table = mixed_table().assign(copy=lambda table: table.site, twice=lambda table: 2 * table.x, flat=1.0)
    plain = group_fit(table, lambdas=LAMBDAS, force=["x"])
    padded = group_fit(table, effects=[*MAIN, "copy", "twice", "flat"], lambdas=LAMBDAS, force=["x", "twice"])
    assert not padded.coefficients.filter(regex="copy|twice|flat").to_numpy().any()
    assert padded.path["Criterion"].to_numpy() == pytest.approx(plain.path["Criterion"].to_numpy(), rel=1e-8)
    assert any("'twice'" in note for note in padded.report().notes)


def test_an_empty_cell_lowers_its_groups_rank():
    table = mixed_table().query("not (site == 'e' and shift == 'night')")
    one, other = (group_fit(table, effects=CROSSED, reference={"site": level}) for level in "ae")
    assert one.path["Nonzero Terms"].iloc[-1] == other.path["Nonzero Terms"].iloc[-1] == one.design.n_terms - 1
    pd.testing.assert_frame_equal(one.predict(table, 9), other.predict(table, 9), atol=1e-7)


def test_only_constant_terms_give_the_null_model():
    table = mixed_table().assign(flat=2.0)
    fit = group_fit(table, "event", effects=["flat"])
    assert fit.report()[ESTIMATES]["Estimate"].tolist() == pytest.approx([special.logit(table.event.mean()), 0])


def test_a_saved_fit_reports_the_same(tmp_path):
    fit = group_fit(mixed_table(), effects=CROSSED)
    fit.save(tmp_path / "fit.genreg")
    assert str(gr.load_fit(tmp_path / "fit.genreg").report(5)) == str(fit.report(5))
