"""Transformations of a response or a predictor."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from genreg_core.arrays import Floats


@dataclass(frozen=True)
class Transformation:
    label: str
    forward: Callable[[Floats], Floats]
    backward: Callable[[Floats], Floats]
    needs: str


TRANSFORMS = {
    "log": Transformation("Log", np.log, np.exp, "values above 0"),
    "sqrt": Transformation("Sqrt", np.sqrt, np.square, "values from 0 up"),
    "square": Transformation("Square", np.square, np.sqrt, "values below 1e154"),
    "reciprocal": Transformation("Recip", np.reciprocal, np.reciprocal, "values other than 0"),
    "exp": Transformation("Exp", np.exp, np.log, "values below 709"),
}


def transformed(values: Floats, transform: str | None) -> Floats:
    return TRANSFORMS[transform].forward(values) if transform else values


def transformed_name(column: str, transform: str | None) -> str:
    return f"{TRANSFORMS[transform].label}({column})" if transform else column
