"""Fits and studies, run outside the server's process: in a pool of warm workers, or on a Dask cluster."""
