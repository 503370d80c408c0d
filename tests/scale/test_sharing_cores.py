import multiprocessing
import os
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from scale_kit import CASCADE, GRID, outcome, spec, table, wait_for
from threadpoolctl import threadpool_info

import fuzzydsl
from fuzzydsl import parallel
from fuzzydsl.training import workers
from fuzzydsl.training.relay import Relay


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_nested_work_gives_what_map_would_and_leaves_no_thread(jobs):
    def tree(seed, depth, mapper):
        rng = np.random.default_rng(seed)
        time.sleep(rng.random() / 2000)
        children = rng.integers(2**30, size=rng.integers(5) * (depth < 4)).tolist()
        return seed, list(mapper(lambda child: tree(child, depth + 1, mapper), children))

    before = set(threading.enumerate())
    with parallel.threads(jobs):
        for seed in range(10):
            assert tree(seed, 0, parallel.spread) == tree(seed, 0, map)
    wait_for(lambda: set(threading.enumerate()) <= before, 5)


def test_a_core_that_falls_idle_joins_the_work_inside_a_long_item():
    meeting, names = threading.Barrier(2, timeout=20), set()

    def inner(number):
        names.add(threading.get_ident())
        meeting.wait()  # which only two threads at once can pass

    with parallel.threads(2):
        list(parallel.spread(lambda long: long and list(parallel.spread(inner, range(2))), [False, True]))
    assert len(names) == 2


def test_a_quick_candidate_goes_on_to_its_next_stage_while_another_still_searches():
    relay, overtaken = Relay(), threading.Event()
    start = [relay.given(1)]
    quick = relay.add(lambda value: [value + 1], start, 1)
    slow = relay.add(lambda value: [value * 10 * overtaken.wait(20)], start, 1, is_long=True)
    ends = [*relay.add(lambda value: [overtaken.set() or -value], quick, 1), *relay.add(lambda v: [-v], slow, 1)]
    with parallel.threads(2):
        relay.run()
    assert [end.result() for end in ends] == [-2, -10]


def test_no_more_stages_run_at_once_than_there_are_jobs():
    relay, running, peaks = Relay(), [], []

    def stage(value, seconds=0.01):
        running.append(value)
        peaks.append(len(running))
        time.sleep(seconds)
        running.pop()
        return [value]

    forks = [relay.add(partial(stage, seconds=seconds), [relay.given(0)], 1) for seconds in (0.1, 0.01)]
    for need in [fork for fork in forks for _ in range(8)]:
        relay.add(stage, need, 1)
    with parallel.threads(2):
        relay.run()
    assert (len(peaks), max(peaks)) == (18, 2)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("search_fails", [False, True])
def test_an_earlier_candidates_error_comes_first_and_stops_a_search_that_had_a_head_start(jobs, search_fails):
    def early():
        time.sleep(0.05)
        raise ValueError("early")

    def search():
        while not search_fails:
            parallel.check()
            time.sleep(0.001)
        raise ValueError("search")

    relay = Relay()
    relay.add(early, [], 1)
    relay.add(search, [], 1, is_long=True)
    with parallel.threads(jobs), pytest.raises(ValueError, match="early"):
        relay.run()


def test_a_formula_that_is_sent_twice_arrives_as_one_object():
    family = fuzzydsl.parse("input x { low = gaussian(0, 1) }\noutput y").definition.inputs[0].terms[0].family
    first, second = (pickle.loads(pickle.dumps(family)) for _ in range(2))
    assert first is second
    assert first.degree(1, (0, 1)) == pytest.approx(np.exp(-0.5))


def test_a_failure_does_not_strand_work_that_waits_for_its_core():
    def work(number):
        with parallel.idle():
            time.sleep(0.02 * number + 0.01)
        raise ValueError(number)

    with parallel.threads(1), pytest.raises(ValueError, match="0"):
        list(parallel.spread(work, range(3)))


def test_no_more_items_run_at_once_than_there_are_jobs_and_few_results_wait():
    running, peaks, begun = set(), [], []

    def work(number):
        running.add(number)
        begun.append(number)
        peaks.append(len(running))
        time.sleep(0.002)
        running.remove(number)
        return number

    with parallel.threads(3):
        for number in parallel.spread(work, range(60)):
            assert len(begun) <= number + 10
            time.sleep(0.003 * (number > 30))
    assert 1 < max(peaks) <= 3


def test_the_first_error_in_order_is_raised_and_stops_endless_later_work():
    def work(number):
        time.sleep(0.05 * (number == 0))
        while number == 2:
            parallel.check()
            time.sleep(0.001)
        raise ValueError(number)

    with parallel.threads(3), pytest.raises(ValueError, match="0"):
        list(parallel.spread(work, range(3)))


def test_worker_processes_give_the_same_bytes_and_may_die(monkeypatch):
    expected, sent = outcome(fuzzydsl.train(spec(CASCADE), table(), jobs=1)), []
    perform = workers.Worker.perform

    def counted(worker, parcel):
        sent.append([name for name in parcel.shares if name not in worker.has])
        if len(sent) == 4:
            worker.process.kill()
        return perform(worker, parcel)

    monkeypatch.setattr(workers.Worker, "perform", counted)
    monkeypatch.setattr(workers, "spare", [worker := workers.Worker()])
    wait_for(lambda: worker.ready)
    assert outcome(fuzzydsl.train(spec(CASCADE), table(), jobs=2)) == expected
    assert len(sent) == 4 and sent[0] and not any(sent[1:])


def test_several_threads_may_train_at_once_and_blas_is_then_as_it_was():
    def train(seed):
        result = fuzzydsl.train(spec(f"{GRID}; optimise lm(iterations = 4)"), table(5000), seed, jobs=2)
        return outcome(result), result.model.predict(np.tile([1.0, 0.5], (50_000, 1))).sum()

    alone, limits = list(map(train, range(4))), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(train, range(4))) == alone
    assert threadpool_info() == limits


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_trains_as_its_parent_did():
    def train():
        return str(fuzzydsl.train(spec(CASCADE), table(), jobs=2).model)

    expected, context = train(), multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(train()), daemon=True)
    child.start()
    assert results.get(timeout=60) == expected == train()
    child.join()
