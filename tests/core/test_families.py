"""One battery for every family in the registry."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import genreg_core as gr
from genreg_core.families import FAMILIES
from genreg_core.families.base import Shape
from genreg_core.families.sample import Sample
from genreg_core.numerics.threads import computing
from genreg_core.solvers.loss import Loss
from tests.core.optimality import worst_violation
from tests.core.simulate import TRUTH, WITH_TRIALS, censored, scipy_law, simulated

ORIGINAL = "Parameter Estimates for Original Predictors"
SMOOTH = [name for name, family in FAMILIES.items() if family.measure is not None]
CENSORABLE = [name for name, family in FAMILIES.items() if "censor" in family.controls]
CASES = [(name, False) for name in SMOOTH] + [(name, True) for name in CENSORABLE]


def case(name, with_censoring, **options):
    table, keywords = simulated(name, **options)
    return censored(table, keywords) if with_censoring else (table, keywords)


def test_the_battery_covers_the_registry():
    assert set(TRUTH) == set(FAMILIES)


def independent_log_likelihood(name, table, report):
    estimates, y = report[ORIGINAL]["Estimate"], table["y"].to_numpy()
    x = table.filter(like="x").to_numpy()
    if name == "multinomial":
        eta = estimates.to_numpy()[:2] + x @ estimates.to_numpy()[2:].reshape(2, -1).T
        return special.log_softmax(np.column_stack([eta, np.zeros(len(y))]), axis=1)[np.arange(len(y)), y].sum()
    eta = x @ estimates.filter(like="x").to_numpy()
    if name == "ordinal":
        cuts = np.r_[-np.inf, estimates.to_numpy()[:3], np.inf]
        return np.log(special.expit(cuts[y + 1] + eta) - special.expit(cuts[y] + eta)).sum()
    is_censored = table["censored"].to_numpy(bool) if "censored" in table else np.zeros(len(y), bool)
    if name == "cox":
        return sum(eta[i] - special.logsumexp(eta[y >= y[i]]) for i in np.flatnonzero(~is_censored))
    parameters = report["Distribution Parameters"]["Estimate"].to_dict() if TRUTH[name] else {}
    law = scipy_law(name, eta + estimates["Intercept"], parameters)
    density = np.where(is_censored, law.sf(y), law.pmf(y) if hasattr(law.dist, "pmf") else law.pdf(y))
    extra_zeros = parameters.get("Zero Inflation", 0)
    return np.log((1 - extra_zeros) * density + extra_zeros * (y == 0)).sum()


@pytest.mark.parametrize(("name", "with_censoring"), CASES)
def test_log_likelihood_matches_scipy(name, with_censoring):
    table, keywords = case(name, with_censoring)
    report = gr.fit(table, **keywords, grid_points=10).report(solution=7)
    ours = report["Model Fit Detail"].loc["-LogLikelihood", "Training"]
    assert ours == pytest.approx(-independent_log_likelihood(name, table, report), rel=1e-10)


@pytest.mark.parametrize("name", [name for name in CENSORABLE if "response_upper" in FAMILIES[name].controls])
def test_left_and_interval_censoring_match_scipy(name):
    table, keywords = simulated(name, 300)
    kind, y = np.arange(300) % 4, table["y"].to_numpy()
    lower = np.select([kind == 1, kind == 2], [np.nan, y - 0.2 * np.abs(y)], y)
    upper = np.select([kind == 3, kind == 2], [np.nan, y + 0.3], y)
    report = gr.fit(table.assign(y=lower, upper=upper), **keywords, response_upper="upper", method="ml").report()
    estimates = report[ORIGINAL]["Estimate"].to_numpy()
    parameters = report["Distribution Parameters"]["Estimate"].to_dict() if TRUTH[name] else {}
    law = scipy_law(name, estimates[0] + table.filter(like="x").to_numpy() @ estimates[1:], parameters)
    between = np.nan_to_num(law.cdf(upper), nan=1) - np.nan_to_num(law.cdf(lower))
    expected = -np.log(np.where(kind == 0, law.pdf(y), between)).sum()
    assert report["Model Fit Detail"].loc["-LogLikelihood", "Training"] == pytest.approx(expected, rel=1e-9)
    assert report["Model Summary"].loc["Censored Rows", "Value"] == 225


@pytest.mark.parametrize(
    ("name", "with_censoring", "link"),
    [(*pair, "logit") for pair in CASES] + [("binomial", False, "probit"), ("binomial", False, "cloglog")],
)
def test_derivatives_match_finite_differences(name, with_censoring, link):
    table, keywords = case(name, with_censoring, n_rows=80, n_terms=2)
    if name == "cox":
        table["y"] = table["y"].round(1)  # ties
    problem = gr.fit(table.assign(w=1 + np.arange(80) % 3), **keywords, weight="w", link=link, method="ml").data.problem
    with computing():
        loss = Loss(problem.terms, problem.family, problem.sample)
        x = loss.start() + 0.05 * np.arange(1, loss.layout.size + 1) / loss.layout.size
        steps = 1e-5 * np.eye(len(x))
        ahead, behind = ([loss.value_and_gradient(x + side * step) for step in steps] for side in (1, -1))
        pairs = list(zip(ahead, behind, strict=True))
        assert loss.value_and_gradient(x)[1] == pytest.approx([(a[0] - b[0]) / 2e-5 for a, b in pairs], abs=1e-7)
        assert loss.hessian(x) == pytest.approx(np.array([(a[1] - b[1]) / 2e-5 for a, b in pairs]), abs=2e-6, rel=1e-6)


@pytest.mark.parametrize("dispersion", [1e-3, 0.4, 30])
def test_large_counts_keep_their_precision(dispersion):
    y = np.array([0.0, 5, 32, 33, 400, 1e5])
    family, eta = FAMILIES["negative_binomial"](Shape()), np.log(y + 3)
    ours = family.log_likelihood(Sample(y, y * 0 + 1, y * 0 + 1), eta[None, None], np.array([[dispersion]])).value[0]
    assert ours == pytest.approx(scipy_law("negative_binomial", eta, {"Dispersion": dispersion}).logpmf(y), abs=1e-8)


@pytest.mark.parametrize(("name", "with_censoring"), CASES)
def test_a_strong_signal_gives_a_gradual_optimal_path(name, with_censoring):
    sharp = {key: value if key == "Zero Inflation" else value / 20 for key, value in TRUTH[name].items()}
    table, keywords = case(name, with_censoring, n_terms=10, slopes=(1.5, -1.2, 1, 0.5), parameters=sharp)
    fit = gr.fit(table, **keywords)
    magnitude = fit.path["Magnitude"]
    assert len(magnitude) == 150
    assert magnitude.diff().max() < 0.08 * magnitude.max()
    assert worst_violation(fit) < (1e-9 if fit.data.problem.least_squares else 1e-6)


@pytest.mark.parametrize("name", FAMILIES)
def test_sixty_rows_of_500_terms_give_a_useful_model(name):
    size = (
        3.0 if name in ("binomial", "multinomial", "ordinal", "cauchy", "cox") else 2.0 if name in WITH_TRIALS else 1.2
    )
    table, keywords = simulated(name, 60, 500, (size, -size), correlation=0.1, seed=3)
    fit = gr.fit(table, **keywords, grid_points=15, min_penalty_fraction=0.12)
    slopes = fit.coefficients.loc[fit.best].filter(regex=r"x\d")
    found = slopes.to_numpy()[:500]  # a multinomial's first predictor
    assert (found[0] - found[1]) / np.sqrt(2) > 0.75 * np.linalg.norm(found) > 0


@pytest.mark.parametrize(("name", "with_censoring"), [*CASES, ("quantile", False)])
@pytest.mark.parametrize("method", ["ml", "elastic_net"])
def test_freq_equals_repeated_rows(name, with_censoring, method):
    table, keywords = case(name, with_censoring, n_rows=90, n_terms=3)
    table = table.assign(copies=np.arange(90) % 4, fold=np.arange(90) % 5)
    keywords |= {"method": method, "grid_points": 6, "elastic_net_alpha": 0.5, "validation_column": "fold"}
    counted = gr.fit(table, **keywords, freq="copies")
    repeated = gr.fit(table.loc[table.index.repeat(table["copies"])], **keywords)
    pd.testing.assert_frame_equal(counted.path, repeated.path, rtol=1e-4, atol=1e-6)
    shown = len(counted.path) // 2
    for title in (ORIGINAL, "Effect Tests"):
        pd.testing.assert_frame_equal(counted.report(shown)[title], repeated.report(shown)[title], rtol=2e-3, atol=1e-6)


@pytest.mark.parametrize(("name", "with_censoring"), [*CASES, ("quantile", False)])
def test_known_parameters_are_recovered(name, with_censoring):
    table, keywords = case(name, with_censoring, n_rows=4000, n_terms=3, seed=7)
    report = gr.fit(table, **keywords, method="ml").report()
    slopes = report[ORIGINAL].filter(regex=r"x\d", axis=0)
    truth = np.array([0.8, -0.5, 0])
    truth = np.r_[truth, -truth / 2] if name == "multinomial" else truth
    assert (np.abs(slopes["Estimate"] - truth) < 4 * slopes["Std Error"]).all()
    assert (slopes["Std Error"] < 0.07).all()
    for parameter, value in TRUTH[name].items():
        found = report["Distribution Parameters"].loc[parameter]
        assert abs(found["Estimate"] - value) < 4 * found["Std Error"] < 0.5 * value


@pytest.mark.parametrize("name", [name for name in SMOOTH if FAMILIES[name].response == "numbers" and name != "cox"])
def test_individual_intervals_cover_new_rows(name):
    table, keywords = simulated(name, 3000, 2)
    scored = gr.fit(table[:2000], **keywords, method="ml", significance=0.2).predict(table[2000:], intervals=True)
    inside = table["y"][2000:].between(scored["Lower 80% Indiv"], scored["Upper 80% Indiv"]).mean()
    assert 0.76 < inside < (0.84 if FAMILIES[name].measure == "continuous" else 0.97)
    assert scored["Predicted"].between(scored["Lower 80% Mean"], scored["Upper 80% Mean"]).all()


def test_firth_adds_a_half_to_each_cell_of_a_separated_table():
    table = pd.DataFrame({"group": ["a", "a", "b", "b"], "y": [1, 0, 1, 0], "n": [0, 10, 7, 3]})
    plain = gr.fit(table, "y", effects=["group"], freq="n", method="ml").report()
    assert "Firth" in " ".join(plain.notes)
    row = gr.fit(table, "y", effects=["group"], freq="n", method="ml", firth=True).report()[ORIGINAL].iloc[1]
    assert row["Estimate"] == pytest.approx(np.log(0.5 / 10.5) - np.log(7.5 / 3.5), abs=1e-6)
    assert row["Prob > ChiSquare"] < 0.05
