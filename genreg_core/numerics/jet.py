"""Array expressions that know their first and second derivatives, so that a likelihood is written only once.

Nothing is computed until it is asked for: a solver that wants a gradient never pays for a logarithm that only the
value needs. Arrays broadcast as solutions x rows.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special as scipy_special

from genreg_core.arrays import Floats, Ints
from genreg_core.numerics import special
from genreg_core.numerics.threads import lazy

ONE = 1.0


def _times(left: Any, right: Any) -> Any:
    return right if left is ONE else left if right is ONE else left * right


def _total(parts: Sequence[Any]) -> Any:
    return sum(parts[1:], parts[0]) if parts else 0.0


class Jet:
    """A value that depends on numbered variables. Subclasses give partial derivatives in their own arguments."""

    __array_ufunc__ = None  # makes `array * jet` call the jet's operator

    def __init__(self, *arguments: "Jet") -> None:
        self.arguments = arguments
        self.variables: frozenset[int] = frozenset().union(*(argument.variables for argument in arguments))
        self._firsts: dict[int, Any] = {}

    def compute(self) -> Any:
        raise NotImplementedError

    def slope(self, argument: int) -> Any:
        raise NotImplementedError

    def bend(self, argument: int, other: int) -> Any:
        """A second partial derivative, or None where it is zero."""

    @lazy
    def value(self) -> Any:
        return self.compute()

    def _depending_on(self, variable: int) -> list[tuple[int, "Jet"]]:
        return [(place, argument) for place, argument in enumerate(self.arguments) if variable in argument.variables]

    def first(self, variable: int) -> Any:
        if variable not in self._firsts:
            self._firsts[variable] = self._first(variable)
        return self._firsts[variable]

    def _first(self, variable: int) -> Any:
        return _total(
            [_times(self.slope(place), inner.first(variable)) for place, inner in self._depending_on(variable)]
        )

    def second(self, variable: int, other: int) -> Any:
        parts = []
        for place, inner in self._depending_on(variable):
            if other in inner.variables and np.ndim(curve := inner.second(variable, other)):
                parts.append(_times(self.slope(place), curve))
            for other_place, other_inner in self._depending_on(other):
                if (bend := self.bend(place, other_place)) is not None:
                    parts.append(_times(bend, _times(inner.first(variable), other_inner.first(other))))
        return np.atleast_1d(_total(parts)) if parts else 0.0

    def __add__(self, other: Any) -> "Jet":
        return _Sum(self, _as_jet(other))

    def __sub__(self, other: Any) -> "Jet":
        return _Difference(self, _as_jet(other))

    def __rsub__(self, other: Any) -> "Jet":
        return _Difference(_as_jet(other), self)

    def __mul__(self, other: Any) -> "Jet":
        return self if other is ONE else _Product(self, _as_jet(other))

    def __truediv__(self, other: "Jet") -> "Jet":
        return self * reciprocal(other)

    def __neg__(self) -> "Jet":
        return self * -1.0

    __radd__ = __add__
    __rmul__ = __mul__


class Variable(Jet):
    def __init__(self, value: Floats, index: int) -> None:
        super().__init__()
        self.value, self.variables, self._firsts = value, frozenset([index]), {index: ONE}


class Constant(Jet):
    """Something that no variable changes, such as a likelihood's normalizing term."""

    def __init__(self, compute: Callable[[], Any]) -> None:
        super().__init__()
        self._compute = compute

    def compute(self) -> Any:
        return self._compute()


def _as_jet(operand: Any) -> Jet:
    return operand if isinstance(operand, Jet) else Constant(lambda: operand)


class _Sum(Jet):
    def compute(self) -> Any:
        return self.arguments[0].value + self.arguments[1].value

    def slope(self, argument: int) -> Any:
        return ONE


class _Difference(Jet):
    def compute(self) -> Any:
        return self.arguments[0].value - self.arguments[1].value

    def slope(self, argument: int) -> Any:
        return -1.0 if argument else ONE

    def _first(self, variable: int) -> Any:
        if len(self._depending_on(variable)) < 2:
            return super()._first(variable)
        return self.arguments[0].first(variable) - self.arguments[1].first(variable)


class _Product(Jet):
    def compute(self) -> Any:
        return self.arguments[0].value * self.arguments[1].value

    def slope(self, argument: int) -> Any:
        return self.arguments[1 - argument].value

    def bend(self, argument: int, other: int) -> Any:
        return None if argument == other else ONE


