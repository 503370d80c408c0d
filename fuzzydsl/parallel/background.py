"""One piece of work on a thread of its own, while the caller's thread goes on."""

import threading
from collections.abc import Callable, Iterator
from contextvars import copy_context

from fuzzydsl.parallel.scope import Failure, Item, Result, jobs, thread_count, until

TICK = 0.1  # seconds between looks at work that is waited for
_NAME = "fuzzydsl"


def watched(work: Callable[[], Result], tick: Callable[[], None]) -> Result:
    """`work`, on a thread of its own, so that this one hears Ctrl-C at once, even during a long native call."""
    outcome: list[Result | Failure] = []
    over, context = threading.Event(), copy_context()

    def run() -> None:
        try:
            with until(over.is_set):
                outcome.append(work())
        except BaseException as error:
            outcome.append(Failure(error))
        over.set()

    thread = threading.Thread(target=context.run, args=(run,), name=_NAME, daemon=True)
    try:
        thread.start()
        while not over.wait(TICK):
            tick()
    finally:
        over.set()
        thread.join(2 * TICK)
    if isinstance(result := outcome.pop(), Failure):
        raise result.error
    return result


def lingering() -> bool:
    """Whether work that was stopped has yet to notice."""
    return any(thread.name == _NAME for thread in threading.enumerate())


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of them None. From the second on, each is made while the one before it is used."""
    if thread_count() == 1:
        yield from items
        return
    from concurrent.futures import ThreadPoolExecutor

    item = next(items, None)
    with ThreadPoolExecutor(1, initializer=jobs.set, initargs=(thread_count(),)) as pool:
        while item is not None:
            following = pool.submit(next, items, None)
            yield item
            item = following.result()
