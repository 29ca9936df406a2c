import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso
from sklearn.preprocessing import scale

import genreg_core as gr
from genreg_core.methods import METHODS
from genreg_core.report.estimates import ORIGINAL
from genreg_core.studies import halves, stability
from genreg_core.studies.halves import PAIRS, Halves
from tests.core.simulate import simulated

TITLE, FREQUENCY = "Stability Selection", "Selection Frequency"


@pytest.fixture
def few_pairs(monkeypatch):
    for module in (halves, stability):
        monkeypatch.setattr(module, "PAIRS", 2)


def test_frequencies_and_bound_match_a_loop_over_scikit_learn():
    table, keywords = simulated("normal", 80, 12)
    fit = gr.fit(table, **keywords, lambdas=[0.5, 0.2])
    counts, split = np.zeros(12), Halves(fit.data)
    for pair in range(PAIRS):
        first = split.first_freq(pair) > 0
        for half in (table[first], table[~first]):
            counts += Lasso(0.2, tol=1e-10).fit(scale(half[keywords["effects"]]), half["y"]).coef_ != 0
    report = fit.report(1)
    assert FREQUENCY not in report[ORIGINAL]
    bound = report[TITLE].loc["x0", "False Selections Bound"]
    assert report[ORIGINAL][FREQUENCY].iloc[1:].tolist() == (counts / 100).tolist()
    assert bound == pytest.approx((counts.sum() / 100) ** 2 / ((2 * counts[0] / 100 - 1) * 12))


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.selects])
def test_every_selecting_method(method, few_pairs):
    table, keywords = simulated("normal", 120, 4, slopes=(2,))
    fit = gr.fit(table, **keywords, method=method, grid_points=6, ensemble_size=3)
    assert fit.report()[TITLE].loc["x0", FREQUENCY] == 1


@pytest.mark.parametrize("name", ["binomial", "multinomial", "ordinal", "zi_poisson", "weibull", "cox", "quantile"])
def test_other_distributions(name, few_pairs):
    table, keywords = simulated(name, 300, 3, slopes=(1.5,))
    fit = gr.fit(table, **keywords, grid_points=3, min_penalty_fraction=0.3)
    frequencies = fit.report(2)[TITLE][FREQUENCY]
    assert frequencies.index[0].endswith("x0") and frequencies.iloc[0] == 1


def test_halves_share_out_copies_and_rare_levels():
    table = pd.DataFrame({"x": np.arange(6.0), "y": list("aabbcc"), "n": [40, 61, 30, 20, 1, 1]})
    split = Halves(gr.fit(table, "y", freq="n", lambdas=[0.1]).data)
    drawn = np.array([split.first_freq(pair) for pair in range(PAIRS)])
    assert set(drawn[:, :2].sum(axis=1)) == {50, 51} and set(drawn[:, 2:4].sum(axis=1)) == {25}
    assert set(drawn[:, 4:].sum(axis=1)) == {1} and 0 < drawn[:, 0].min() < drawn[:, 0].max() < 40


def test_groups_stay_whole_and_both_halves_get_the_rare_level():
    table, keywords = simulated("normal", 60, 2)
    table = table.assign(site=np.arange(60) // 5, y=np.isin(np.arange(60), [0, 1, 31]) * 1)
    fit = gr.fit(table, "y", effects=keywords["effects"], fold_group="site", validation="aicc", lambdas=[0.1])
    drawn = np.array([Halves(fit.data).first_freq(pair) for pair in range(PAIRS)]).reshape(PAIRS, 12, 5)
    assert not np.ptp(drawn, axis=2).any() and (drawn[..., 0].sum(axis=1) == 6).all()
    assert (drawn[:, 0, 0] != drawn[:, 6, 0]).all() and len(np.unique(drawn, axis=0)) > PAIRS / 2


def test_it_reports_progress_and_is_saved_with_the_fit(tmp_path):
    table, keywords = simulated("normal", 60, 5)
    fit, seen = gr.fit(table, **keywords, grid_points=5, force=["x4"]), []
    fit.run_study("stability", lambda fraction, stage: seen.append(fraction))
    assert seen == sorted(seen) and len(set(seen)) == PAIRS + 1 and seen[-1] == 1
    fit.save(tmp_path / "fit.zip")
    loaded = gr.load_fit(tmp_path / "fit.zip").report(2)[ORIGINAL][FREQUENCY]
    assert loaded.equals(fit.report(2)[ORIGINAL][FREQUENCY]) and np.isnan(loaded["x4"]) and loaded["x0"] > 0.9


def test_a_level_with_one_row_is_refused_with_a_remedy(few_pairs):
    table = pd.DataFrame({"x": np.arange(20.0) % 7, "y": [1] + [0] * 19})
    with pytest.raises(gr.InputError, match=r"'y'.*Merge"):
        gr.fit(table, "y", lambdas=[0.1]).run_study("stability")
