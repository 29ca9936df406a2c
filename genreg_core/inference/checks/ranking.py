"""Rows in order of their predicted probability, from which every measure of classification is read."""

from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Floats, Ints
from genreg_core.inference.checks.groups import running_total

ROUNDING = 1e-12
"""A matrix product can give identical rows results that differ in the last bits. They are still a tie."""


@dataclass(frozen=True)
class Confusion:
    """The four cells, at one threshold or at many."""

    hits: Floats
    false_alarms: Floats
    misses: Floats
    rejections: Floats

    @property
    def sensitivity(self) -> Floats:
        return self.hits / (self.hits + self.misses)

    @property
    def specificity(self) -> Floats:
        return self.rejections / (self.rejections + self.false_alarms)

    @property
    def precision(self) -> Floats:
        return self.hits / (self.hits + self.false_alarms)

    @property
    def f1(self) -> Floats:
        return 2 * self.hits / (2 * self.hits + self.false_alarms + self.misses)

    @property
    def youden(self) -> Floats:
        return self.sensitivity + self.specificity - 1

    @property
    def misclassification(self) -> Floats:
        wrong = self.false_alarms + self.misses
        return wrong / (wrong + self.hits + self.rejections)


@dataclass(frozen=True)
class Ranking:
    """Running totals down the distinct probabilities, from the highest. Each starts at 0, before any row."""

    scores: Floats
    events: Floats
    others: Floats
    expected: Floats
    """The events that the model predicts."""
    rows: Floats

    @classmethod
    def of(cls, probability: Floats, events: Floats, cases: Floats, freq: Floats) -> "Ranking":
        order = np.argsort(-probability)
        scores, events, cases = probability[order], events[order], cases[order]
        apart = -np.diff(scores) > ROUNDING * np.minimum(scores[1:], 1 - scores[1:])
        ends = np.flatnonzero(np.concatenate([[True], apart, [True]]))
        totals = (running_total(values)[ends] for values in (events, cases - events, cases * scores, freq[order]))
        return cls(scores[ends[:-1]], *totals)

    @property
    def event_rate(self) -> float:
        return float(self.events[-1] / (self.events[-1] + self.others[-1]))

    @property
    def auc(self) -> float:
        """NaN where the rows are all of one kind."""
        return float(np.trapezoid(self.events, self.others) / (self.events[-1] * self.others[-1]))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.events) @ (self.events[1:] / (self.events[1:] + self.others[1:])) / self.events[-1])

    def above(self, thresholds: Floats) -> Ints:
        """How many of the distinct probabilities exceed each threshold."""
        return len(self.scores) - np.searchsorted(self.scores[::-1], thresholds, side="right")

    def confusion(self, cuts: Ints) -> Confusion:
        """With so many of the distinct probabilities called events."""
        hits, false_alarms = self.events[cuts], self.others[cuts]
        return Confusion(hits, false_alarms, self.events[-1] - hits, self.others[-1] - false_alarms)

    def best_threshold(self, measure: str) -> float:
        """The threshold that maximises a property of Confusion, in the fewest decimals that give its cut."""
        bounds = np.concatenate([[1.0], self.scores, [0.0]])
        merit = np.nan_to_num(getattr(self.confusion(np.arange(len(self.events))), measure), nan=-np.inf)
        cut = int(np.argmax(np.where(bounds[1:] < bounds[:-1], merit, -np.inf)))
        high, low = float(bounds[cut]), float(bounds[cut + 1])
        rounded = (round((low + high) / 2, decimals) for decimals in range(1, 17))
        return next((threshold for threshold in rounded if low < threshold < high), low)
