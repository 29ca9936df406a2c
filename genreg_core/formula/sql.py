"""A formula as one SQL query, in standard SQL but for dates."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import count
from typing import ClassVar

from genreg_core.errors import InputError
from genreg_core.formula.expressions import (
    ByLevel,
    Cell,
    Function,
    LevelCode,
    Likeliest,
    Step,
    Writer,
    is_number_label,
)
from genreg_core.formula.outputs import outputs
from genreg_core.inference.model import Model

LINE_WIDTH = 100
LONGEST_CHAIN = 100
"""SQLite refuses an expression that is more than 1,000 additions deep."""
HEADER = """-- Scores each row of a table with a model that was fitted by GenReg. Name your table in the first step.
-- The results are NULL where a value that the model needs is missing, or is a level that it was not fitted on.
-- The columns that start with {prefix} are working steps.
"""
DATES = "-- Dates are read by SQLite's JULIANDAY. In another database, use its way to count days from 1970-01-01.\n"

# SQL has no normal distribution. This is the tail of Hart et al. (1968), Computer Approximations, number 5666.
_TAIL_NUMERATOR = (
    *(0.0352624965998911, 0.700383064443688, 6.37396220353165, 33.912866078383),
    *(112.079291497871, 221.213596169931, 220.206867912376),
)
_TAIL_DENOMINATOR = (
    *(0.0883883476483184, 1.75566716318264, 16.064177579207, 86.7807322029461),
    *(296.564248779674, 637.333633378831, 793.826512519948, 440.413735824752),
)


def _polynomial(coefficients: Sequence[float]) -> str:
    return reduce(lambda text, coefficient: f"({text} * ABS({{0}}) + {coefficient})", map(repr, coefficients))


_TAIL = f"EXP(-{{0}} * {{0}} / 2) * {_polynomial(_TAIL_NUMERATOR)} / {_polynomial(_TAIL_DENOMINATOR)}"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the null character in {text!r}. Rename it, or export Python.")
    return mark + text.replace(mark, 2 * mark) + mark


def _column(name: str) -> str:
    """With the table's alias, since SQLite would otherwise take a column that it lacks for a string."""
    return "t." + _quoted(name, '"')


def _case(branches: Sequence[str], subject: str = "") -> str:
    gap = "\n        " if sum(map(len, branches)) > LINE_WIDTH else " "
    return gap.join([f"CASE {subject}".strip(), *branches, "END"])


