"""What a likelihood knows of each row."""

from dataclasses import dataclass, replace

import numpy as np

from genreg_core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Sample:
    y: Floats
    """The response; a level's index; or, under censoring, the lower limit, which may be minus infinity."""
    freq: Floats
    weight: Floats
    """The relative weight of one copy of the row, averaging 1 over the training rows."""
    offset: Floats | None = None
    trials: Floats | None = None
    upper: Floats | None = None
    """Under censoring, the upper limit: equal to y where the value is exact, and possibly infinite."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def mass(self) -> Floats:
        """What multiplies each row's log-likelihood."""
        return self.freq * self.weight

    @property
    def count(self) -> float:
        return float(self.freq.sum())

    @property
    def exact(self) -> Bools:
        return np.ones(len(self), dtype=bool) if self.upper is None else self.y == self.upper

    @property
    def typical(self) -> Floats:
        """One finite value for each row, censored or not, for starting values and plots."""
        if self.upper is None:
            return self.y
        lower = np.where(np.isfinite(self.y), self.y, self.upper)
        return (lower + np.where(np.isfinite(self.upper), self.upper, lower)) / 2

    @property
    def is_constant(self) -> bool:
        """Whether the response leaves nothing to explain. Equal counts can still be different rates."""
        y = self.typical if self.trials is None else self.y / self.trials
        rates_differ = self.offset is not None and y[0] != 0 and np.ptp(self.offset) > 0
        return bool((y == y[0]).all()) and not rates_differ and bool((self.exact == self.exact[0]).all())

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.mass))

    def deviation(self, values: Floats) -> float:
        return float(np.sqrt(self.mean((values - self.mean(values)) ** 2)))

    def without_offset(self, values: Floats) -> Floats:
        return values if self.offset is None else values - self.offset

    def take(self, rows: slice | Ints) -> "Sample":
        return replace(self, **{name: held[rows] for name, held in vars(self).items() if held is not None})

    def plus_offset(self, extra: Floats) -> "Sample":
        return replace(self, offset=extra if self.offset is None else self.offset + extra)
