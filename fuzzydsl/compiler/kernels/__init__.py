"""The numba back end. A kernel is a program's statements inside a template that loops over rows, `LANES` at a time."""
