"""Our side of every training workload."""

import fuzzydsl


def train(rows, *stages):
    """Train on all the rows, of which the last column is the output."""
    inputs = [f"x{d}" for d in range(rows.shape[1] - 1)]
    spec = f"input {', '.join(inputs)}\noutput y\ndata (test = 0%)\ntrain {{ {'; '.join(stages)} }}"
    return fuzzydsl.train(fuzzydsl.parse(spec), dict(zip([*inputs, "y"], rows.T, strict=True)), seed=0)
