"""A model's formula, described once and written in several languages."""
