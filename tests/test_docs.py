"""The manual stays true to the code: its generated page is current, its specs check, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

import fuzzydsl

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
