"""The Python API. NumPy, numba and the rest are imported only by the calls that need them, to keep start-up short."""
