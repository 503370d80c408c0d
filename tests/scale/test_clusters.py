"""The cluster is this module's own: two worker processes on the loopback address."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from scale_kit import CASCADE, GRID, outcome, spec, table, wait_for, write_files

import fuzzydsl
from fuzzydsl.cli import main

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.amm.stop()  # or Dask would drop a worker's copy of the data whenever no task is queued for it
        yield client


def computed(client):
    """The keys of all the tasks that each worker has run."""
    logs = client.run(lambda dask_worker: [entry[:3] for entry in dask_worker.state.log])
    return {worker: [key for key, *move in log if move == ["executing", "memory"]] for worker, log in logs.items()}


def test_folds_and_sweeps_give_the_same_scores_and_the_data_travels_once(client):
    arguments = spec(f"filter where(shift > 0); {GRID}; optimise hybrid"), table(2000)
    options = {"folds": 4, "sweep": {"hybrid.epochs": [2, 3, 4]}}
    before = {key for keys in computed(client).values() for key in keys}
    assert fuzzydsl.evaluate(*arguments, executor=client, **options) == fuzzydsl.evaluate(*arguments, **options)
    keys = [key for keys in computed(client).values() for key in keys if key not in before]
    assert sum("perform" in key for key in keys) == 12
    assert len([key for key in keys if key.endswith("-data")]) < 12  # fewer shares in all than there are tasks
    for log in client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log)).values():
        fetched = [key for transfer in log for key in transfer["keys"]]
        assert len(fetched) == len(set(fetched))


def test_the_command_line_reaches_a_scheduler_and_faults_keep_their_place(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(CASCADE)
    call = ["train", "spec.fuzzy", "--scheduler", client.scheduler.address]
    assert CliRunner().invoke(main, call).exit_code == 0
    assert (tmp_path / "spec.trained.fuzzy").read_text() == str(fuzzydsl.train("spec.fuzzy", jobs=1).model)
    path, plain = tmp_path / "spec.fuzzy", (tmp_path / "spec.fuzzy").read_text()
    for old, new in [("terms = 2", "terms = 500"), ("input a, b", "input a\ninput b in [0, 1] (outside = error)")]:
        path.write_text(plain.replace(old, new))
        sent, local = (CliRunner().invoke(main, line) for line in (call, call[:2]))
        assert sent.exit_code == 1 and sent.stderr == local.stderr and "error: " in sent.stderr


def test_an_interrupted_run_leaves_the_workers_free(client):
    def executing():
        return sum(client.run(lambda dask_worker: dask_worker.state.executing_count).values())

    def progress(title, done, total):
        if title == "late: partition grid":
            wait_for(
                lambda: any(key not in before for keys in computed(client).values() for key in keys if "perform" in key)
            )
            wait_for(executing)
            raise KeyboardInterrupt

    before = {key for keys in computed(client).values() for key in keys}
    stages = f"candidates {{ late {{ {GRID} }}; endless {{ {GRID}; optimise pso(iterations = 1000000000) }} }}"
    with pytest.raises(fuzzydsl.Interrupted):
        fuzzydsl.train(spec(stages), table(), executor=client, progress=progress, jobs=2)
    wait_for(lambda: not executing(), 20)


def test_the_same_bytes_with_a_worker_killed_in_mid_run(client):
    victims = list(client.run(os.getpid).values())

    def progress(title, done, total):
        if title == "searched: search ga" and done == 1:
            os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

    result = fuzzydsl.train(spec(CASCADE), table(), executor=client, progress=progress)
    assert len(victims) == 1 and outcome(result) == outcome(fuzzydsl.train(spec(CASCADE), table(), jobs=1))


def test_any_executor_serves():
    inner = "search grid(points = 2) { optimise hybrid(epochs = 3, step = 0.01..0.3) }"
    nested = f"search random(trials = 3) {{ optimise hybrid(epochs = 1..9); {inner} }}"
    arguments = spec(f"{GRID}; {nested}"), table()
    with ThreadPoolExecutor(2) as pool:
        assert outcome(fuzzydsl.train(*arguments, executor=pool)) == outcome(fuzzydsl.train(*arguments, jobs=1))
    with pytest.raises(fuzzydsl.FuzzyError, match="the cluster failed"):
        fuzzydsl.train(*arguments, executor=pool)
    with pytest.raises(ValueError, match="`executor` must be"):
        fuzzydsl.train(*arguments, executor=2)


def test_a_process_pool_that_forks_serves():
    script = f"""import concurrent.futures, multiprocessing, sys
sys.path.append({os.path.dirname(__file__)!r})
from scale_kit import CASCADE, fuzzydsl, spec, table
with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
    print(fuzzydsl.train(spec(CASCADE), table(), executor=pool).model, end="")"""
    expected = str(fuzzydsl.train(spec(CASCADE), table(), jobs=1).model)
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == expected
