"""The tables and plots of the diagnostic sections."""
