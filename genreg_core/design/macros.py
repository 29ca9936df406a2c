"""Common sets of effects, refused by their count before any is listed."""

from collections.abc import Collection, Sequence
from itertools import combinations

from genreg_core.design.design import Effect, check_term_count


def two_way(columns: Sequence[str]) -> list[Effect]:
    """The main effects, and every product of two different columns."""
    check_term_count(len(columns) * (len(columns) + 1) // 2)
    return [*((column,) for column in columns), *combinations(columns, 2)]


def squares(columns: Sequence[str]) -> list[Effect]:
    return [(column, column) for column in columns]


def response_surface(columns: Sequence[str], continuous: Collection[str]) -> list[Effect]:
    """All two-way effects, and the square of each continuous column."""
    effects = two_way(columns) + squares([column for column in columns if column in continuous])
    check_term_count(len(effects))
    return effects
