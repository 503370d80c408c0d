"""The manual's commands and Python run as they stand, and print what it shows."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner
from test_docs import FENCE, PAGES, ROOT

import fuzzydsl
from fuzzydsl.cli import main
from fuzzydsl.training import journal

NUMBER = re.compile(r"\d+\.?\d*")
LONG = re.compile(r"fuzzydsl (evaluate|train (dryer|talc_hm_pso))")  # stopped at their first costly piece of work
ELSEWHERE = re.compile(r"run\.py|\bdask |--scheduler")  # they install the project, or need other machines
SMALL = "heat,speed,moisture\n" + "".join(f"{k / 2},{20 + 3 * k},{9 - k / 3 + k % 2}\n" for k in range(16))


class Begun(Exception):
    pass


def begin(*_, **__):
    raise Begun


def blocks(page, *languages):
    return [code for language, code in FENCE.findall(page.read_text("utf-8")) if language in languages]


def first(name, language="fuzzy"):
    return blocks(next(page for page in PAGES if page.name == name), language)[0]


def commands(page):
    """Each command, with the lines that are shown under it."""
    found = [part.splitlines() for block in blocks(page, "console") for part in re.split(r"(?m)^\$ ", block)[1:]]
    found += [[line] for block in blocks(page, "sh") for line in block.splitlines()]
    return [(line, shown) for line, *shown in found if not ELSEWHERE.search(line)]


def run(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "head":
        return "\n".join(Path(arguments[1]).read_text("utf-8").splitlines()[: -int(arguments[0])]), 0
    if program == "python":
        return subprocess.check_output([sys.executable, *arguments], text=True), 0
    assert program == "fuzzydsl"
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    return result.output, result.exit_code


def parts(line):
    line = re.sub(r"[\d.]+ s$", "", line)
    return NUMBER.sub("", line).split(), [float(number) for number in NUMBER.findall(line)]


def supply(name):
    """The files that a page tells the reader to save, or takes from another page or from the reader's own work."""
    fan, talc = first("tutorial.md"), (ROOT / "specs" / "talc.csv").read_text("utf-8")
    if name == "tutorial.md":
        files = {"fan.fuzzy": fan, "typo.fuzzy": fan.replace("is warm", "is wram")}
    else:
        shutil.copy(ROOT / "specs" / "talc_hm_pso.fuzzy", ".")
        files = {"talc.fuzzy": first("README.md"), "dryer.fuzzy": first("trust.md" if "trust" in name else "README.md")}
        files |= {"talc.csv": talc, "march.csv": talc, "plant.csv": SMALL, "log.csv": SMALL}
        files |= {"fan.fis": first("formats.md", "fis")}
    for path, text in files.items():
        Path(path).write_text(text, "utf-8")
    if name == "reading.md":
        run("fuzzydsl train talc.fuzzy")


def edit_as_the_tutorial_says():
    old, new = (block.splitlines()[0] for block in blocks(ROOT / "docs" / "tutorial.md", "text"))
    text = (path := Path("talc.trained.fuzzy")).read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FUZZYDSL_JOBS", "1")


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands(page, monkeypatch):
    supply(page.name)
    for line, shown in commands(page):
        if LONG.match(line):
            with monkeypatch.context() as patch, suppress(Begun):
                patch.setattr(journal, "remembered", begin)
                pytest.fail(f"{line}\n{run(line)[0]}")
            continue
        if "--refit" in line:
            edit_as_the_tutorial_says()
        output, code = run(line)
        assert code == any("error:" in text for text in shown), f"{line}\n{output}"
        printed = list(map(parts, output.splitlines()))
        for words, numbers in (parts(text) for text in shown if text not in ("", "...")):
            assert (words, pytest.approx(numbers, rel=5e-3)) in printed, f"{line}\n{output}"


@pytest.mark.filterwarnings("ignore::fuzzydsl.PredictionWarning")
def test_python():
    pytest.importorskip("sklearn")
    supply("interface.md")
    Path("talc.csv").write_text("\n".join(Path("talc.csv").read_text("utf-8").splitlines()[:21]))  # to be quick
    shutil.copy("talc.fuzzy", "plant.fuzzy")
    for code in (code for name in ("interface.md", "scale.md") for code in blocks(ROOT / "docs" / name, "python")):
        exec(code, {"fuzzydsl": fuzzydsl})
    assert fuzzydsl.load("moisture.fuzzy").rule_count == 2
