"""Sections that turn a solution into tables, plots and text holding raw numbers."""
