"""Describes an unexpected error for the log."""

import traceback


def trace(error: BaseException) -> str:
    """Where it happened and its kind. Its message is left out, since it may quote a cell or a column's name."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__
