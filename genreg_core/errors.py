"""The one error that users are meant to see, and the phrases that its messages share."""

from collections.abc import Iterable
from itertools import islice

MOST_LISTED = 5


class InputError(ValueError):
    """Something the user can mend. The message names the column, the rows and the remedy.

    `field` is the keyword at fault, so that a form can show the message beside that control.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field

    def __reduce__(self) -> tuple[type["InputError"], tuple[str, str | None]]:
        return type(self), (str(self), self.field)


def listing(items: Iterable[object], total: int | None = None) -> str:
    """Join items as prose, cutting a long list short: 'a, b, c, d, e and 7 more'."""
    if total is None:
        items = list(items)
        total = len(items)
    shown = [str(item) for item in islice(items, MOST_LISTED)]
    if total > len(shown):
        shown.append(f"{total - len(shown):,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(names: Iterable[object]) -> str:
    return listing(f"'{name}'" for name in names)


def name_rows(positions: Iterable[int]) -> str:
    """Name zero-based row positions as users count them: from 1, below the header."""
    positions = list(positions)
    return f"row{'s' * (len(positions) != 1)} {listing((int(p) + 1 for p in positions), len(positions))}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
