"""The rules that a route can declare, and what the guard grants to a request."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

from flask import g

from dashboard.store.records import Link

Rule = Literal["public", "viewer", "key"]
View = TypeVar("View", bound=Callable[..., Any])
_ATTRIBUTE = "genreg_rule"


@dataclass(frozen=True)
class Grant:
    owner: bool = False
    link: Link | None = None

    @property
    def with_rows(self) -> bool:
        return self.owner or (self.link is not None and self.link.with_rows)


def current_grant() -> Grant:
    return g.grant


def public(view: View) -> View:
    """Anybody may ask, so the answer must not depend on any analysis."""
    return _declare(view, "public")


def viewer(view: View) -> View:
    """The key, or a link to the analysis and fit that the route's arguments name.

    The route must change nothing, and must withhold rows unless `current_grant().with_rows`.
    """
    return _declare(view, "viewer")


def rule_of(view: Callable[..., Any] | None) -> Rule:
    return cast(Rule, getattr(view, _ATTRIBUTE, "key"))


def _declare(view: View, rule: Rule) -> View:
    setattr(view, _ATTRIBUTE, rule)
    return view
