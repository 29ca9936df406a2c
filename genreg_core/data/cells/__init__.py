"""Written cells to numbers, dates and text."""
