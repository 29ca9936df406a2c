"""Splits, criteria and zones: picks a Solution ID. A new criterion is a function and a line here."""

from collections.abc import Callable
from dataclasses import dataclass

from genreg_core.arrays import Floats, Ints
from genreg_core.data.source import Source
from genreg_core.families.sample import Sample
from genreg_core.spec import Spec
from genreg_core.validation import criteria, splits

Splitter = Callable[[Source, Spec, Ints, Sample, Floats], Ints]


@dataclass(frozen=True)
class Validation:
    label: str
    group: str
    criterion: Callable[[criteria.Evidence], Floats] | None = None
    capped: bool = False
    """It would fall without limit near saturation, so it chooses among models with k <= N/2."""
    needs_lambdas: bool = False
    folds: Splitter | None = None
    sets: Splitter | None = None
    one_copy: bool = False
    """A fold holds out one copy of a row that Freq repeats, as it would in the expanded table."""
    reads_column: bool = False
    controls: frozenset[str] = frozenset()

    @property
    def holds_out(self) -> bool:
        return bool(self.folds or self.sets or self.reads_column)


RANDOM = frozenset({"seed", "fold_group", "fold_time"})

VALIDATIONS: dict[str, Validation] = {
    "aicc": Validation("AICc", "Criteria", criteria.aicc),
    "aic": Validation("AIC", "Criteria", criteria.aic, capped=True),
    "bic": Validation("BIC", "Criteria", criteria.bic, capped=True),
    "eric": Validation("ERIC", "Criteria", criteria.eric, capped=True, needs_lambdas=True),
    "kfold": Validation("KFold", "Held-out rows", folds=splits.random_folds, controls=RANDOM | {"folds"}),
    "loo": Validation(
        "Leave-One-Out", "Held-out rows", folds=splits.single_folds, one_copy=True, controls=frozenset({"fold_group"})
    ),
    "holdback": Validation("Holdback", "Held-out rows", sets=splits.holdback_sets, controls=RANDOM | {"holdback"}),
    "column": Validation("Validation Column", "Held-out rows", reads_column=True),
    "none": Validation("None", "No validation"),
}
