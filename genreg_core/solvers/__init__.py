"""Minimizes penalized losses over arrays. Knows no column names."""
