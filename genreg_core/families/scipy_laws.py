"""Fitted distributions, for intervals, quantile residuals and survival curves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from genreg_core.arrays import Floats


def law(name: str, *arguments: Any, **keywords: Any) -> Any:
    from scipy import stats  # half a second to import, and no fit needs it

    return getattr(stats, name)(*arguments, **keywords)


@dataclass(frozen=True)
class WithExtraZeros:
    base: Any
    share: float

    def cdf(self, y: Floats) -> Floats:
        return np.where(np.less(y, 0), 0, self.share + (1 - self.share) * self.base.cdf(y))

    def ppf(self, probability: float) -> Floats:
        return np.maximum(self.base.ppf(max(probability - self.share, 0) / (1 - self.share)), 0)
