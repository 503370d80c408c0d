#!/usr/bin/env python3
"""Sets the project up in .venv, and runs it.

python3 run.py demo                 train the talc model in demo/, emit a predictor and call it
python3 run.py test [pytest args]   run the tests
python3 run.py lint                 check style, types and import layers
python3 run.py bench [args]         time fuzzydsl against NumPy and other packages; --help lists the workloads
python3 run.py survey [GROUP...]    time every feature at two sizes, beside straightforward NumPy
python3 run.py accuracy [STUDY...]  compare auto with other learners
python3 run.py papers [SYSTEM...]   measure the three reference systems over 10 seeds
python3 run.py trust PART           measure the verifier, the proved talc model or the intervals
python3 run.py scale [FIGURE...]    measure time and memory on a million rows, a second core, and compiling
"""

# Old Pythons must be able to read this file, to reach the message about versions.
import hashlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
OLDEST_PYTHON = (3, 11)


def run(program, *arguments, cwd=ROOT):
    """Echo and run a command, and stop if it fails. A bare name is one of .venv's programs."""
    print("$", shlex.join([Path(program).name, *arguments]), flush=True)
    environment = dict(os.environ, PATH=os.pathsep.join([str(SCRIPTS), *os.get_exec_path()]))
    status = subprocess.call([str(SCRIPTS / program), *arguments], cwd=cwd, env=environment)
    if status:
        sys.exit(status)


def install(extra=None):
    """Install the project and one extra, unless that was done for this folder and this pyproject.toml."""
    state = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed-{extra or 'project'}"
    if stamp.exists() and stamp.read_text() == state:
        return
    if not any(SCRIPTS.glob("pip*")):
        run(sys.executable, "-m", "venv", VENV.name)
    run("python", "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else ".")
    stamp.write_text(state)
    (VENV / "installed-project").write_text(state)


def demo():
    install()
    folder = ROOT / "demo"
    folder.mkdir(exist_ok=True)
    print("$ cd demo")
    run("fuzzydsl", "init", "--example", "talc", cwd=folder)
    run("fuzzydsl", "train", "talc.fuzzy", cwd=folder)
    run("fuzzydsl", "emit", "talc.trained.fuzzy", "--target", "python", "-o", "talc_predictor.py", cwd=folder)
    row = "talc=17.5, water=3.75, temperature=120, feed_speed=0.34, air_flow=6.35"
    # Outside .venv, to show that the predictor needs nothing installed.
    run(sys.executable, "-c", f"from talc_predictor import predict; print(predict({row}))", cwd=folder)


def test(*arguments):
    install("test")
    run("pytest", "--numprocesses", "auto", "--maxprocesses", "4", "--dist", "loadfile", *arguments)


def lint():
    install("lint")
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("mypy")
    run("lint-imports")


def bench(*arguments):
    install("bench")
    run("python", "-m", "benchmarks", *arguments)


def survey(*arguments):
    install("bench")
    run("python", "-m", "benchmarks.survey", *arguments)


def accuracy(*arguments):
    install("bench")
    run("python", "-m", "benchmarks.accuracy", *arguments)


def papers(*arguments):
    install("bench")
    run("python", "-m", "benchmarks.papers", *arguments)


def trust(*arguments):
    install("bench")
    run("python", "-m", "benchmarks.trust", *arguments)


def scale(*arguments):
    install("bench")
    run("python", "-m", "benchmarks.scale", *arguments)


def main(arguments):
    if sys.version_info < OLDEST_PYTHON:
        needed, found = (".".join(map(str, version[:2])) for version in (OLDEST_PYTHON, sys.version_info))
        sys.exit(f"fuzzydsl needs Python {needed} or later, and this is {found}. Start run.py with a newer one.")
    name, *rest = arguments or ["--help"]
    command = {task.__name__: task for task in (demo, test, lint, bench, survey, accuracy, papers, trust, scale)}.get(
        name
    )
    if name in ("-h", "--help"):
        print(__doc__, end="")
    elif command is None or (rest and command in (demo, lint)):
        print(f"error: cannot do `{' '.join(arguments)}`\n\n{__doc__}", end="", file=sys.stderr)
        sys.exit(2)
    else:
        command(*rest)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
