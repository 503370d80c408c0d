"""What the page says, where its files go, and what notebooks get."""

import html
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from test_explain import KINDS, RAMPS

import fuzzydsl
from fuzzydsl.cli import main
from fuzzydsl.files import shipped

SPEC = """input a, b; output y (unit = "kg"); data "rows.csv" (test = 25%, split = ordered)
train { candidates { two { partition grid(terms = 2, family = gaussian) }
    three { partition grid(terms = 3, family = gaussian) } }; optimise hybrid(epochs = 4) }"""
STEPS = f"{RAMPS}; output y; rules {{ if a is low then y = 1; if a is high then y = 2 + b }}"


def table(rows, seed=0):
    a, b, noise = np.random.default_rng(seed).random((3, rows))
    return {"a": a, "b": b, "y": np.sin(3 * a) + a * b + noise / 10}


def run(line, code=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def words(page):
    text = re.sub(r"<(script|style|svg)\b.*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", text)).split())


def plots(page):
    return re.findall(r'<figure [^>]*aria-label="([^"]*)"', page)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spec.fuzzy").write_text(SPEC)
    np.savetxt("rows.csv", np.column_stack(list(table(80).values())), "%.6f", ",", header="a,b,y", comments="")
    return tmp_path


def test_train_reports_its_run_and_report_draws_the_same_split(folder):
    run("train spec.fuzzy --report run.html")
    run("report spec.trained.fuzzy")
    first, second = (Path(name).read_text("utf-8") for name in ("run.html", "spec.trained.html"))
    wanted = {"predicted-y", "residuals-y", "residuals-over-time-y", "terms-a", "response-y-b", "surface-y-a-b"}
    assert wanted <= set(plots(second))
    assert {"candidates"} < set(plots(first)) - set(plots(second))
    assert "stroke-dasharray" in first.partition('id="terms"')[2].partition("</section>")[0]
    rows = np.loadtxt("rows.csv", delimiter=",", skiprows=1)[60:]
    errors = fuzzydsl.load("spec.trained.fuzzy").predictor.rows(rows[:, :2])[0][:, 0] - rows[:, 2]
    for page in (first, second):
        assert f"Test 20 This model {np.sqrt(np.mean(errors**2)):#.4g}" in words(page)
    Path("rows.csv").write_text("".join(Path("rows.csv").read_text().splitlines(True)[:-1]))
    changed = words(fuzzydsl.load("spec.trained.fuzzy").report())
    assert "test rows" not in changed
    assert "Training may have seen some of these rows" in changed
    Path("rows.csv").unlink()
    assert "The scores are those that training recorded" in words(fuzzydsl.load("spec.trained.fuzzy").report())


def test_rules_cover_the_rows_where_they_are_strong():
    rows = table(300)
    del rows["y"]
    text = words(fuzzydsl.parse(STEPS).report(data=rows))
    assert f"a is low y = 1 {np.sum(rows['a'] <= 2 / 3)} rows {1 - rows['a'].mean():.1%}" in text
    assert "Nothing is scored" in text


def test_the_page_does_not_grow_with_the_rows():
    model = fuzzydsl.parse(f"{STEPS}; data (split = ordered)")
    assert len(model.report(data=table(100_000))) < 1_000_000


def test_a_maps_node_counts():
    result = fuzzydsl.train(fuzzydsl.parse("input a, b; output y; train { partition som(grid = [2, 3]) }"), table(50))
    assert np.shape(result.stages[0].nodes) == (2, 3)
    assert np.sum(result.stages[0].nodes) == result.rows["train"]
    assert "nodes-partition som" in plots(result.report())
    assert "typical error" in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)).evidence is None


@pytest.mark.parametrize("kind", ["singletons", "tsukamoto", "votes"])
def test_a_model_with_no_data(kind):
    page = fuzzydsl.parse(KINDS[kind].replace(" in [0, 1]", "")).report()
    assert {"terms-a", "response-y-a"} <= set(plots(page))
    assert "b is high y is large" in words(page)


def test_figures_replace_only_our_own(folder):
    Path("one.fuzzy").write_text(
        "input `../a` in [0, 1] { on = ramp(0, 1) }; output y; rules { if `../a` is on then y = `../a` }"
    )
    run("report one.fuzzy --figures out")
    names = {f"{stem}.{kind}" for stem in ("terms-_a", "response-y-_a") for kind in ("svg", "pdf", "png")}
    assert {path.name for path in Path("out").iterdir()} == names
    assert Path("out/terms-_a.pdf").read_bytes().startswith(b"%PDF")
    run("report one.fuzzy --figures out")
    for path in ("out/terms-_a.png", "one.html"):
        Path(path).write_text("mine")
        assert "fuzzydsl did not write it" in run("report one.fuzzy --figures out", 1).stderr
    assert "did not write it" in run("train spec.fuzzy --report one.html", 1).stderr
    assert "is read by the same command" in run("report one.fuzzy -o one.fuzzy", 1).stderr
    assert "no rules yet" in run("report spec.fuzzy", 1).stderr
    assert Path("one.html").read_text() == Path("out/terms-_a.png").read_text() == "mine"
    assert not Path("spec.trained.fuzzy").exists()


def test_evaluate_draws_its_sweeps(folder):
    run("evaluate spec.fuzzy --folds 2 --sweep hybrid.epochs=1,3 --figures out")
    assert sorted(path.stem for path in Path("out").glob("*.svg")) == ["folds-y", "sweep-hybrid_epochs-y"]


def test_notebooks(folder):
    shown = fuzzydsl.load(shutil.copy(shipped("specs") / "tipper.fuzzy", folder))._repr_html_()
    assert plots(shown) == ["terms-service", "terms-food", "terms-tip"]
    assert "<script" not in shown
    assert "service is good tip is average" in words(shown)
    assert "Once trained" in fuzzydsl.parse(SPEC)._repr_html_()


def test_requirements_are_shown_with_verdicts_on_the_model_as_it_is(folder):
    claims = "require y in [0, 9]; require y in [0, 2.5]; require y increases with b"
    shown = words(fuzzydsl.parse(f"{STEPS}; {claims}").report())
    assert "Proved y in [0, 9] Broken y in [0, 2.5] At a = " in shown
    assert "Proved y increases with b" in shown
    assert "Trust" not in words(fuzzydsl.parse(STEPS).report())


@pytest.mark.filterwarnings("ignore:an input is outside")
def test_intervals_are_shown_until_an_edit_voids_them(folder):
    run("train spec.fuzzy --calibrate")
    model, rows = fuzzydsl.load("spec.trained.fuzzy"), np.loadtxt("rows.csv", delimiter=",", skiprows=1)[60:]
    _, low, high = model.predict(rows[:, :2], interval=0.9).T
    held = ((low <= rows[:, 2]) & (rows[:, 2] <= high)).sum()
    assert f"{np.median(high - low):#.3g} kg wide, and holds {held} of the 20 test rows" in words(model.report())
    assert "90% interval" not in words(fuzzydsl.parse(str(model).replace("y = ", "y = 1 + ", 1)).report())
