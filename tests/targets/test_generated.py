"""generated/ holds what its trained specs emit today. UPDATE_GENERATED=1 writes it again."""

import os
from pathlib import Path

import pytest

import fuzzydsl

FOLDER = Path(__file__).parents[2] / "generated"


@pytest.mark.parametrize("name", ["talc_hm_pso", "ned_plant", "tar_ga_ga_fuzzy"])
def test_generated_predictors_are_current(name, tmp_path):
    model = fuzzydsl.load(FOLDER / f"{name}.trained.fuzzy")
    folder = FOLDER if os.environ.get("UPDATE_GENERATED") else tmp_path
    model.emit("python", folder / f"{name}.py")
    model.emit("c", folder / f"{name}.c")
    for file in (f"{name}.py", f"{name}.c", f"{name}.h"):
        assert (folder / file).read_bytes() == (FOLDER / file).read_bytes(), f"{file} is stale"