class _Sql(Writer):
    functions: ClassVar[Mapping[Function, str]] = {
        "exp": "EXP({0})",
        "log": "CASE WHEN {0} > 0 THEN LN({0}) END",
        "sqrt": "CASE WHEN {0} >= 0 THEN SQRT({0}) END",
        "square": "POWER({0}, 2)",
        "cube": "POWER({0}, 3)",
        "reciprocal": "(1.0 / NULLIF({0}, 0))",
        "normal_cdf": f"CASE WHEN {{0}} < -37 THEN 0.0 WHEN {{0}} < 0 THEN {_TAIL} "
        f"WHEN {{0}} > 37 THEN 1.0 ELSE 1 - {_TAIL} END",
        "finite": "CASE WHEN ABS({0}) < 1e308 THEN {0} END",
        "is_missing": "CASE WHEN {0} IS NULL THEN 1 ELSE 0 END",
        "filled": "CASE WHEN {0} IS NULL THEN {2} WHEN ABS({0}) < 1e308 THEN {1} END",
    }

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.stages: list[list[str]] = []
        """A step stands in the stage after the last one that it reads."""
        self.reads_dates = False
        self._stage_of: dict[Step, int] = {}
        self._last_read = -1

    def sum(self, parts: Sequence[tuple[str, str]], gap: str = " ") -> str:
        if len(parts) > LONGEST_CHAIN:
            runs = (parts[start : start + LONGEST_CHAIN] for start in range(0, len(parts), LONGEST_CHAIN))
            return self.sum([("+", f"({self.sum(run)})") for run in runs])
        return super().sum(parts, "\n        " if sum(len(text) for _, text in parts) > LINE_WIDTH else gap)

    def cell(self, cell: Cell) -> str:
        column = _column(cell.column)
        # SQLite casts any word to 0, which the comparison catches.
        number = f"CAST({column} AS DOUBLE PRECISION)"
        bounded = "" if cell.optional else f" AND ABS({column}) < 1e308"
        branches = [f"WHEN {column} = {number}{bounded} THEN {number}"]
        if cell.date:
            self.reads_dates = True
            branches.insert(0, f"WHEN {column} LIKE '____-__-__%' THEN JULIANDAY({column}) - 2440587.5")
        return f"CASE {' '.join(branches)} END"

    def level_code(self, code: LevelCode) -> str:
        column = _column(code.column)
        text = f"CAST({column} AS TEXT)"
        # Compared with the column itself, '2' takes that column's type, and so matches 2.0 as well.
        branches = [
            f"WHEN {column if is_number_label(level) else text} = {_quoted(level, chr(39))} THEN {number}"
            for level, number in code.codes.items()
        ]
        if code.missing_code is not None:
            branches.append(f"WHEN COALESCE(TRIM({text}), '') = '' THEN {code.missing_code}")
        return _case(branches)

    def step(self, step: Step) -> str:
        name = self._prefix + step.name
        if step not in self._stage_of:
            outer, self._last_read = self._last_read, -1
            text = self.write(step.value)
            stage = self._stage_of[step] = self._last_read + 1
            self.stages += [[]] * (stage == len(self.stages))
            self.stages[stage].append(f"{text} AS {name}")
            self._last_read = outer
        self._last_read = max(self._last_read, self._stage_of[step])
        return name

    def by_level(self, choice: ByLevel) -> str:
        code = self.step(choice.code)
        branches = [f"WHEN {number} THEN {value!r}" for number, value in enumerate(choice.values, 1) if value]
        return _case([*branches, f"ELSE 0 * {code}"], code) if branches else f"0 * {code}"

    def largest(self, parts: Sequence[str]) -> str:
        def beats(own: int) -> str:
            rivals = parts[own + 1 :] or parts[:1]
            return " AND ".join(f"{parts[own]} >= {rival}" for rival in rivals)

        return _case([f"WHEN {beats(own)} THEN {part}" for own, part in enumerate(parts)])

    def likeliest(self, choice: Likeliest) -> str:
        levels = choice.probabilities.items()
        branches = [f"WHEN {self.step(step)} THEN {_quoted(level, chr(39))}" for level, step in levels]
        return _case(branches, self.step(choice.highest))


def sql_code(model: Model, table: str = "data") -> str:
    """A query that gives the table's columns, then its working steps, then what `predict` gives."""
    taken = [name.casefold() for name in (*model.columns, table)]
    prefixes = (f"gr{number or ''}_" for number in count())
    prefix = next(prefix for prefix in prefixes if not any(name.startswith(prefix) for name in taken))
    writer = _Sql(prefix)
    results = [f"{writer.write(value)} AS {_quoted(title, chr(34))}" for title, value in outputs(model).items()]

    def select(columns: list[str], source: str, ending: str = "") -> str:
        return ",\n    ".join(["SELECT t.*", *columns]) + f"\n  FROM {source} AS t{ending}"

    names = [_quoted(table, '"'), *(f"{prefix}step{number}" for number in range(1, len(writer.stages) + 1))]
    steps = (f"{names[i + 1]} AS (\n  {select(columns, names[i])}\n)" for i, columns in enumerate(writer.stages))
    header = HEADER.format(prefix=prefix) + DATES * writer.reads_dates
    return header + "WITH " + ",\n".join(steps) + "\n" + select(results, names[-1], ";\n")
