"""A formula for Excel, in a single cell where that fits and in several columns otherwise."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from xlsxwriter.utility import xl_col_to_name

from genreg_core.errors import InputError
from genreg_core.formula.expressions import (
    ByLevel,
    Cell,
    Expression,
    Function,
    LevelCode,
    Likeliest,
    Step,
    Writer,
    is_number_label,
)
from genreg_core.formula.outputs import outputs
from genreg_core.inference.model import Model

LONGEST_FORMULA = 8192
LONGEST_PART = 1500
"""Across columns, longer text moves to a column of its own, which leaves room for whatever is built around it."""
MOST_CHOICES = 50
DAYS_TO_1970 = 25569
ROW = "\0" * 7
"""Stands for the row's number, and is as long as the longest, so that a formula can be filled all the way down."""
# A string in a formula holds 255 UTF-16 units and no control character. A piece also ends before a bracket or an
# '_x', so that XlsxWriter and Excel see no function's name and no escape in it.
_PIECES = re.compile(r"[\x00-\x1f]|[^\x00-\x1f](?:(?!(?<=[A-Z])\(|(?<=_)x)[^\x00-\x1f]){0,119}")


class _TooLongError(Exception):
    """A cell cannot hold it."""


def _string(text: str) -> str:
    if "\0" in text:
        raise _TooLongError
    pieces = _PIECES.findall(text)
    return "&".join(f"CHAR({ord(piece)})" if piece < " " else '"' + piece.replace('"', '""') + '"' for piece in pieces)


def _level(text: str) -> str:
    """A fraction stays a number, so that Excel spells it as it spells the cell, with a comma or a point."""
    is_fraction = (
        is_number_label(text) and not text.lstrip("-").isdecimal() and float(f"{float(text):.15g}") == float(text)
    )
    return text.upper() if is_fraction else _string(text)


class _SingleCell(Writer):
    """Writes every step out again wherever it is used."""

    functions: ClassVar[Mapping[Function, str]] = {
        "exp": "EXP({0})",
        "log": "LN({0})",
        "sqrt": "SQRT({0})",
        "square": "POWER({0},2)",
        "cube": "POWER({0},3)",
        "reciprocal": "(1/({0}))",
        "normal_cdf": "NORMSDIST({0})",
        "finite": "{0}",
        "is_missing": "IF(ISERROR({0}),1,0)",
        "filled": "IF(ISERROR({0}),{2},{1})",
    }

    def __init__(self, columns: Sequence[str]) -> None:
        self._cells = {column: f"${xl_col_to_name(place)}{ROW}" for place, column in enumerate(columns)}
        self._written: dict[Step, str] = {}

    def formula(self, expression: Expression) -> str:
        return "=" + _checked(self.write(expression))

    def number(self, value: float) -> str:
        return repr(value).removesuffix(".0").upper() if abs(value) > 1e-307 else "0"

    def sum(self, parts: Sequence[tuple[str, str]], gap: str = "") -> str:
        return "".join(sign + text for sign, text in parts).removeprefix("+")

    def product(self, factors: Sequence[str]) -> str:
        return "*".join(factors)

    def cell(self, cell: Cell) -> str:
        place = self._cells[cell.column]
        # A number that was typed as text must not pass for a missing one.
        number = f"IF(ISNUMBER({place}),{place},{f'VALUE(TRIM({place}))' if cell.optional else 'NA()'})"
        return f"({number}-{DAYS_TO_1970})" if cell.date else number

    def level_code(self, code: LevelCode) -> str:
        """0 for a level that the model was not fitted on. EXACT, because Excel's = ignores case."""
        place = self._cells[code.column]
        tests = [(f"EXACT({place},{_level(text)})", number) for text, number in code.codes.items()]
        tests += [(f"(LEN(TRIM({place}))=0)", code.missing_code)] if code.missing_code else []
        return f"({self.sum([('+', f'{number}*{test}') for test, number in tests])})"

    def step(self, step: Step) -> str:
        if step not in self._written:
            self._written[step] = self._keep(step.name, self.factor(step.value))
        return self._written[step]

    def _keep(self, name: str, text: str) -> str:
        return _checked(text)

    def by_level(self, choice: ByLevel) -> str:
        code = self.step(choice.code)
        if len(choice.values) <= MOST_CHOICES:
            return f"CHOOSE(1+{code},NA(),{','.join(map(self.number, choice.values))})"
        tests = [f"({code}={number})*{self.number(value)}" for number, value in enumerate(choice.values, 1) if value]
        return f"({self.sum([('+', text) for text in (f'IF({code}=0,NA(),0)', *tests)])})"

    def largest(self, parts: Sequence[str]) -> str:
        return f"MAX({','.join(parts)})"

    def likeliest(self, choice: Likeliest) -> str:
        highest, last = self.step(choice.highest), len(choice.probabilities)
        steps = enumerate(choice.probabilities.values(), 1)
        places = ",".join(f"IF({self.step(step)}={highest},{place},{last})" for place, step in steps)
        return f"CHOOSE(MIN({places}),{','.join(map(self._label, choice.probabilities))})"

    def _label(self, level: str) -> str:
        return _string(level)


