"""The benchmark's text."""

import platform
import re
from contextlib import suppress
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path

from benchmarks.timing import NUMPY, OURS


def heading(repeats):
    versions = ", ".join(f"{name} {version(name)}" for name in ("fuzzydsl", "numpy", "numba"))
    return (
        f"{processor()}, {platform.system()}, Python {platform.python_version()}, {versions}\n"
        f"One thread, float64, best of {repeats} warm runs. A ratio above 1 means that fuzzydsl is faster."
    )


def processor():
    """With its vector width where that is known: NumPy's exp is several times as fast with AVX-512."""
    with suppress(OSError):
        facts = Path("/proc/cpuinfo").read_text()
        if name := re.search(r"^model name\s*: (.+)", facts, re.MULTILINE):
            return name[1] + (" (AVX-512)" if "avx512f" in facts else " (AVX2)" if "avx2" in facts else "")
    return platform.processor() or platform.machine()


def details(workload, results):
    return table([["", name, speed(workload, seconds), remark] for name, (seconds, remark) in results.items()])


def summary_row(name, workload, results):
    ratios = {rival: seconds and seconds / results[OURS].seconds for rival, (seconds, _) in results.items()}
    package = next(rival for rival in results if rival not in (OURS, NUMPY))
    factor, rival = workload.target
    return [
        name,
        speed(workload, results[OURS].seconds),
        times(ratios[NUMPY]) if NUMPY in ratios else "-",
        f"{times(ratios[package])} ({package})",
        f"{factor:g}x {rival}",
        "unknown" if ratios[rival] is None else "yes" if ratios[rival] >= factor else "NO",
    ]


def summary(rows):
    return table([["workload", OURS, f"vs {NUMPY}", "vs fastest package", "target", "met"], *rows])


def speed(workload, seconds):
    if seconds is None:
        return "unavailable"
    if workload.as_rate:
        return f"{figure(1e-6 / seconds)} million {workload.unit}s/s"
    scale, unit = (1e3, "ms") if seconds >= 1e-4 else (1e6, "us")
    return f"{figure(seconds * scale)} {unit} per {workload.unit}"


def times(ratio):
    return "unavailable" if ratio is None else f"{figure(ratio)}x"


def figure(value):
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def table(rows):
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
