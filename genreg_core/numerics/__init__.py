"""Matrices, derivatives, special functions and threads. Knows nothing of models."""
