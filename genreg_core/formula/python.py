"""A formula as a Python module that needs only the standard library."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from genreg_core.formula.expressions import ByLevel, Cell, Function, LevelCode, Likeliest, Step, Writer
from genreg_core.formula.outputs import outputs
from genreg_core.inference.model import Model

LINE_WIDTH = 100
HEADER = '''"""Scores rows with a model that was fitted by GenReg.

score(row) takes a mapping from column names to values. Where a value that the model needs is missing, or is a
level that it was not fitted on, every result is None.
"""

import datetime
import math
'''
DEFINITIONS = {
    "number": """
def number(value):
    try:
        return value / datetime.timedelta(days=1) if isinstance(value, datetime.timedelta) else float(value)
    except (TypeError, ValueError):
        return math.nan
""",
    "days": """
def days(value):
    try:
        moment = datetime.datetime.fromisoformat(str(value))
    except ValueError:
        return number(value)
    return (moment - datetime.datetime(1970, 1, 1, tzinfo=moment.tzinfo)) / datetime.timedelta(days=1)
""",
    "level": """
def level(value, codes, missing_code):
    text = str(int(value)) if isinstance(value, float) and value.is_integer() and abs(value) < 1e16 else str(value)
    missing = not text.strip() if isinstance(value, str) else text in ("None", "nan", "NaT", "<NA>")
    return missing_code if missing else codes.get(text)
""",
    "by_level": """
def by_level(code, values):
    return math.nan if code is None else values[code - 1]
""",
    "finite": """
def finite(value):
    return value if math.isfinite(value) else math.nan
""",
    "attempt": """
def attempt(function, *arguments):
    try:
        return function(*arguments)
    except (ArithmeticError, ValueError):
        return math.nan
""",
    "likeliest": """
def likeliest(probabilities, highest):
    return next((level for level, probability in probabilities.items() if probability == highest), None)
""",
    "result": """
def result(value):
    return value if math.isfinite(value) else None
""",
}


class _Python(Writer):
    functions: ClassVar[Mapping[Function, str]] = {
        "exp": "attempt(math.exp, {0})",
        "log": "attempt(math.log, {0})",
        "sqrt": "attempt(math.sqrt, {0})",
        "square": "attempt(pow, {0}, 2)",
        "cube": "attempt(pow, {0}, 3)",
        "reciprocal": "attempt(pow, {0}, -1)",
        "normal_cdf": "(math.erfc(-{0} / math.sqrt(2)) / 2)",
        "finite": "finite({0})",
        "is_missing": "math.isnan({0})",
        "filled": "({2} if math.isnan({0}) else {1} + 0 * {0})",
    }

    def __init__(self) -> None:
        self.constants: list[str] = []
        self.assignments: dict[Step, str] = {}

    def sum(self, parts: Sequence[tuple[str, str]], gap: str = " ") -> str:
        if sum(len(text) for _, text in parts) < LINE_WIDTH:
            return super().sum(parts)
        # A list, because Python cannot compile a chain of thousands of additions.
        lines = (f"\n    {sign.strip('+')}{text},".replace("\n", "\n    ") for sign, text in parts)
        return f"sum([{''.join(lines)}\n    ])"

    def cell(self, cell: Cell) -> str:
        value = f"{'days' if cell.date else 'number'}(row[{cell.column!r}])"
        return value if cell.optional else f"finite({value})"

    def level_code(self, code: LevelCode) -> str:
        name = f"LEVELS_{len(self.constants) + 1}"
        self.constants.append(f"{name} = {dict(code.codes)!r}")
        return f"level(row[{code.column!r}], {name}, {code.missing_code})"

    def step(self, step: Step) -> str:
        if step not in self.assignments:
            self.assignments[step] = f"    {step.name} = {self.write(step.value)}"
        return step.name

    def by_level(self, choice: ByLevel) -> str:
        return f"by_level({self.step(choice.code)}, {choice.values!r})"

    def largest(self, parts: Sequence[str]) -> str:
        return f"max({', '.join(parts)})"

    def likeliest(self, choice: Likeliest) -> str:
        pairs = ", ".join(f"{level!r}: {self.step(step)}" for level, step in choice.probabilities.items())
        return f"likeliest({{{pairs}}}, {self.step(choice.highest)})"


def python_code(model: Model) -> str:
    """A module whose `score(row)` gives what `predict` gives. Names and levels appear only as string literals."""
    writer, results = _Python(), []
    for title, value in outputs(model).items():
        text = writer.write(value)
        results.append(f"        {title!r}: {text if isinstance(value, Likeliest) else f'result({text})'},")
    score = "\n".join(["\ndef score(row):", *writer.assignments.values(), "    return {", *results, "    }\n"])
    called = set(re.findall(r"(\w+)\(", score))
    needed = [text for name, text in DEFINITIONS.items() if name in called or (name == "number" and "days" in called)]
    constants = ["\n".join([*writer.constants, ""])] if writer.constants else []
    return "\n".join([HEADER, *constants, *needed, score])
