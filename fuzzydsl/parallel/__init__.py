"""The one place where work is spread over threads. Results come in order, so no answer depends on their number."""

from fuzzydsl.parallel.background import TICK, ahead, lingering, watched
from fuzzydsl.parallel.crew import depth, idle, spread, total
from fuzzydsl.parallel.scope import Stopped, check, setting, stopped, thread_count, threads, until

__all__ = [
    "TICK", "Stopped", "ahead", "check", "depth", "idle", "lingering", "setting", "spread", "stopped", "thread_count",
    "threads", "total", "until", "watched",
]  # fmt: skip
