"""`default = previous` down a table. Emitted numba carries a copy of this function, so it stands on NumPy alone."""

import numpy as np


def hold(run, inputs, places, held):  # type: ignore[no-untyped-def]
    """Run all rows at once, and then again those that need an earlier row's result.

    `run` takes the inputs and the held results, and gives the outputs and the counts of odd rows. `places` are the
    outputs that hold, and `held` has their latest results, which this brings up to date.
    """
    rows = np.full((len(inputs), inputs.shape[1] + len(places)), np.inf)  # to be given back where no rule fires
    rows[:, : inputs.shape[1]] = inputs
    outputs, counts = run(rows)
    for slot, place in enumerate(places):
        results = np.append(held[slot], outputs[:, place])
        latest = results[np.maximum.accumulate(np.where(np.isfinite(results), np.arange(len(results)), 0))]
        if len(gaps := np.flatnonzero(results[1:] == np.inf)):
            rows[gaps, inputs.shape[1] + slot] = latest[gaps]
            outputs[gaps] = run(rows[gaps])[0]
        held[slot] = float(latest[-1])
    return outputs, counts
