"""Remarks that travel with a fit to the top of its report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    text: str
    private: bool = False
    """It quotes cells or names unused columns, so a viewer who may not see the rows does not get it."""
