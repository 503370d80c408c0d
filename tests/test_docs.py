"""The manual stays true to the code: its generated page is current, its specs check, and its links lead somewhere."""

import re
import runpy
import sys
from pathlib import Path
from types import ModuleType

import pytest

import fuzzydsl
from fuzzydsl.training import registry

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def specs():
    for page in PAGES:
        text = page.read_text("utf-8")
        for block in FENCE.finditer(text):
            if block[1] == "fuzzy":
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param(block[2], id=f"{page.name}:{line}")


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))


def test_the_generated_page_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "generate.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "run `python docs/generate.py`"
    assert generator["features"]() in (ROOT / "docs" / "targets.md").read_text("utf-8")
    for name, content in generator["gallery"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == content, "run `python docs/generate.py`"


@pytest.mark.parametrize("text", list(specs()))
def test_a_spec_in_the_manual_has_no_error_or_warning(text):
    assert not fuzzydsl.parse(text).warnings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not resolves(page, link)] == []


def test_the_files_that_the_architecture_names_exist():
    names = set(re.findall(r"`(\w[\w/]*(?:\.py|\.fuzzy|/))`", prose(ROOT / "docs" / "architecture.md")))
    folders = ("benchmarks", "docs", "fuzzydsl", "grammars", "specs", "tests")
    paths = [path for folder in folders for path in (ROOT / folder, *(ROOT / folder).rglob("*"))]
    absent = {name for name in names if not any(path.match(name) for path in paths)}
    assert absent <= {"targets/NAME.py", "training/filter/thin.py"}  # the recipes' own


def test_the_recipe_for_a_stage_works(monkeypatch):
    blocks = FENCE.findall((ROOT / "docs" / "architecture.md").read_text("utf-8"))
    monkeypatch.setitem(sys.modules, name := "fuzzydsl.training.filter.thin", module := ModuleType(name))
    exec(next(code for language, code in blocks if language == "python"), vars(module))
    monkeypatch.setattr(registry, "methods", lambda verb, known=registry.methods: [*known(verb), "thin"])
    spec = """input x { any = rectangle(-inf, inf) }; output y; rules { fixed if x is any then y = x }
    train { filter thin(every = 3) }"""
    table = {"x": range(30), "y": range(30)}
    assert fuzzydsl.train(fuzzydsl.parse(spec), table, final=True).rows["train"] == 10
