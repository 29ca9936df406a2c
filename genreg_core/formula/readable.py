"""A formula for people to read."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from genreg_core.design.factors import Numeric
from genreg_core.design.transforms import transformed_name
from genreg_core.formula.expressions import (
    ByLevel,
    Call,
    Cell,
    Expression,
    Function,
    Largest,
    LevelCode,
    Likeliest,
    Product,
    Step,
    Writer,
    times,
)
from genreg_core.formula.outputs import LARGEST_EXPONENT, outputs
from genreg_core.formula.predictors import linear_predictors
from genreg_core.inference.model import Model

LINE_WIDTH = 90
MOST_LEVELS_LISTED = 12
_NAMED_STEPS = ("linear", "predicted", "odds", "share", "top", "at_most")


class _Readable(Writer):
    functions: ClassVar[Mapping[Function, str]] = {
        "exp": "Exp({0})",
        "log": "Log({0})",
        "sqrt": "Sqrt({0})",
        "square": "({0})²",
        "cube": "{0}³",
        "reciprocal": "1 / ({0})",
        "normal_cdf": "NormalCDF({0})",
        "finite": "{0}",
        "is_missing": "IsMissing({0})",
        "filled": "IfMissing({1}, {2})",
    }

    def __init__(self, digits: int) -> None:
        self._digits = digits
        self.lines: list[str] = []
        self._names: dict[Step, str] = {}

    def define(self, name: str, value: Expression) -> None:
        if isinstance(value, Step) and value not in self._names:
            self._names[value], value = name, value.value
        text = self.write(value)
        self.lines.append(f"{name} = {text}")

    def number(self, value: float) -> str:
        return f"{value + 0.0:.{self._digits}g}"

    def write(self, expression: Expression) -> str:
        match expression:  # a cap against overflow is no part of the mathematics
            case Product((-1.0, Largest((capped, float(cap))))) if -LARGEST_EXPONENT <= cap < 0:
                negated = times(-1.0, capped)
                return self.write(negated)
            case Call("reciprocal", (Step() | Cell() as single,)):
                return f"(1 / {self.write(single)})"
        return super().write(expression)

    def sum(self, parts: Sequence[tuple[str, str]], gap: str = " ") -> str:
        long = sum(len(text) + 3 for _, text in parts) > LINE_WIDTH
        return super().sum([(sign, text.replace("\n", "\n    ")) for sign, text in parts], "\n    " if long else gap)

    def cell(self, cell: Cell) -> str:
        name = _one_line(cell.column)
        return f"DaysSince1970({name})" if cell.date else name

    def step(self, step: Step) -> str:
        if step not in self._names:
            if not step.name.startswith(_NAMED_STEPS):
                return self.factor(step.value)
            self.define(step.name.title().replace("_", ""), step)
        return self._names[step]

    def by_level(self, choice: ByLevel) -> str:
        code = choice.code.value
        assert isinstance(code, LevelCode)
        all_listed = len(code.levels) <= MOST_LEVELS_LISTED
        pairs = zip(code.levels, choice.values, strict=True)
        cases = [f"{_one_line(level)}: {self.number(value)}" for level, value in pairs if value or all_listed]
        cases += ["any other level: 0"] * (len(cases) < len(code.levels))
        gap = "\n    " if sum(map(len, cases)) > LINE_WIDTH else " "
        return f"Match({_one_line(code.column)};{gap}{f',{gap}'.join(cases)})"

    def largest(self, parts: Sequence[str]) -> str:
        return f"Max({', '.join(parts)})"


def _one_line(name: str) -> str:
    return " ".join(name.splitlines())


def has_splines(model: Model) -> bool:
    """Written out, a spline states its outer knots, which are the column's extremes."""
    return any(isinstance(factor, Numeric) and factor.knots for factor in model.design.factors.values())


def equation(model: Model) -> str:
    """The response, as it was fitted, against the linear predictor."""
    writer, response = _Readable(digits=7), model.spec.response
    writer.define(_one_line(transformed_name(response, model.spec.transform.get(response))), *linear_predictors(model))
    return "\n".join(writer.lines)


def prediction_expression(model: Model) -> list[str]:
    """A definition for each column that `predict` gives, after those that it rests on."""
    writer = _Readable(digits=10)
    for title, value in outputs(model).items():
        if not isinstance(value, Likeliest):
            writer.define(_one_line(title), value)
    return writer.lines
