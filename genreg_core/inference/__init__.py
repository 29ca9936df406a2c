"""Covariance, tests, fit measures and prediction for one solution."""
