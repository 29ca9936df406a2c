"""Rows of totals and averages, which are dropped only when the other rows bear them out."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genreg_core.arrays import Floats
from genreg_core.data.cells.column import as_mask
from genreg_core.data.cells.conventions import Conventions
from genreg_core.data.cells.number_column import parse_cells, read_plain_numbers
from genreg_core.data.cells.numbers import parse_number
from genreg_core.data.cells.text_column import tidy_cells
from genreg_core.data.cells.words import CellKind, cell_kind, excerpt
from genreg_core.data.layout.header import SAMPLED_ROWS
from genreg_core.data.layout.rows import drop_rows, rows_of
from genreg_core.errors import counted, listing, name_rows

CHECKED_COLUMNS = 12
LABEL_COLUMNS = 3
MOST_CLOSING_ROWS = 10
MOST_SUBTOTALS = 2000
LONGEST_REPORT = 200_000
"""A longer table is a bulk export, and is not searched for subtotals."""

Statistic = Callable[[Floats], float]
_TOTAL = r"(.* )?((sub|grand|sub-)?totals?|sum|summe|zwischensumme|gesamt\w*|insgesamt|totaal|totale|somme|suma)( .*)?"
_STATISTICS: list[tuple[str, Statistic]] = [
    (rf"{_TOTAL}|all|overall|ergebnis|σ|合計|合计|总计|итого|всего", np.sum),  # noqa: RUF001
    (r"mean|average|avg|mittelwert|durchschnitt|moyenne|media|promedio", np.mean),
    (r"median", np.median),
    (r"min|minimum", np.min),
    (r"max|maximum", np.max),
    (r"n|count", len),
    (r"sd|std|st\.? ?dev|std\.? ?dev|standard deviation", lambda values: float(np.std(values, ddof=1))),
]


class _Checker:
    """Compares a row's numbers with a statistic of other rows."""

    def __init__(self, table: pa.Table, conventions: Conventions) -> None:
        self._table, self._conventions = table, conventions
        self._numbers = cache(self._parse)

    def _parse(self, position: int) -> Floats:
        cells = self._table.column(position)
        if cells.type != pa.string():
            return np.asarray(cells.to_numpy())
        if plain := read_plain_numbers([cells], self._conventions):
            return np.asarray(plain[0].values, dtype=float)
        parsed = parse_cells(tidy_cells(cells), self._conventions)
        return parsed.values[parsed.distinct.codes]

    def verdicts(self, row: int, others: slice | list[int], statistic: Statistic) -> list[bool]:
        """For each of the row's numbers, whether it is that statistic of the other rows."""
        return [_agrees(numbers[row], numbers[others], statistic) for numbers in self._columns(row)]

    def adds_up(self, row: int, others: slice | list[int]) -> bool:
        """A sum that merely repeats one of its terms, as 0 + 1 does, is no evidence."""
        return self.holds(row, others, np.sum) and any(
            _agrees(numbers[row], numbers[others], np.sum) and numbers[row] not in numbers[others]
            for numbers in self._columns(row)
        )

    def _columns(self, row: int) -> list[Floats]:
        cells = rows_of(self._table, row, 1)[0]
        positions = [position for position, cell in enumerate(cells) if parse_number(cell)][:CHECKED_COLUMNS]
        return [numbers for numbers in map(self._numbers, positions) if np.isfinite(numbers[row])]

    def holds(self, row: int, others: slice | list[int], statistic: Statistic) -> bool:
        """A totals row often shows an average or a ratio under some columns, so most of its numbers must do."""
        exact = self.verdicts(row, others, statistic)
        averages = self.verdicts(row, others, np.mean) if statistic is np.sum else exact
        borne_out = sum(map(any, zip(exact, averages, strict=True)))
        return any(exact) and (2 * borne_out > len(exact) if statistic is np.sum else all(exact))


def _agrees(shown: float, values: Floats, statistic: Statistic) -> bool:
    values = values[np.isfinite(values)]
    if len(values) < (1 if statistic is np.sum else 2):
        return False
    with np.errstate(all="ignore"):
        expected, size = statistic(values), np.abs(values).sum()
    last_digit = 10.0 ** min(0, int(Decimal(repr(float(shown))).normalize().as_tuple().exponent))
    # The rows may be shown rounded while their total was taken before rounding.
    rounded_rows = statistic is np.sum and (values != np.rint(values)).any()
    drift = min(last_digit * np.sqrt(len(values)), 1e-3 * size) if rounded_rows else 0
    return bool(abs(shown - expected) <= min(last_digit / 2, 0.05 * size) + drift + 1e-12 * size)


def _label(row: list[str]) -> tuple[str, Statistic] | None:
    for cell in [cell for cell in row if cell_kind(cell) is CellKind.WORD][:2]:
        for pattern, statistic in _STATISTICS:
            if len(cell) < 100 and re.fullmatch(pattern, cell.casefold().rstrip(":. ")):
                return cell, statistic
    return None


