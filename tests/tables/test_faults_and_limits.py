"""Faults of the machine end cleanly with no file damaged, and what is too large is refused at once."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from table_kit import LINEAR, write

import fuzzydsl

COMMAND = [sys.executable, "-m", "fuzzydsl"]
PREDICT = [*COMMAND, "predict", "m.fuzzy"]


@pytest.fixture(autouse=True)
def files(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(fuzzydsl.__file__).parents[1]))
    write("m.fuzzy", LINEAR)
    write("t.csv", "a,b\n" + "".join(f"{n}.25,1\n" for n in range(15_000)))
    write("out.csv", "old")


def finished(*words, **options):
    return subprocess.run(words, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options)


def assert_untouched():
    assert Path("out.csv").read_text() == "old" and sorted(os.listdir()) == ["m.fuzzy", "out.csv", "t.csv"]


def test_a_full_disk():
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = finished(*PREDICT, "t.csv", "-o", "out.csv", preexec_fn=fill)
    assert (result.returncode, result.stderr) == (1, "out.csv: error: cannot write this file: File too large\n")
    assert_untouched()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output():
    with open("/dev/full", "w") as full:
        result = finished(*PREDICT, "t.csv", stdout=full)
    assert (result.returncode, result.stderr) == (1, "error: No space left on device\n")


def test_a_closed_pipe():
    with subprocess.Popen([*PREDICT, "t.csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"y\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_ctrl_c():
    def listen():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a job in the background would ignore it

    words = [*PREDICT, "-", "-o", "out.csv"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=listen) as process:
        process.stdin.write(Path("t.csv").read_bytes())  # more than a pipe holds, so this waits until it is read
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert process.wait(60) == 130 and process.stderr.read().strip() == b"interrupted"
    assert_untouched()


def test_an_output_that_is_standard_input():
    with open("out.csv") as table:
        result = finished(*PREDICT, "-", "-o", "out.csv", stdin=table)
    assert result.returncode == 1 and "read by the same command" in result.stderr
    assert_untouched()


def test_a_damaged_grammar_in_the_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("FUZZYDSL_CACHE", str(tmp_path / "cache"))
    first = finished(*PREDICT, "a=1", "b=2")
    (cached,) = Path("cache").glob("grammar*")
    cached.write_bytes(cached.read_bytes()[:2000])
    second = finished(*PREDICT, "a=1", "b=2")
    assert (second.stdout, second.stderr) == (first.stdout, "") == ("y\n21.0\n", "")


def inputs(count):
    return f"input {', '.join(f'x{n}' for n in range(count))}"


def pipeline(count, stages):
    return f"{inputs(count)}\noutput y\ntrain {{ {stages} }}"


ONE = "input x { a = gaussian(0, 1) }\noutput y\n"
OVERSIZED = {
    "95,367,431,640,625 rules.*fcm": lambda: pipeline(20, "partition grid(terms = 5)"),
    "53,248 unknowns": lambda: pipeline(12, "partition grid(terms = 2); optimise hybrid"),
    "population would hold 31,000,000": lambda: pipeline(
        10, "partition fcm(rules = 10); optimise pso(population = 1e5)"
    ),
    "1,073,741,824 candidates": lambda: pipeline(1, "partition fcm;" + "candidates { a {}; b {} };" * 30),
    "10,000 rules": lambda: ONE + "rules {\n" + "if x is a then y = 1\n" * 500_000 + "}",
    "1,000 variables": lambda: "".join(f"input x{n}\n" for n in range(500_000)),
    "1,000,000 terms": lambda: inputs(900) + " {" + "".join(f"t{n} = gaussian(0, 1)\n" for n in range(2000)) + "}",
    "up to 10,000": lambda: "input lags(u, 1..1000000000)\noutput y",
    "2 to 100,000": lambda: "input x\noutput y in [0, 1] (defuzzify = centroid(samples = 1e9))",
    "brackets are nested": lambda: ONE + "rules { if x is a then y = " + "(" * 50_000 + "1" + ")" * 50_000 + " }",
    "this is nested": lambda: ONE + "rules { if x is a then y = " + "-" * 200_000 + "1 }",
    "500,000 characters": lambda: ONE + "rules { if x is a then y = " + "x + " * 3_000_000 + "1 }",
    "is it a table": lambda: "1.5,2.5\n" * 1_500_000,
}


@pytest.mark.parametrize("message", OVERSIZED)
def test_an_oversized_spec_is_refused_at_once(message):
    text, table = OVERSIZED[message](), {name: [0, 1, 2, 3, 4] * 9 for name in ["y", *(f"x{n}" for n in range(20))]}
    started = time.process_time()
    with pytest.raises(fuzzydsl.SpecError, match=f"(?s){message}"):
        fuzzydsl.train(fuzzydsl.parse(text), table)
    assert time.process_time() - started < 2


@pytest.mark.parametrize("quotes", ["\N{LEFT DOUBLE QUOTATION MARK}t.csv\N{RIGHT DOUBLE QUOTATION MARK}", "«t.csv»"])
def test_curly_quotes_from_a_windows_editor(quotes):
    with pytest.raises(fuzzydsl.SpecError, match=r"m\.fuzzy:3:6: error: this is a curly quote"):
        fuzzydsl.load(write("m.fuzzy", f"input a\r\noutput y\r\ndata {quotes}\r\n".encode("cp1252")))
