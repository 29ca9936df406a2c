"""The terms of a model, and their values on any table."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, reduce
from itertools import chain, product
from typing import Any

import numpy as np
from scipy import sparse

from genreg_core import limits
from genreg_core.arrays import Ints
from genreg_core.data.source import Source
from genreg_core.design.factors import Categorical, Factor, Numeric, Rows
from genreg_core.errors import InputError
from genreg_core.numerics.matrix import Dense, Matrix
from genreg_core.numerics.sparse import Sparse
from genreg_core.numerics.threads import lazy

Effect = tuple[str, ...]
SPARSE_FROM_CELLS = 500_000
SPARSE_SHARE = 0.12


@dataclass(frozen=True)
class Design:
    """Labels are only ever output: an effect is a tuple of columns, and a term is a position."""

    effects: tuple[Effect, ...]
    factors: dict[str, Factor]
    """A column that is not here enters as the number that it is, so 20,000 of them cost nothing."""

    def factor(self, column: str) -> Factor:
        return self.factors.get(column) or Numeric(column)

    @lazy
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(chain.from_iterable(self.effects)))

    @lazy
    def _built(self) -> list[int]:
        """The effects that are more than a copy of a column."""
        factors = self.factors
        if not factors and max(map(len, self.effects), default=1) == 1:
            return []
        return [i for i, effect in enumerate(self.effects) if len(effect) > 1 or effect[0] in factors]

    @lazy
    def widths(self) -> Ints:
        """Each effect's number of terms."""
        widths = np.ones(len(self.effects), int)
        for i in self._built:
            effect = self.effects[i]
            widths[i] = min(math.prod(self.factor(column).width(len(effect) > 1) for column in effect), 2**40)
        return widths

    @lazy
    def n_terms(self) -> int:
        return int(self.widths.sum())

    @lazy
    def starts(self) -> Ints:
        """Where each effect's terms begin, and where the last one's end."""
        return np.concatenate([[0], np.cumsum(self.widths)])

    @lazy
    def effect_of_term(self) -> Ints:
        return np.repeat(np.arange(len(self.effects)), self.widths)

    def terms_of(self, effects: Iterable[int]) -> Ints:
        return np.flatnonzero(np.isin(self.effect_of_term, list(effects)))

    @lazy
    def effect_labels(self) -> tuple[str, ...]:
        return _distinct("*".join(self.factor(column).name for column in effect) for effect in self.effects)

    @lazy
    def term_labels(self) -> tuple[str, ...]:
        labels = cache(lambda column, in_product: self.factor(column).labels(in_product))
        by_effect = (product(*(labels(column, len(effect) > 1) for column in effect)) for effect in self.effects)
        return _distinct(map("*".join, chain.from_iterable(by_effect)))

    def restricted(self, effects: Iterable[int]) -> "Design":
        kept = tuple(self.effects[i] for i in effects)
        return Design(kept, {c: self.factors[c] for c in dict.fromkeys(chain.from_iterable(kept)) if c in self.factors})

    @lazy
    def _stored_per_row(self) -> float:
        def of_column(column: str, in_product: bool) -> float:
            factor = self.factor(column)
            return (
                factor.contrasts.nnz / len(factor.levels)
                if isinstance(factor, Categorical)
                else factor.width(in_product)
            )

        built = (self.effects[i] for i in self._built)
        stored = sum(math.prod(of_column(column, len(effect) > 1) for column in effect) for effect in built)
        return stored + len(self.effects) - len(self._built)

    def _is_sparse(self, n_rows: int) -> bool:
        return n_rows * self.n_terms > SPARSE_FROM_CELLS and self._stored_per_row < SPARSE_SHARE * self.n_terms

    def check_size(self, n_rows: int) -> None:
        check_term_count(self.n_terms)
        size = n_rows * (12 * self._stored_per_row if self._is_sparse(n_rows) else 8 * self.n_terms)
        if size > limits.DESIGN_BYTES:
            raise InputError(
                f"{n_rows:,} rows of {self.n_terms:,} terms would take {size / 2**30:,.0f} GB, and the limit on a "
                f"design is {limits.DESIGN_BYTES / 2**30:.0f} GB. Choose fewer effects, or filter the rows.",
                "effects",
            )

    def matrix(self, source: Source, rows: Ints) -> Matrix:
        """The terms on these sorted rows, all of which must be free of faults."""
        chosen: Rows = slice(None) if np.array_equal(rows, np.arange(len(source))) else rows
        if not self._built and isinstance(chosen, slice):
            return Dense(source.block(self.columns))
        values = cache(lambda column, in_product: self.factor(column).values(source, chosen, in_product))
        if self._is_sparse(len(rows)):
            blocks = [self._effect_values(effect, values, sparse.csr_array, _sparse_product) for effect in self.effects]
            return Sparse(sparse.hstack(blocks, format="csr"))
        result = np.empty((len(rows), self.n_terms), order="F")
        copied = np.setdiff1d(np.arange(len(self.effects)), self._built)
        source.fill(result, self.starts[copied], tuple(self.effects[i][0] for i in copied.tolist()), chosen)
        for i in self._built:
            block = self._effect_values(self.effects[i], values, _as_dense, _dense_product)
            result[:, self.starts[i] : self.starts[i + 1]] = block
        return Dense(result)

    @staticmethod
    def _effect_values(
        effect: Effect, values: Callable[..., Any], convert: Callable[..., Any], times: Callable[..., Any]
    ) -> Any:
        return reduce(times, (convert(values(column, len(effect) > 1)) for column in effect))


def check_term_count(count: int) -> None:
    if count > limits.TERMS:
        raise InputError(
            f"These effects make {count:,} terms, and the limit is {limits.TERMS:,}. Choose fewer columns or products.",
            "effects",
        )


def _as_dense(values: Any) -> Any:
    return values.toarray() if sparse.issparse(values) else values


def _dense_product(left: Any, right: Any) -> Any:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), left.shape[1] * right.shape[1])


def _sparse_product(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """Each row's terms multiplied in pairs: every stored cell on the left takes a scaled copy of the right's row."""
    copies = right[np.repeat(np.arange(left.shape[0]), np.diff(left.indptr))]
    lengths = np.diff(copies.indptr)
    cells = copies.data * np.repeat(left.data, lengths)
    terms = copies.indices + right.shape[1] * np.repeat(left.indices, lengths)
    return sparse.csr_array((cells, terms, copies.indptr[left.indptr]), (left.shape[0], left.shape[1] * right.shape[1]))


def _distinct(labels: Iterable[str]) -> tuple[str, ...]:
    """Number the repeats, which arise when a column is named like a term, or 'Intercept'."""
    seen, result = Counter(["Intercept"]), []
    for label in labels:
        while label in seen:
            seen[label] += 1
            label = f"{label} ({seen[label]})"
        seen[label] = 1
        result.append(label)
    return tuple(result)