class Mapped(Jet):
    """A function of one jet. The two derivative rules receive the argument's value and this node."""

    def __init__(
        self,
        argument: Jet,
        function: Callable[[Any], Any],
        derivative: Callable[[Any, "Mapped"], Any],
        second_derivative: Callable[[Any, "Mapped"], Any],
    ) -> None:
        super().__init__(argument)
        self._rules = function, derivative, second_derivative

    def compute(self) -> Any:
        return self._rules[0](self.arguments[0].value)

    @lazy
    def derivative(self) -> Any:
        return self._rules[1](self.arguments[0].value, self)

    @lazy
    def second_derivative(self) -> Any:
        return self._rules[2](self.arguments[0].value, self)

    def slope(self, argument: int) -> Any:
        return self.derivative

    def bend(self, argument: int, other: int) -> Any:
        return self.second_derivative


class Piecewise(Jet):
    """Different expressions for different rows. Each piece is a function of the linear predictor on its own rows."""

    def __init__(self, predictor: Jet, pieces: Sequence[tuple[Ints, Callable[[Jet], Jet]]]) -> None:
        (index,) = predictor.variables
        self._shape = predictor.value.shape
        self._rows = [rows for rows, _ in pieces if rows.size]
        super().__init__(
            *(piece(Variable(predictor.value.take(rows, axis=1), index)) for rows, piece in pieces if rows.size)
        )

    def _gathered(self, part: Callable[[Jet], Any]) -> Floats:
        result = np.empty(self._shape)
        for rows, piece in zip(self._rows, self.arguments, strict=True):
            result[:, rows] = part(piece)
        return result

    def compute(self) -> Any:
        return self._gathered(lambda piece: piece.value)

    def _first(self, variable: int) -> Any:
        return self._gathered(lambda piece: piece.first(variable))

    def second(self, variable: int, other: int) -> Any:
        return self._gathered(lambda piece: piece.second(variable, other))


def exp(x: Jet) -> Jet:
    return Mapped(x, np.exp, lambda _, node: node.value, lambda _, node: node.value)


def bounded_exp(x: Jet) -> Jet:
    """Never 0 or infinite, so that a factor of zero still cancels it. For where the extremes no longer matter."""
    return Mapped(x, lambda v: np.exp(np.clip(v, -40, 40)), lambda _, node: node.value, lambda _, node: node.value)


def log(x: Jet) -> Jet:
    return Mapped(x, np.log, lambda v, _: 1 / v, lambda _, node: -(node.derivative**2))


def log1p(x: Jet) -> Jet:
    return Mapped(x, np.log1p, lambda v, _: 1 / (1 + v), lambda _, node: -(node.derivative**2))


def square(x: Jet) -> Jet:
    return Mapped(x, np.square, lambda v, _: 2 * v, lambda *_: 2.0)


def reciprocal(x: Jet) -> Jet:
    return Mapped(x, np.reciprocal, lambda _, node: -(node.value**2), lambda _, node: 2 * node.value**3)


def softplus(x: Jet) -> Jet:
    """log(1 + exp(x))."""
    return Mapped(x, special.softplus, lambda v, _: special.sigmoid(v), lambda v, _: 0.5 / (1 + np.cosh(v)))


def sigmoid(x: Jet) -> Jet:
    return Mapped(
        x,
        special.sigmoid,
        lambda _, node: node.value * (1 - node.value),
        lambda _, node: node.derivative * (1 - 2 * node.value),
    )


def log_complement(x: Jet) -> Jet:
    """log(1 - exp(x)): from the log of a probability to the log of its complement."""
    return Mapped(
        x,
        lambda v: np.log(-np.expm1(v)),
        lambda v, _: -1 / np.expm1(-v),
        lambda _, node: node.derivative * (1 - node.derivative),
    )


def log_gamma(x: Jet) -> Jet:
    return Mapped(
        x, scipy_special.gammaln, lambda v, _: scipy_special.digamma(v), lambda v, _: scipy_special.zeta(2, v)
    )


def log_normal_cdf(x: Jet) -> Jet:
    return Mapped(
        x,
        scipy_special.log_ndtr,
        lambda v, _: np.sqrt(2 / np.pi) / scipy_special.erfcx(v * -np.sqrt(0.5)),
        lambda v, node: -node.derivative * (v + node.derivative),
    )


def _by_order(x: Jet, function: Callable[[Any, int], Any]) -> Jet:
    return Mapped(x, lambda v: function(v, 0), lambda v, _: function(v, 1), lambda v, _: function(v, 2))


def log1p_ratio(x: Jet) -> Jet:
    """log(1 + x) / x."""
    return _by_order(x, special.log1p_ratio)


def log_rising(step: Jet, counts: Floats) -> Jet:
    """The sum of log(1 + i step) over whole i below each count."""
    return _by_order(step, lambda v, order: special.log_rising(v, counts, order))
