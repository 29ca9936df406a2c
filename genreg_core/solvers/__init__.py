"""Arrays in, arrays out. The only package that uses numba."""
