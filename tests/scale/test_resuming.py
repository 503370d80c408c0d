import gzip
import json
import pickle
from pathlib import Path

import pytest
from scale_kit import CASCADE, GRID, outcome, spec, start, table, wait_for, write_files

import fuzzydsl
from fuzzydsl.compiler.kernels.kernel import Kernel
from fuzzydsl.training import checkpoint

PATH = Path("run.checkpoint")
SHORT = f"{GRID}; optimise hybrid(epochs = 8)"
STALL = """
import time
from fuzzydsl.training.stage import Context
def advance(context, done, *_):
    if (context.title, done) == ("plain: optimise de", 100):
        print("stalled", flush=True)
        time.sleep(1000)
Context.advance = advance
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def passes(monkeypatch):
    """Every call of a kernel."""
    calls, call = [], Kernel.__call__
    monkeypatch.setattr(Kernel, "__call__", lambda *arguments: calls.append(1) or call(*arguments))
    return calls


def interrupt(run, *arguments, at=None, **options):
    """Stops three quarters of the way through a stage, as if the run had lasted long enough for a checkpoint."""

    def progress(title, done, total):
        if (at is None or title.endswith(at)) and total > 1 and done >= 0.75 * total:
            wait_for(PATH.exists)
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint, "INTERVAL", 0.0)
        run(*arguments, checkpoint=PATH, progress=progress, jobs=1, **options)


@pytest.mark.parametrize(
    "stages, at, rows",
    [
        *(
            (f"{GRID}; optimise {method}", None, 200)
            for method in [
                "pso(iterations = 80)",
                "ga(generations = 80)",
                "de(generations = 80)",
                "cmaes(generations = 80)",
                "bee_colony(iterations = 80)",
                "ant_colony(iterations = 80)",
                "hybrid(epochs = 80)",
                "hybrid(epochs = 40, rate = 0.1)",
                "backprop(epochs = 80)",
                "adam(epochs = 40, batch = 32)",
                "lm(iterations = 16)",
            ]
        ),
        (f"{GRID}; optimise pso(population = 16, iterations = 40)", None, 40_000),
        (f"search random(trials = 16) {{ {GRID}; optimise hybrid(epochs = 2..30) }}", "random", 200),
        (CASCADE, "pso", 200),
        ("auto(max_rules = 4)", "auto", 200),
    ],
)
def test_a_resumed_run_gives_the_same_bytes_for_much_less_work(stages, at, rows, passes):
    arguments = spec(stages, data="data (check = 20%)"), table(rows)
    expected, whole = outcome(fuzzydsl.train(*arguments, jobs=1)), len(passes)
    interrupt(fuzzydsl.train, *arguments, at=at)
    passes.clear()
    resumed = fuzzydsl.train(*arguments, checkpoint=PATH, resume=True, jobs=2)
    assert outcome(resumed) == expected and "resumed from run.checkpoint" in resumed.notes
    assert len(passes) < (0.85 if rows > 200 else 0.5) * whole  # on growing samples, the last steps cost the most
    assert not PATH.exists()


def test_cross_validation_resumes_after_its_finished_folds(passes):
    arguments, options = (spec(SHORT), table()), {"folds": 4, "repeats": 2}
    (expected,), whole = fuzzydsl.evaluate(*arguments, jobs=1, **options), len(passes)
    interrupt(fuzzydsl.evaluate, *arguments, **options)
    passes.clear()
    (resumed,) = fuzzydsl.evaluate(*arguments, checkpoint=PATH, resume=True, **options)
    assert resumed._replace(notes=[]) == expected and len(passes) <= whole / 4


def test_calibration_resumes_without_training_again(passes):
    arguments = spec(SHORT), table()
    expected, whole = str(fuzzydsl.train(*arguments, calibrate=True, jobs=1).model), len(passes)
    interrupt(fuzzydsl.train, *arguments, at="calibrating", calibrate=True)
    passes.clear()
    model = fuzzydsl.train(*arguments, calibrate=True, checkpoint=PATH, resume=True).model
    assert model.is_calibrated and str(model) == expected and len(passes) < whole / 3


def test_the_same_bytes_after_kill_9():
    write_files(f"{CASCADE}\noptimise de(generations = 200)")
    path = Path("spec.checkpoint")
    with start("train spec.fuzzy", STALL) as process:
        try:
            assert process.stdout.readline() == "stalled\n"
            wait_for(path.exists)
            seen = path.stat().st_mtime_ns
            wait_for(lambda: path.stat().st_mtime_ns > seen)
        finally:
            process.kill()
    assert process.returncode and not Path("spec.trained.fuzzy").exists()
    with start("train spec.fuzzy --resume") as process:
        assert "resumed from spec.checkpoint" in process.communicate()[1]
    assert Path("spec.trained.fuzzy").read_text() == str(fuzzydsl.train("spec.fuzzy", jobs=1).model)
    assert not Path("spec.checkpoint").exists()


def test_a_checkpoint_of_another_run_is_refused_and_kept():
    stages = f"filter where(shift > 0); {SHORT}"
    interrupt(fuzzydsl.train, spec(stages), table())
    content = PATH.read_bytes()
    for arguments, cause in [
        ((spec(stages.replace("8", "9")), table()), "another spec"),
        ((spec(stages), table() | {"y": table()["y"] + 1e-9}), "other data"),
        ((spec(stages), table() | {"shift": table()["shift"][::-1]}), "other data"),
        ((spec(stages), table(), 1), "another seed"),
    ]:
        with pytest.raises(fuzzydsl.FuzzyError, match=f"run.checkpoint: error: this checkpoint is for {cause}"):
            fuzzydsl.train(*arguments, checkpoint=PATH, resume=True)
        assert outcome(fuzzydsl.train(*arguments, checkpoint=PATH)) == outcome(fuzzydsl.train(*arguments))
        assert PATH.read_bytes() == content


def test_a_checkpoint_is_plain_data_and_damage_is_noticed():
    interrupt(fuzzydsl.train, spec(SHORT), table())
    content = PATH.read_bytes()
    assert json.loads(gzip.decompress(content.partition(b"\n")[2]))
    for damaged, message in [
        (content[:-20], "is damaged"),
        (content[:-200] + content[-200:].swapcase(), "is damaged"),
        (pickle.dumps({}), "is not a checkpoint"),
    ]:
        PATH.write_bytes(damaged)
        with pytest.raises(fuzzydsl.FuzzyError, match=message):
            fuzzydsl.train(spec(SHORT), table(), checkpoint=PATH, resume=True)
        assert PATH.read_bytes() == damaged


def test_a_short_run_writes_nothing_and_a_long_one_survives_a_folder_that_cannot_be_written(monkeypatch):
    seen = []
    monkeypatch.setattr(checkpoint, "INTERVAL", 1e3)
    result = fuzzydsl.train(
        spec(SHORT), table(), checkpoint=PATH, resume=True, progress=lambda *_: seen.extend(Path().iterdir())
    )
    assert not seen and "started from the beginning" in result.notes[0]

    save, saves = checkpoint.Checkpoint.save, []
    monkeypatch.setattr(checkpoint, "INTERVAL", 0.0)
    monkeypatch.setattr(checkpoint.Checkpoint, "save", lambda self: save(self) or saves.extend(self.notes))
    result = fuzzydsl.train(
        spec(SHORT), table(), checkpoint="absent/x", progress=lambda _, done, total: done < 2 or wait_for(lambda: saves)
    )
    assert result.notes[0].startswith("could not write") and result.model.rule_count == 4
