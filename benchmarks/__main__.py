"""Time fuzzydsl beside tuned NumPy and the fastest other package, on one thread, and compare with the targets."""

import argparse
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path


def use_one_thread():
    # A forced OpenBLAS core type slows NumPy, which would flatter the ratios.
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]
    for name in "FUZZYDSL_JOBS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
        os.environ[name] = "1"


def main():
    use_one_thread()
    # The libraries read their thread counts on import.
    from benchmarks import report
    from benchmarks.resources import SHARED, Resources
    from benchmarks.timing import OURS, Unfair, measure
    from benchmarks.workloads import WORKLOADS

    parser = argparse.ArgumentParser(prog="run.py bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"{', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=7, metavar="N", help="warm runs to take the best of (default 7)")
    parser.add_argument("--baselines", type=Path, default=SHARED / "speed", metavar="DIR", help="holds baselines.py")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in WORKLOADS]:
        parser.error(f"there is no workload `{unknown[0]}`; choose from {', '.join(WORKLOADS)}")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")

    resources, rows, unfair = Resources(options.baselines.resolve()), [], False
    print(report.heading(options.repeats))
    # pyswarms writes report.log wherever it runs, and on Windows keeps it open.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, chdir(scratch):
        for name in options.names or WORKLOADS:
            workload = WORKLOADS[name](resources)
            print(f"\n{name}: {workload.title}", flush=True)
            try:
                results = measure(workload, options.repeats)
                if results[OURS].seconds is None:
                    raise Unfair(results[OURS].remark)
            except Unfair as fault:
                print(f"  not timed: {fault}")
                rows.append([name, "not timed"])
                unfair = True
            else:
                print(report.details(workload, results), flush=True)
                rows.append(report.summary_row(name, workload, results))
    print(f"\n{report.summary(rows)}")
    return int(unfair)


if __name__ == "__main__":
    sys.exit(main())
