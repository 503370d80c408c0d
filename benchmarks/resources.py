"""What the benchmark needs from outside the repository. Any of it may be absent."""

import importlib
import importlib.util
import os
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from benchmarks.timing import Unavailable

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
NUMPY1_SCRIPTS = ROOT / "benchmarks" / "numpy1"
NUMPY1_VENV = ROOT / ".venv-peers"


def peer(module):
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Unavailable(f"cannot import {module}: {error}") from None


class Resources:
    def __init__(self, baselines_folder):
        self.baselines_file = baselines_folder / "baselines.py"

    @cached_property
    def baselines(self):
        if not self.baselines_file.is_file():
            raise Unavailable(f"there is no {self.baselines_file}; see --baselines")
        spec = importlib.util.spec_from_file_location("baselines", self.baselines_file)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def numpy1_command(self, script):
        """The command that runs a script beside the packages that need NumPy 1."""
        if self._numpy1_python is None:
            raise Unavailable(f"{NUMPY1_VENV.name} could not be set up; NumPy 1.26 needs Python 3.12 or older")
        return [self._numpy1_python, NUMPY1_SCRIPTS / script]

    @cached_property
    def _numpy1_python(self):
        python = NUMPY1_VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        wanted, installed = NUMPY1_SCRIPTS / "requirements.txt", NUMPY1_VENV / "requirements.txt"
        if installed.exists() and installed.read_bytes() == wanted.read_bytes():
            return python
        print(f"setting up {NUMPY1_VENV.name}", file=sys.stderr)
        for command in (
            [sys.executable, "-m", "venv", NUMPY1_VENV],
            [python, "-m", "pip", "install", "--quiet", "--only-binary", "numpy", "--requirement", wanted],
        ):
            if subprocess.call(command, stdout=sys.stderr):
                return None
        installed.write_bytes(wanted.read_bytes())
        return python
