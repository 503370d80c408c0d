"""Writes the simulated tables in this folder. None of their rows is a measurement.

The slashing and tar data of the papers are not public, so these stand in for them: the formulas are plausible and
nothing more. Run `python simulate.py [FOLDER]` to write them again.
"""

import sys
from pathlib import Path

import numpy as np


def plant():
    """Narendra and Parthasarathy's plant, from rest, driven by a sine. The first row only supplies history."""
    drive = np.sin(2 * np.pi * np.arange(291) / 25)
    response = np.zeros(len(drive))
    for k in range(len(drive) - 1):
        response[k + 1] = response[k] / (1 + response[k] ** 2) + drive[k] ** 3
    return {"u": drive, "y": response}


def mackey_glass():
    """Jang's set-up of the delay equation with tau = 17, by Runge-Kutta steps of 0.1."""
    delay, step, x = 170, 0.1, [0.0] * 170 + [1.2]

    def slope(now, before):
        return 0.2 * before / (1 + before**10) - 0.1 * now

    while len(x) < delay + 11_240:
        now, early, late = x[-1], x[-1 - delay], x[-delay]
        k1 = slope(now, early)
        k2 = slope(now + step / 2 * k1, (early + late) / 2)
        k3 = slope(now + step / 2 * k2, (early + late) / 2)
        x.append(now + step / 6 * (k1 + 2 * k2 + 2 * k3 + slope(now + step * k3, late)))
    shifts = {"x_m18": -18, "x_m12": -12, "x_m6": -6, "x_0": 0, "x_p6": 6}
    series, times = np.array(x[delay::10]), np.arange(118, 1118)
    return {name: series[times + shift] for name, shift in shifts.items()}


def slashing():
    """240 runs of 13 recipes with jitter, and 8 more in which one sensor misreads."""
    rng = np.random.default_rng(0)
    low, high = np.array([8, 85, 20, 4, 12]), np.array([14, 98, 80, 10, 36])
    runs = rng.uniform(low, high, (13, 5))[np.arange(248) % 13] + rng.normal(0, 0.04 * (high - low), (248, 5))
    concentration, temperature, speed, low_pressure, high_pressure = runs.T
    high_pressure[244:] = 40  # the relief valve opens here, whatever the gauge says
    viscosity = np.exp(0.2 * (concentration - 11) - 0.02 * (temperature - 92))
    pressure = low_pressure + (high_pressure - low_pressure) * speed / 80
    add_on = concentration * (0.45 + 0.55 * (viscosity * speed / 50) ** 0.3 * (pressure / 17) ** -0.4)
    temperature[240:244], high_pressure[244:] = -40, rng.uniform(60, 90, 4)
    names = "concentration", "temperature", "speed", "low_pressure", "high_pressure"
    return dict(zip(names, runs.T, strict=True), add_on=add_on + rng.normal(0, 0.02, 248))


def tar():
    """300 cigarettes. Two blend factors shape nicotine and CO, and are not in the table."""
    rng = np.random.default_rng(0)
    diameter, ventilation, blend, burn = rng.uniform([5.4, 0, 0.8, 0.85], [8, 80, 1.2, 1.15], (300, 4)).T
    size, undiluted = diameter / 7.9, 1 - ventilation / 100
    nicotine, co = 1.1 * blend * size**0.5 * undiluted**0.7, 14 * burn * size * undiluted**1.2
    mass = 1.1 * (10 * nicotine) ** 0.6 * co**0.4 * size**0.3 * (1 - 0.002 * ventilation) + rng.normal(0, 0.02, 300)
    return {"diameter": diameter, "ventilation": ventilation, "nicotine": nicotine, "co": co, "tar": mass}


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for table in (plant, mackey_glass, slashing, tar):
        columns = table()
        rows = np.column_stack(list(columns.values())).round(6) + 0.0
        path = folder / f"{table.__name__}_simulated.csv"
        np.savetxt(path, rows, "%.9g", ",", header=",".join(columns), comments="")