class _Columns(_SingleCell):
    """Gives every step, and every long part of a sum, a working column."""

    def __init__(self, columns: Sequence[str], first_free: int) -> None:
        super().__init__(columns)
        self._first_free = first_free
        self.working: list[tuple[str, str]] = []

    def _keep(self, name: str, text: str) -> str:
        self.working.append((name, "=" + _checked(text)))
        return f"${xl_col_to_name(self._first_free + len(self.working) - 1)}{ROW}"

    def _shortened(self, text: str, longest: int = LONGEST_PART) -> str:
        return self._keep("part", text) if len(text) > longest else text

    def sum(self, parts: Sequence[tuple[str, str]], gap: str = "") -> str:
        running = ""
        for sign, text in parts:
            running = self._shortened(running, 3 * LONGEST_PART) + sign + self._shortened(text)
        return self._shortened(running.removeprefix("+"))

    def product(self, factors: Sequence[str]) -> str:
        return super().product([self._shortened(factor, LONGEST_PART // 3) for factor in factors])

    def _label(self, level: str) -> str:
        return self._shortened(_string(level), 30)


def _checked(text: str) -> str:
    if len(text.encode("utf-16-le", "surrogatepass")) // 2 >= LONGEST_FORMULA:
        raise _TooLongError
    return text


@dataclass(frozen=True)
class Layout:
    """The model's columns stand first, then the results, then any working columns. Formulas hold ROW."""

    inputs: tuple[str, ...]
    results: list[tuple[str, str]]
    working: list[tuple[str, str]]


def excel_layout(model: Model) -> Layout:
    columns, results = model.columns, outputs(model)
    single = _SingleCell(columns)
    try:
        return Layout(columns, [(title, single.formula(value)) for title, value in results.items()], [])
    except _TooLongError:
        spread = _Columns(columns, len(columns) + len(results))
    try:
        return Layout(columns, [(title, spread.formula(value)) for title, value in results.items()], spread.working)
    except _TooLongError:
        raise InputError(
            "A level is too long for an Excel formula, or holds a null character. Rename it, or export Python."
        ) from None


def excel_formula(model: Model, row: int = 2) -> str:
    """The Predicted column, for a sheet that has `model.columns` in columns A, B and so on."""
    try:
        return _SingleCell(model.columns).formula(outputs(model)["Predicted"]).replace(ROW, str(row))
    except _TooLongError:
        raise InputError(
            f"This model's formula is longer than the {LONGEST_FORMULA:,} characters that a cell holds. "
            "Export the scoring workbook, which spreads it over several columns."
        ) from None
