"""A printed model reads back as the same model."""

import re
from math import pi

import pytest
from random_models import random_model, spec_text

import fuzzydsl

COMMENTED = """\
# 1 above the model
model cooler  # 2
# 3 above a family
family cauchy(center, width) {  # 4
  # 5
  membership 1 / (1 + ((x - center) / width)^2)  # 6
}
input a, b in [0, 1] (unit = "no # comment") {  # 7
  # 8
  low = cauchy(0,  # 9 within brackets
               0.5)
  fixed high = ramp(0, 1)  # 10
  # 11 at a block's end
}  # 12
output y  # 13
rules {  # 14
  # 15
  if a is low  # 16 within a rule
    then y = fixed 1.50 + 2 in [0, 3] * b  # 17
  table y (rows = a, columns = b) {  # 18
    _ low high  # 19
    # 20
    high -1 -  # 21
    # 22
  }
  # 23
}
data "rows.csv" (test = 30%)  # 24
train {  # 25
  optimise hybrid(epochs = 5)  # 26
}
# 27 at the end
"""


def assert_round_trip(model):
    again = fuzzydsl.parse(str(model))
    assert again == model
    assert str(again) == str(model)


@pytest.mark.parametrize("seed", range(100))
def test_random_models(seed):
    assert_round_trip(fuzzydsl.parse(spec_text(random_model(seed))))


@pytest.mark.parametrize("name", ["tipper", "pd_table", "own_family", "mackey_glass"])
def test_examples(shared, name):
    text = (shared / "examples" / f"{name}.fuzzy").read_text(encoding="utf-8")
    assert_round_trip(model := fuzzydsl.parse(text))
    assert re.findall("#.*", str(model)) == re.findall("#.*", text)


def test_every_comment_is_kept():
    assert_round_trip(model := fuzzydsl.parse(COMMENTED))
    kept, written = (sorted(re.findall(r"# \d+(?: \w+)*", text)) for text in (str(model), COMMENTED))
    assert kept == written


def test_fixed_numbers_stay_as_typed():
    assert "fixed 1.50" in str(fuzzydsl.parse(COMMENTED))


@pytest.mark.parametrize(
    ("old", "new"), [("0.5)", "0.6)"), ("fixed high", "high"), ("[0, 3]", "[0, 4]"), ("-1 -", "- -1"), ("30%", "20%")]
)
def test_equality_notices_a_change(old, new):
    assert fuzzydsl.parse(COMMENTED.replace(old, new)) != fuzzydsl.parse(COMMENTED)


@pytest.mark.parametrize(
    ("equation", "value"),
    [
        ("-a^2", -9),
        ("(-a)^2", 9),
        ("-2^2", -4),
        ("(-2)^2", 4),
        ("2^a^2", 512),
        ("(2^a)^2", 64),
        ("a^-1", 1 / 3),
        ("1 - (a - 5)", 3),
        ("1 - a - 5", -7),
        ("1 - -2 * a", 7),
        ("12 / (2 * a)", 2),
        ("12 / 2 * a", 18),
        ("-(a + 1) * 2", -8),
        ("where(a in [0, 5], 2, 1)", 2),
        ("where((1 < a < 2 or not a == 4), 1, 0)", 1),
    ],
)
def test_precedence_survives_printing(equation, value):
    model = fuzzydsl.parse(f"input a {{ t = ramp(0, 1) }}; output y; rules {{ if a is t then y = {equation} }}")
    assert_round_trip(model)
    assert model(3) == pytest.approx(value)


@pytest.mark.parametrize(
    ("center", "equation", "value"),
    [
        ("-1 in [-2, 0]", "1", 1),
        ("-1 in [-2, 5]", "1", 1),
        ("0", "-1 in [-2, 0] * a", -3),
        ("0", "1 + -1 in [-2, 5] * a", -2),
        ("0", "1 - 1 in [0, 5] * a", -2),
        ("0", "a^(-1 in [-2, 0])", 1 / 3),
    ],
)
def test_bounded_negative_numbers(center, equation, value):
    model = fuzzydsl.parse(
        f"input a {{ t = gaussian({center}, 1) }}; output y; rules {{ if a is t then y = {equation} }}"
    )
    assert_round_trip(model)
    assert model(3) == pytest.approx(value)


@pytest.mark.parametrize(("constant", "value"), [("(1 / 3)", 1 / 3), ("pi", pi)])
def test_bounds_are_never_taken_for_a_condition(constant, value):
    text = f"input a {{ t = ramp(0, 1) }}; output y; rules {{ if a is t then y = {constant} in [0, 4] * a }}"
    try:
        assert fuzzydsl.parse(text)(1) == value
    except fuzzydsl.SpecError as refusal:
        assert "bounds" in refusal.diagnostics[0].message
