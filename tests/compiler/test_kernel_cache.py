"""Kernels on disk, as fresh processes meet them."""

import json
import os
import shutil
import subprocess
import sys

import pytest

SCRIPT = """
import json, numpy, fuzzydsl
model = fuzzydsl.parse("input a { t = ramp(0, 1) }; output y; rules { if a is t then y = 2 * a }")
values, _ = model.predictor.compiled(numpy.array([[0.25]]))
print(json.dumps([values.item(), bool(model.predictor.kernel[0].function.stats.cache_hits)]))
"""
BUILT, REUSED = [0.5, False], [0.5, True]


def start(cache):
    environment = os.environ | {"FUZZYDSL_CACHE": str(cache)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", SCRIPT], env=environment, text=True, **pipes)


def outcome(process):
    output, errors = process.communicate(timeout=300)
    assert (process.returncode, errors) == (0, "")
    return json.loads(output)


@pytest.fixture(scope="module")
def race(tmp_path_factory):
    cache = tmp_path_factory.mktemp("race")
    processes = [start(cache), start(cache)]
    return cache, sorted(map(outcome, processes))


def test_of_two_processes_at_once_one_builds_and_the_other_reuses(race):
    assert race[1] == [BUILT, REUSED]


def test_a_later_process_reuses_the_kernel(race):
    assert outcome(start(race[0])) == REUSED


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
def test_a_truncated_file_is_rebuilt(race, tmp_path, pattern):
    cache = shutil.copytree(race[0], tmp_path / "cache")
    (path,) = cache.rglob(pattern)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert outcome(start(cache)) == BUILT
    assert outcome(start(cache)) == REUSED


@pytest.mark.parametrize("obstacle", ["cache", "cache/kernels"])
def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, obstacle):
    path = tmp_path / obstacle  # a file where a folder should be stops root too, which permissions do not
    path.parent.mkdir(exist_ok=True)
    path.write_text("mine")
    assert outcome(start(tmp_path / "cache")) == BUILT
    assert path.read_text() == "mine"
