"""GenReg as a scikit-learn regressor and classifier. They need the `sklearn` extra."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, assert_all_finite, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from genreg_core.arrays import Floats
from genreg_core.errors import InputError, name_rows
from genreg_core.families import FAMILIES
from genreg_core.families.base import COUNTS
from genreg_core.fitting import fit
from genreg_core.spec import DEFAULT_SEED


class _GenReg(BaseEstimator):
    """The parameters are the keywords of `genreg_core.fit`, and `options` holds any others.

    `solution` is the Solution ID to predict with; by default, the best. Whole-number sample weights repeat rows, as
    in scikit-learn's own estimators, and others are relative.

    After fitting, `model_` predicts and `result_` is the whole Fit. That holds the rows, so it is not pickled.
    """

    def __init__(
        self,
        *,
        distribution: str | None = None,
        method: str = "lasso",
        validation: str | None = None,
        effects: Sequence[str | Sequence[str]] | None = None,
        categorical: Sequence[str] = (),
        missing: str = "exclude",
        adaptive: bool = False,
        elastic_net_alpha: float = 0.99,
        intercept: bool = True,
        folds: int = 5,
        seed: int = DEFAULT_SEED,
        solution: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.distribution = distribution
        self.method = method
        self.validation = validation
        self.effects = effects
        self.categorical = categorical
        self.missing = missing
        self.adaptive = adaptive
        self.elastic_net_alpha = elastic_net_alpha
        self.intercept = intercept
        self.folds = folds
        self.seed = seed
        self.solution = solution
        self.options = options

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "informative"
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in super().__getstate__().items() if name != "result_"}
        # A fresh copy has not yet built its family, which holds functions that cannot be pickled.
        return state | ({"model_": replace(state["model_"])} if "model_" in state else {})

    def _table(self, rows: Any, *, reset: bool) -> pd.DataFrame:
        """A DataFrame keeps its text, dates and categories. The columns of an array are x0, x1 and so on."""
        if isinstance(rows, pd.DataFrame) and not rows.empty:
            validate_data(self, rows, reset=reset, skip_check_array=True)
        else:
            finite = "allow-nan" if self.missing == "informative" else True
            rows = pd.DataFrame(validate_data(self, rows, reset=reset, dtype=np.float64, ensure_all_finite=finite))
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return rows.set_axis(pd.Index(names, dtype=str), axis=1).reset_index(drop=True)

    def _fit(self, table: pd.DataFrame, response: Any, weights: Floats | None, distribution: str) -> Self:
        check_consistent_length(table, response)
        if len(table) == 1:
            raise InputError("A model cannot be fitted to 1 sample. Give more rows.")
        if self.missing != "informative" and (gaps := table.columns[table.isna().any()]).size:
            raise InputError(f"'{gaps[0]}' holds NaN. Impute it first, or set missing='informative'.", "missing")
        keywords = self.get_params(deep=False) | {"distribution": distribution}
        del keywords["solution"]
        keywords |= keywords.pop("options") or {}
        roles = {"response": response}
        if weights is not None:
            roles["freq" if COUNTS.holds(weights).all() else "weight"] = weights
        for role, values in roles.items():
            keywords[role] = _unused(role.title(), table.columns)
            table[keywords[role]] = values
        self.result_ = fit(table, **keywords)
        self.model_ = self.result_.model(self.solution, with_covariance=False)
        estimates = self.result_.coefficients.iloc[self.result_.report(self.solution).solution.id]
        intercepts, slopes = np.split(estimates.to_numpy(copy=True), [len(self.result_.intercept_rows)])
        self.term_names_ = np.array(self.result_.design.term_labels, dtype=object)
        self.intercept_, self.coef_ = intercepts, slopes.reshape(-1, len(self.term_names_))
        return self

    def _scores(self, rows: Any) -> pd.DataFrame:
        check_is_fitted(self)
        scores = self.model_.predict(self._table(rows, reset=False))
        if (lost := np.flatnonzero(scores["Reason"] != "")).size:
            raise InputError(f"There is no prediction for {name_rows(lost)}: {scores['Reason'].iloc[lost[0]]}.")
        return scores

    def _target(self, y: ArrayLike | None) -> NDArray[Any]:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        values = column_or_1d(y, warn=True)
        assert_all_finite(values, input_name="y")
        return values


def _weights(sample_weight: ArrayLike | None, y: NDArray[Any]) -> Floats | None:
    if sample_weight is None:
        return None
    weights = column_or_1d(check_array(sample_weight, ensure_2d=False, ensure_non_negative=True, dtype=float))
    check_consistent_length(y, weights)
    if not weights.any():
        raise InputError("Every sample weight is zero, so no row counts.")
    return weights


def _unused(name: str, taken: pd.Index) -> str:
    return _unused(f"({name})", taken) if name in taken else name


class GenRegRegressor(RegressorMixin, _GenReg):
    """Any distribution of numbers; by default, Normal. `coef_` has a slope for each of `term_names_`."""

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table, values = self._table(X, reset=True), self._target(y).astype(float)
        self._fit(table, values, _weights(sample_weight, values), self.distribution or "normal")
        if self.model_.levels:
            raise InputError(f"{self.model_.family.label} predicts levels. Use GenRegClassifier.", "distribution")
        self.intercept_, self.coef_ = self.intercept_.sum(), self.coef_[0]
        return self

    def predict(self, X: Any) -> Floats:
        return self._scores(X)["Predicted"].to_numpy(float, copy=True)


class GenRegClassifier(ClassifierMixin, _GenReg):
    """Binomial for two classes and multinomial for more, or ordinal on request.

    `coef_` has a row for each linear predictor: for multinomial, each class against the last.
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table, values = self._table(X, reset=True), self._target(y)
        check_classification_targets(values)
        self.classes_, codes = np.unique(values, return_inverse=True)
        weights = _weights(sample_weight, values)
        if len(np.unique(codes if weights is None else codes[weights > 0])) < 2:
            raise InputError("The rows that count have only one class, so there is nothing to explain.")
        distribution = self.distribution or ("binomial" if len(self.classes_) == 2 else "multinomial")
        if distribution in FAMILIES and FAMILIES[distribution].response == "numbers":
            raise InputError(f"{FAMILIES[distribution].label} predicts numbers. Use GenRegRegressor.", "distribution")
        levels = pd.Categorical.from_codes(codes, pd.Index(self._labels()))
        given = getattr(y, "dtype", None)
        if isinstance(given, pd.CategoricalDtype) and given.ordered:
            levels = levels.reorder_categories(
                levels.categories[np.argsort(given.categories.get_indexer(self.classes_))]
            )
        return self._fit(table, levels, weights, distribution)

    def _labels(self) -> list[str]:
        return [str(label) if str(label).strip() else repr(str(label)) for label in self.classes_]

    def predict_proba(self, X: Any) -> Floats:
        """A class whose rows all had weight 0 has probability 0."""
        scores = self._scores(X)
        return scores.reindex(columns=[f"Prob[{label}]" for label in self._labels()], fill_value=0.0).to_numpy(
            copy=True
        )

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
