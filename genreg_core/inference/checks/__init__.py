"""The statistics behind the diagnostic plots."""
