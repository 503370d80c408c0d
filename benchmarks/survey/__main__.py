"""Time each feature on one thread, and list those that are slower than a straightforward NumPy version."""

import argparse
import pkgutil
import sys
import time
import warnings
from importlib import import_module

from benchmarks import survey
from benchmarks.__main__ import use_one_thread
from benchmarks.report import figure
from benchmarks.timing import Run, Unavailable, Unfair

SPELL = 0.05  # seconds: a quicker job is repeated for this long, and averaged


def seconds(job, clock):
    started, runs = clock(), 0
    while not runs or clock() - started < SPELL:
        if isinstance(answer := job(), Run):  # another process has timed itself
            return answer.seconds
        runs += 1
    return (clock() - started) / runs


def measure(case, repeats, clock):
    """Our time and NumPy's, each the best of its turns, after a first run whose answers are compared."""
    ours, numpy, judge = case.prepare()
    answer = ours()
    if numpy:
        judge(numpy(), answer.answer if isinstance(answer, Run) else answer)
    rounds = [[seconds(job, clock) for job in (ours, numpy) if job] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main():
    use_one_thread()
    groups = [module.name for module in pkgutil.iter_modules(survey.__path__) if not module.name.startswith("_")]
    parser = argparse.ArgumentParser(prog="run.py survey", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(groups)} (default: all)")
    parser.add_argument("--only", default="", metavar="TEXT", help="the cases whose name and size hold this")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="turns to take the best of (default 3)")
    parser.add_argument("--busy", action="store_true", help="count processor time, as the machine has other work")
    options = parser.parse_args()
    if unknown := [name for name in options.groups if name not in groups]:
        parser.error(f"there is no group `{unknown[0]}`; choose from {', '.join(groups)}")
    warnings.simplefilter("ignore")
    clock, ratios, unfair = time.process_time if options.busy else time.perf_counter, {}, False
    for group in options.groups or groups:
        print(f"\n{group:60}{'fuzzydsl':>13}{'NumPy':>13}{'ratio':>9}")
        for case in import_module(f"{survey.__name__}.{group}").cases():
            if options.only not in (title := f"{case.name}, {case.size}"):
                continue
            try:
                times = measure(case, options.repeats, clock)
            except (Unavailable, Unfair) as reason:
                print(f"{title:60}not timed: {reason}", flush=True)
                unfair |= isinstance(reason, Unfair)
                continue
            line = title.ljust(60) + "".join(f"{figure(1e3 * each):>10} ms" for each in times)
            if len(times) > 1:
                ratios[title] = times[1] / times[0]
                line += f"{figure(ratios[title]):>8}x"
            print(line, flush=True)
    slower = [title for title, ratio in ratios.items() if ratio < 1]
    print(f"\nSlower than NumPy: {len(slower)} of {len(ratios)}", *slower, sep="\n  ")
    return int(unfair)


if __name__ == "__main__":
    sys.exit(main())
