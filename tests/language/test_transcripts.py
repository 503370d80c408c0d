"""What `fuzzydsl check` says about each spec in `bad`. Set UPDATE_TRANSCRIPTS=1 to rewrite them, then read the diff."""

import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from fuzzydsl.cli import main

FOLDER = Path(__file__).parent / "bad"


@pytest.mark.parametrize("spec", sorted(FOLDER.glob("*.fuzzy")), ids=lambda spec: spec.stem)
def test_transcript(spec, monkeypatch):
    monkeypatch.chdir(FOLDER)
    result = CliRunner().invoke(main, ["check", spec.name], catch_exceptions=False)
    said, transcript = result.stderr.rstrip() + "\n", spec.with_suffix(".txt")
    if os.environ.get("UPDATE_TRANSCRIPTS") == "1":
        transcript.write_text(said, encoding="utf-8", newline="\n")
    assert (result.exit_code, result.stdout) == (1, "")
    assert said == transcript.read_text(encoding="utf-8")
