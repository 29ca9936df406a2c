"""The few kinds of expression that a formula is made of, and what all languages share in writing them.

A value that cannot be had is NaN in Python, NULL in SQL and an error in Excel, and spreads to whatever uses it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from genreg_core.spec import level_label

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?")
Function = Literal["exp", "log", "sqrt", "square", "cube", "reciprocal", "normal_cdf", "finite", "is_missing", "filled"]


@dataclass(frozen=True, eq=False)
class Cell:
    """A column's number. A date counts days from 1970-01-01."""

    column: str
    date: bool = False
    optional: bool = False
    """The model has a value for when it is missing."""


@dataclass(frozen=True, eq=False)
class LevelCode:
    """A column's level, counted from 1."""

    column: str
    levels: tuple[str, ...]
    codes: Mapping[str, int]
    """By each text that the column may hold."""
    missing_code: int | None


@dataclass(frozen=True, eq=False)
class Step:
    """A value that is computed once and used again."""

    name: str
    value: "Expression"


@dataclass(frozen=True, eq=False)
class ByLevel:
    code: Step
    values: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Sum:
    parts: tuple["Expression", ...]


@dataclass(frozen=True, eq=False)
class Product:
    """A constant factor, if any, stands first."""

    parts: tuple["Expression", ...]


@dataclass(frozen=True, eq=False)
class Largest:
    """Either all the parts that are not constants have values, or none has. The first is no constant."""

    parts: tuple["Expression", ...]


@dataclass(frozen=True, eq=False)
class Call:
    """`filled` takes a cell, its value when it is there, and its value when it is missing."""

    function: Function
    arguments: tuple["Expression", ...]


@dataclass(frozen=True, eq=False)
class Likeliest:
    """The first level whose probability is the highest."""

    probabilities: Mapping[str, Step]
    highest: Step


Expression = float | Cell | LevelCode | Step | ByLevel | Sum | Product | Largest | Call | Likeliest


def call(function: Function, *arguments: Expression) -> Call:
    return Call(function, arguments)


def total(*parts: Expression) -> Expression:
    flat = [inner for part in parts for inner in (part.parts if isinstance(part, Sum) else (part,)) if inner != 0]
    return Sum(tuple(flat)) if len(flat) > 1 else flat[0] if flat else 0.0


def times(*parts: Expression) -> Expression:
    """A factor of 0 is kept, so that a missing value still spreads."""
    constant, others = 1.0, []
    for part in (inner for outer in parts for inner in (outer.parts if isinstance(outer, Product) else (outer,))):
        if isinstance(part, float):
            constant *= part
        else:
            others.append(part)
    factors = others if constant == 1 and others else [constant, *others]
    return Product(tuple(factors)) if len(factors) > 1 else factors[0]


def is_negative(expression: Expression) -> bool:
    first = expression.parts[0] if isinstance(expression, Product) else expression
    return isinstance(first, float) and first < 0


def is_number_label(label: str) -> bool:
    """Whether a level is written as a numeric column's values are."""
    return bool(_NUMBER.fullmatch(label)) and level_label(float(label)) == label


class Writer:
    """Turns expressions into the text of one language."""

    functions: ClassVar[Mapping[Function, str]]
    """A format string for each function, in which every argument can stand as it is."""

    def write(self, expression: Expression) -> str:
        match expression:
            case Cell():
                return self.cell(expression)
            case LevelCode():
                return self.level_code(expression)
            case Step():
                return self.step(expression)
            case ByLevel():
                return self.by_level(expression)
            case Sum(parts):
                return self.sum(list(map(self._signed, parts)))
            case Product((-1.0, *others)):
                return "-" + self.product(list(map(self.factor, others)))
            case Product(parts):
                return self.product(list(map(self.factor, parts)))
            case Largest(parts):
                return self.largest(list(map(self.write, parts)))
            case Call(function, arguments):
                return self.call(function, arguments)
            case Likeliest():
                return self.likeliest(expression)
            case _:
                return self.number(expression)

    def _signed(self, part: Expression) -> tuple[str, str]:
        return ("-", self.factor(times(-1.0, part))) if is_negative(part) else ("+", self.factor(part))

    def factor(self, expression: Expression) -> str:
        """Text that can be multiplied or subtracted."""
        return f"({self.write(expression)})" if isinstance(expression, Sum) else self.write(expression)

    def sum(self, parts: Sequence[tuple[str, str]], gap: str = " ") -> str:
        """Each part comes with its sign."""
        (first_sign, first), *others = parts
        return gap.join([first_sign.strip("+") + first, *(f"{sign} {text}" for sign, text in others)])

    def product(self, factors: Sequence[str]) -> str:
        return " * ".join(factors)

    def call(self, function: Function, arguments: Sequence[Expression]) -> str:
        return self.functions[function].format(*map(self.write, arguments))

    def number(self, value: float) -> str:
        return repr(float(value))

    def cell(self, cell: Cell) -> str:
        raise NotImplementedError

    def level_code(self, code: LevelCode) -> str:
        raise NotImplementedError

    def step(self, step: Step) -> str:
        raise NotImplementedError

    def by_level(self, choice: ByLevel) -> str:
        raise NotImplementedError

    def largest(self, parts: Sequence[str]) -> str:
        raise NotImplementedError

    def likeliest(self, choice: Likeliest) -> str:
        raise NotImplementedError
