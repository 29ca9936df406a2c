"""Files to a typed table."""
