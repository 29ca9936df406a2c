"""Who may do what. One guard checks every request; a route that declares no rule needs the key."""

from dashboard.access.rules import Grant, current_grant, public, viewer

__all__ = ["Grant", "current_grant", "public", "viewer"]
