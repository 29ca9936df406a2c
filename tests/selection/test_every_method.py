import numpy as np
import pandas as pd
import pytest

import genreg_core as gr
from genreg_core.report.steps import SECTIONS
from tests.selection.samples import ESTIMATES, METHODS, STEP_METHODS, correlated, models, predictors, settings

NAMES = ["x0", "x1", "x2", "x3"]


def own_tables(report):
    return {section.title: report[section.title] for section in report.sections if section in SECTIONS}


@pytest.mark.parametrize("validation", ["aicc", "aic", "bic", "kfold", "loo", "holdback", "column", "none"])
@pytest.mark.parametrize("method", METHODS)
def test_every_validation_gives_a_finite_report(method, validation):
    table = correlated(0, rows=18, terms=4).assign(split=np.arange(18) % 2)
    column = "split" if validation == "column" else None
    fit = gr.fit(table, "y", effects=NAMES, validation=validation, validation_column=column, **settings(method))
    report = fit.report()
    assert validation == "none" or np.isfinite(fit.path["Criterion"][fit.best])
    assert np.isfinite(report[ESTIMATES]["Estimate"]).all()
    assert np.isfinite(report["Model Fit Detail"].loc["-LogLikelihood"]).all()
    assert all(len(frame) for frame in own_tables(report).values())


@pytest.mark.parametrize("response", ["y", "event"])
@pytest.mark.parametrize("method", METHODS)
def test_freq_equals_repeated_rows(method, response):
    table = correlated(1, rows=50, terms=4).assign(copies=np.arange(50) % 4, w=1 + np.arange(50) % 3)
    keywords = {"effects": NAMES, "weight": "w", **settings(method)}
    counted = gr.fit(table, response, freq="copies", **keywords)
    repeated = gr.fit(table.loc[table.index.repeat(table.copies)], response, **keywords)
    assert counted.best == repeated.best
    np.testing.assert_allclose(counted.coefficients, repeated.coefficients, atol=1e-4)
    for title, frame in own_tables(counted.report()).items():
        pd.testing.assert_frame_equal(frame, repeated.report()[title], atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_fit_keeps_its_report(method, tmp_path):
    table = correlated(2, terms=4).assign(g=np.resize(list("abc"), 80))
    fit = gr.fit(table, "y", effects=[*NAMES, "g"], validation="kfold", **settings(method))
    fit.save(tmp_path / "fit")
    before, after = fit.report(), gr.load_fit(tmp_path / "fit").report()
    assert after.notes == before.notes
    for title in (ESTIMATES, "Effect Tests", *own_tables(before)):
        pd.testing.assert_frame_equal(after[title], before[title])


@pytest.mark.parametrize("method", METHODS)
def test_forced_terms_stay_and_progress_advances(method):
    fractions = []
    keywords = {"force": ["x3"], "progress": lambda fraction, _: fractions.append(fraction), **settings(method)}
    fit = gr.fit(correlated(3, terms=4), "event", effects=NAMES, **keywords)
    assert all("x3" in model for model in models(fit))
    assert fractions == sorted(fractions)
    assert 0 < fractions[-1] <= 1


FAMILY_ROLES = {
    "normal": {"response": "y", "weight": "time", "offset": "x3", "intercept": False},
    "lognormal": {"response": "time", "censor": "censored"},
    "cox": {"response": "time", "censor": "censored"},
    "t5": {"response": "y"},
    "zi_poisson": {"response": "count", "offset": "span"},
    "multinomial": {"response": "grade"},
    "ordinal": {"response": "grade"},
}


@pytest.mark.parametrize("distribution", FAMILY_ROLES)
def test_each_step_is_the_maximum_likelihood_fit_of_its_terms(distribution):
    random = np.random.default_rng(4)
    table = pd.DataFrame(random.normal(size=(150, 4)), columns=NAMES)
    y = table.x1 - 0.6 * table.x2 + 0.5 * random.normal(size=150)
    table = table.assign(y=y, time=np.exp(y), censored=1 * (random.random(150) < 0.2), grade=np.digitize(y, [-1, 1]))
    table = table.assign(span=random.uniform(1, 2, 150), count=random.poisson(3 * np.exp(y)) * (1 - table.censored))
    keywords = {"distribution": distribution, **FAMILY_ROLES[distribution]}
    expected = gr.fit(table, effects=["x1", "x2"], method="ml", **keywords).coefficients.iloc[0]
    for method in STEP_METHODS:
        fit = gr.fit(table, effects=NAMES[:3], method=method, **keywords)
        step = models(fit).index({"x1", "x2"})
        np.testing.assert_allclose(fit.coefficients.loc[step, expected.index], expected, atol=1e-5)
        assert len(fit.report()["Step History"]) == len(fit.path)


@pytest.mark.parametrize(("seed", "response"), [(0, "y"), (1, "y"), (2, "y"), (3, "event")])
@pytest.mark.parametrize("method", [*STEP_METHODS, "svem_forward", "svem_lasso", "lasso", "elastic_net"])
def test_heredity_is_never_broken(method, seed, response):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(120, 3)), columns=list("abc")).assign(g=random.choice(list("pqr"), 120))
    y = 2 * table.a * table.b + table.c**2 + table.a * (table.g == "p") + 0.5 * table.a + random.normal(size=120)
    table = table.assign(y=y, event=1 * (y > 1 + random.logistic(size=120)))
    effects = [("b", "a"), ("c", "c"), ("a", "g"), *"abcg", *[("a", "b", "c"), ("b", "c")] * (response == "y")]
    keywords = {"effects": effects, "force": [("a", "g")] * (seed == 2), "entry": 0.6, "stay": 0.6, **settings(method)}
    fit = gr.fit(table, response, heredity=True, grid_points=40, **keywords)
    parts = {term: sorted(fit.design.effects[effect]) for term, effect in enumerate(fit.design.effect_of_term)}
    for active in fit.solutions.active:
        inside = set(fit.solutions.terms[active[0]])
        for term in inside:
            contained = {t for t, own in parts.items() if len(own) < len(parts[term]) and set(own) <= set(parts[term])}
            assert {t for t in contained if parts[t] != ["c", "c"]} <= inside


def test_heredity_is_refused_where_it_cannot_be_kept():
    with pytest.raises(gr.InputError, match="Heredity"):
        gr.fit(correlated(0), "y", method="double_lasso", heredity=True)


@pytest.mark.parametrize("validation", ["bic", "kfold"])
@pytest.mark.parametrize("method", ["forward", "pruned_forward", "best_subset", "backward", "double_lasso"])
def test_early_stopping_cuts_the_path_ten_steps_past_the_best(method, validation):
    random = np.random.default_rng(6)
    table = pd.DataFrame(random.normal(size=(200, 18))).add_prefix("x")
    table["y"] = table.iloc[:, : 15 if method == "backward" else 2].sum(axis=1) + random.normal(size=200)
    keywords = {"effects": predictors(table), "method": method, "validation": validation}
    whole, short = gr.fit(table, "y", **keywords), gr.fit(table, "y", early_stopping=True, **keywords)
    assert len(short.path) == min(short.best + 11, len(whole.path))
    assert method == "double_lasso" or short.best == whole.best < len(whole.path) - 11
    np.testing.assert_allclose(short.coefficients, whole.coefficients[: len(short.path)], atol=1e-9)


def test_step_methods_refuse_a_family_without_a_likelihood():
    with pytest.raises(gr.InputError, match="no likelihood"):
        gr.fit(correlated(0), "y", distribution="quantile", method="forward")
