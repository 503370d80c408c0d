"""Spellings that mean the same, and the limits on a spec's size."""

import gc
from contextlib import suppress

import pytest

from fuzzydsl import SpecError, load, parse

SPEC = """\
model m
input a, b in [0, 1] { low = ramp(1, 0); high = ramp(0, 1) }
output y
rules {
  if a is low and b is low or a is high then y = 0.3 + 2 * a with 0.5
}
"""


def with_equation(equation):
    return SPEC.replace("0.3 + 2 * a", equation)


def named(name):
    return f"""
        input {name} in [0, 1] {{ {name} = ramp(0, 1) }}
        output result
        rules {{ if {name} is {name} then result = 2 * {name} }}"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", ";"),
        ("\n", " # a comment\n\n"),
        (" ", "\t"),
        (",", ",\n"),
        ("(1, 0)", "(\n1\n,\n0\n)"),
        ("[0, 1]", "[\n0\n, 1\n]"),
        *((f" {sign} ", f" {sign}\n") for sign in "+*="),
        *((f" {word} ", f"\n{word} ") for word in ("and", "or", "then", "with")),
        (" then ", " # a comment\n\n then "),
        ("low", "`low`"),
        ("0.3", "30%"),
        ("0.3", "3e-1"),
        ("ramp(1, 0)", "ramp(one = 0, zero = 1)"),
    ],
    ids=repr,
)
def test_same_meaning(old, new):
    assert old in SPEC
    assert parse(SPEC.replace(old, new)) == parse(SPEC)


def test_a_file_with_a_byte_order_mark_and_crlf(tmp_path):
    path = tmp_path / "windows.fuzzy"
    path.write_bytes(SPEC.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load(path) == parse(f"\ufeff{SPEC}") == parse(SPEC)


def test_a_model_is_named_after_its_file_unless_it_says_otherwise():
    assert parse(SPEC, "kiln.fuzzy").name == "m"
    assert parse(SPEC.removeprefix("model m"), "kiln.fuzzy").name == "kiln"


@pytest.mark.parametrize(
    "name",
    [
        *["weight", "data", "model", "output", "input", "island", "rules", "table", "train", "trained", "family"],
        *["hedge", "norm", "require", "start", "membership", "lags", "very", "min", "iffy", "note", "android", "inner"],
        *["température", "温度", "`Air flow (m/s)`", "`if`", "`a # b`"],
    ],
)
def test_ordinary_names(name):
    model = parse(named(name))
    assert model(**{name.strip("`"): 0.25}) == 0.5
    assert parse(str(model)) == model


@pytest.mark.parametrize("word", ["if", "then", "is", "and", "or", "not", "with", "in", "fixed"])
def test_reserved_words(word):
    with pytest.raises(SpecError):
        parse(named(word))


def test_names_are_normalised():
    model = parse(named("caf\u00e9").replace("caf\u00e9", "cafe\u0301", 2))
    assert model.inputs == ("caf\u00e9",)
    assert model(0.25) == 0.5


def test_names_are_case_sensitive():
    assert parse("input t, T; output y").inputs == ("t", "T")


def test_two_points_make_a_range():
    assert parse("input lags(u, 2..4); output y").inputs == ("u_lag2", "u_lag3", "u_lag4")


def test_a_decimal_point_needs_a_digit_after_it():
    with pytest.raises(SpecError):
        parse(with_equation("2. * a"))


def test_optimize_is_optimise():
    assert parse(SPEC + "train { optimize hybrid(epochs = 5) }").warnings == ()
    with pytest.raises(SpecError, match="did you mean `epochs`"):
        parse(SPEC + "train { optimize hybrid(epoch = 5) }")


def test_a_long_sum_is_not_nesting():
    model = parse(with_equation(" + ".join(["0.5 * a"] * 3000)))
    assert model(1, 1) == 1500
    assert parse(str(model)) == model


def test_nesting_within_the_limit():
    model = parse(with_equation("1 + 1 * (" * 95 + "a" + ")" * 95))
    assert model(1, 1) == 96
    assert parse(str(model)) == model


PAST_LIMITS = {
    "brackets": (lambda: with_equation("(" * 101 + "a" + ")" * 101), "100"),
    "calls": (lambda: with_equation("abs(" * 5000 + "a" + ")" * 5000), "100"),
    "signs": (lambda: with_equation("-" * 5000 + "a"), "100"),
    "powers": (lambda: with_equation("^".join("a" * 5000)), "100"),
    "negations": (lambda: SPEC.replace("if ", "if " + "not " * 5000), "100"),
    "rules": (lambda: SPEC.replace("rules {", "rules {" + "if a is low then y = 1\n" * 10_000), "10,000 rules"),
    "text": (lambda: SPEC + "#" * 2**24, "16 MB"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_past_a_limit_there_is_one_error_that_names_the_way_out(name):
    write, limit = PAST_LIMITS[name]
    with pytest.raises(SpecError) as raised:
        parse(write())
    (diagnostic,) = raised.value.diagnostics
    assert limit in diagnostic.message
    assert diagnostic.fix
    assert len(str(diagnostic)) < 500


@pytest.mark.parametrize("text", [SPEC, "input"])
@pytest.mark.parametrize("collecting", [False, True])
def test_parsing_leaves_the_garbage_collector_as_it_was(text, collecting):
    (gc.enable if collecting else gc.disable)()
    with suppress(SpecError):
        parse(text)
    after = gc.isenabled()
    gc.enable()
    assert after == collecting