def drop_totals(table: pa.Table, conventions: Conventions) -> tuple[pa.Table, list[str]]:
    checker = _Checker(table, conventions)
    closing = _closing_rows(table)
    end = min(closing, default=table.num_rows)
    dropped, notes = _subtotals(table, end, checker)
    data: slice | list[int] = [row for row in range(end) if row not in dropped] if dropped else slice(end)
    for row, (label, statistic) in sorted(closing.items()):
        since_subtotal = slice(max((at for at in dropped if at < end), default=-1) + 1, end)
        if statistic is np.sum:
            # Once subtotals have checked, the last one may be of a single row.
            checks = checker.adds_up(row, data) or (bool(dropped) and checker.holds(row, since_subtotal, np.sum))
        else:
            checks = checker.holds(row, data, statistic)
        if checks:
            dropped[row] = label
        elif statistic in (np.sum, np.mean) and not _is_a_level(table, label, end):
            notes.append(
                f"Row {row + 1 - len(dropped)} is labelled {excerpt(label)}, but its numbers do not follow from the "
                "rows above, so it was kept. Exclude it if it is not data."
            )
    if not closing and _is_unlabelled_total(table, checker, conventions):
        notes.append("Skipped the last row, whose numbers are the sums of the rows above.")
        return drop_rows(table, [*dropped, table.num_rows - 1]), notes
    if dropped:
        labels = listing(map(excerpt, dict.fromkeys(dropped.values())))
        notes.insert(0, f"Skipped {counted(len(dropped), 'summary row')}, checked against the other rows: {labels}.")
    return drop_rows(table, list(dropped)), notes


def _closing_rows(table: pa.Table) -> dict[int, tuple[str, Statistic]]:
    """The labelled rows with which the table ends, unless their label is an ordinary level such as sex 'N'."""
    start = max(2, table.num_rows - MOST_CLOSING_ROWS)
    closing = {}
    for row, cells in reversed(list(enumerate(rows_of(table, start, MOST_CLOSING_ROWS), start))):
        label = _label(cells)
        if label is None or (label[1] is not np.sum and _is_a_level(table, label[0], row)):
            break
        closing[row] = label
    return closing


def _is_a_level(table: pa.Table, label: str, end: int) -> bool:
    start = max(0, end - SAMPLED_ROWS)
    return any(label in row for row in rows_of(table, start, end - start))


def _subtotals(table: pa.Table, end: int, checker: _Checker) -> tuple[dict[int, str], list[str]]:
    """Totals among the data. All must check, since 'Total' may also be a level, such as a kind of surgery."""
    labels: dict[int, str] = {}
    for cells in table.slice(0, end).columns[:LABEL_COLUMNS]:
        if cells.type != pa.string() or len(cells) > LONGEST_REPORT:
            continue
        matches = as_mask(pc.match_substring_regex(cells, rf"^\s*{_TOTAL}:?\s*$", ignore_case=True))
        labels |= {row: cells[row].as_py() for row in np.flatnonzero(matches)[: MOST_SUBTOTALS + 1].tolist()}
    if len(labels) > MOST_SUBTOTALS:
        return {}, []
    rows = sorted(labels)
    if rows == [0]:
        return labels if checker.adds_up(0, slice(1, end)) else {}, []
    groups = [slice(before + 1, row) for before, row in zip([-1, *rows], rows, strict=False)]
    if not any(checker.adds_up(group.stop, group) for group in groups):
        return {}, []
    wrong = [group.stop for group in groups if not checker.holds(group.stop, group, np.sum)]
    if not wrong:
        return labels, []
    if 2 * len(wrong) > len(groups):
        return {}, []
    note = f"There seem to be subtotals in {name_rows(rows)}, but the sums are off in {name_rows(wrong)}"
    return {}, [f"{note}, so all were kept. Exclude them if they are not data."]


def _is_unlabelled_total(table: pa.Table, checker: _Checker, conventions: Conventions) -> bool:
    """Chance could make one sum agree, or sums of zero, so two must also exceed the numbers that they add up."""
    last = table.num_rows - 1
    if last < 3:
        return False
    totals = [parse_number(cell) for cell in rows_of(table, last, 1)[0]]
    columns = zip(*rows_of(table, 0, min(last, 20)), strict=True)
    exceeding = 0
    for total, cells in zip(totals, columns, strict=True):
        sizes = [abs(number.value(conventions.decimal)) for number in map(parse_number, cells) if number]
        exceeding += bool(total and sum(map(bool, sizes)) >= 3 and abs(total.value(conventions.decimal)) > max(sizes))
    if exceeding < max(2, sum(total is not None for total in totals) / 2):
        return False
    verdicts = checker.verdicts(last, slice(last), np.sum)
    return len(verdicts) >= 2 and all(verdicts)
