"""Specs as editors save them."""

import pytest

import fuzzydsl
from fuzzydsl import files

SPEC = 'input {name} (unit = "{unit}") {{ lo = ramp(1, 0) }}\noutput y\nrules {{ if {name} is lo then y = 1 }}\n'
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
WESTERN = ["Saída", "Variáveis", "Pressão", "crème", "Größe", "señal", "højde", "umidità", "x"]


@pytest.mark.parametrize(
    ("name", "unit", "encoding"),
    [
        *(("débit", "m³/h", encoding) for encoding in UNICODE),
        *((name, unit, "cp1252") for name in WESTERN for unit in ("°C", "kg/m³", "µm", "bar")),
        ("wilgotność", "%", "cp1250"),
        ("давление", "bar", "cp1251"),
        ("圧力の値", "bar", "cp932"),
    ],
)
def test_a_spec_reads_the_same_in_any_encoding(tmp_path, name, unit, encoding):
    text, path = SPEC.format(name=name, unit=unit), tmp_path / "m.fuzzy"
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert files.read_text(path) == text
    assert fuzzydsl.load(path).inputs == (name,)


def test_what_is_not_a_spec_is_refused(tmp_path):
    path = tmp_path / "m.fuzzy"
    with pytest.raises(fuzzydsl.FuzzyError, match="cannot read this file"):
        files.read_text(path)
    path.write_bytes(bytes(range(256)) * 4)
    with pytest.raises(fuzzydsl.FuzzyError, match="not text"):
        files.read_text(path)
    path.write_bytes(b" " * (files.MAX_TEXT + 1))
    with pytest.raises(fuzzydsl.FuzzyError, match="at most 16 MB"):
        files.read_text(path)
