"""The numba back end. A kernel is a program's statements inside a template that loops over rows, `LANES` at a time."""

LANES = 16  # four AVX2 registers: enough independent work to hide the latency of each step
