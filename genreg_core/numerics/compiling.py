"""The one way in which GenReg's kernels are compiled."""

from numba import njit

# Sums may be reordered, so that they vectorize, but NaN and infinity keep their meaning.
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
