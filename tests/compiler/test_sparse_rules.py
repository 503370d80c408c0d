"""Rule bases that are run as a tree, against the same models with every rule worked out."""

import ast
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import fuzzydsl
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.predictor import Predictor
from fuzzydsl.compiler.source import PLAIN, Printer, sizes_of

sys.path.append(str(Path(__file__).parents[1] / "targets"))
from runners import imported, run_c, run_js, run_onnx

TERMS, EXTRAS = 9, ["a is t2", "a is t0 or b is not t1", "a is t1 and b is t1 and c is t1", "b is very t3 and a is t3"]
OUTPUT_TERMS = "{ p = triangle(-1, 0, 1); q = triangle(0, 1, 2); r = triangle(1, 2, 3) }"
KINDS = {  # an output's declaration, and a rule's conclusion from four random numbers
    "sugeno": ("y", "y = {0} + {1} * a + {2} * c"),
    "mamdani": (f"y in [0, 2] {OUTPUT_TERMS}", "y is {term}"),
    "summed": (f"y in [0, 2] (aggregate = sum) {OUTPUT_TERMS}", "y is {term}"),
    "tsukamoto": ("y (defuzzify = tsukamoto) { p = ramp(0, 1); q = ramp(2, 1); r = ramp(1, 3) }", "y is {term}"),
    "votes": ("y in {p, q, r}", "y is {term}"),
    "scores": ("y in {p, q, r}", "y.p = {0} * a, y.r = {1} + {2} * b"),
    "hierarchy": (
        "h (hidden = true) { big = ramp(0, 1) }; output y; rules { if h is big then y = h; if a is t0 then y = 3 }",
        "h = {0}",
    ),
}


def grid(kind, seed, norm="product"):
    """Uneven terms in no order, with gaps; cells without a rule; weights; and rules that fit no tree."""
    rng, (output, conclusion) = np.random.default_rng(seed), KINDS[kind]
    lines = []
    for name, family in zip("abc", ("triangle", "trapezoid", "triangle"), strict=True):
        peaks = rng.permutation(TERMS)
        spans = [[-1, 0, 1] if family == "triangle" else [-1, -0.2, 0.2, 1] for _ in peaks] * rng.uniform(
            0.4, 1, (TERMS, 1)
        )
        terms = (f"t{k} = {family}({', '.join(map(str, row))})" for k, row in enumerate(peaks[:, None] + spans))
        lines.append(f"input {name} in [0, {TERMS - 1}] {{ {'; '.join(terms)} }}")
    implication = ", implication = product" * (kind == "summed")
    lines += [f"output {output}", f"rules (and = {norm}{implication}) {{"]
    cells = [f"a is t{i} and b is t{j} and c is t{k}" for i, j, k in product(range(TERMS), repeat=3)]
    for premise in [*rng.permutation(cells)[:650], *EXTRAS * (seed % 2)]:
        weight = " with 0.5" * (seed > 0 and rng.random() < 0.2)
        lines.append(f"if {premise} then {conclusion.format(*rng.random(3), term=rng.choice([*'pqr']))}{weight}")
    return fuzzydsl.parse("\n".join([*lines, "}"]))


def rows(count):
    table = np.random.default_rng(0).uniform(-0.3, TERMS - 0.7, (count, 3))
    table[::7], table[3, 1] = table[::7].round(), np.nan
    return table


def dense(model, table):
    assert not model.predictor.is_uniform
    return Predictor(model.definition, program=lower(model.definition, flat=True)).interpreted(table)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seed", "norm"), [(0, "product"), (1, "min"), (2, "einstein_product")])
def test_skipping_rules_changes_no_answer(kind, seed, norm):
    model, table = grid(kind, seed, norm), rows(100)
    (expected, counts), (found, own) = dense(model, table), model.predictor.interpreted(table)
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert own == counts
    assert counts.unfired or seed % 2


@pytest.mark.parametrize("kind", ["sugeno", "mamdani"])
def test_kernels_and_targets_descend_the_tree(kind, tmp_path):
    model, table = grid(kind, 1), rows(101)
    expected = dense(model, table)[0]
    python = imported(model, "python", tmp_path)
    results = [
        model.predictor.compiled(table)[0],
        np.array([[python.predict(*row)] for row in table.tolist()]),
        run_c(model, table, tmp_path)[0],
        run_js(model, table, tmp_path)[0],
        *([run_onnx(model, table, tmp_path)[0]] if kind == "sugeno" else []),
    ]
    for found in results:
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_printer_spells_every_scalar_as_a_language_with_sigils_needs():
    class Marking(Printer):
        def scalar(self, name):
            return f"my_{name}"

    program = grid("sugeno", 1).predictor.program
    lines = Marking(PLAIN, sizes_of(program)).statements([*program.code.prepare, *program.code.row])
    names = {node.id for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Name)}
    unmarked = {name for name in names if not name.startswith("my_")} - {array.name for array in program.arrays}
    assert {"my_k", "my_t1", "my_total"} <= names
    assert unmarked <= {"abs", "divide", "inf", "int", "nan", "range"}


@pytest.mark.parametrize(
    "change",
    [
        ("and = product", "and = probabilistic_sum"),
        ("rules (", "norm product(a, b) = (a + b) / 2\nrules ("),
        (
            "rules (and = product",
            "family triangle(left, peak, right) { membership 1 - abs(x - peak) }\nrules (and = min",
        ),
    ],
)
def test_a_zero_that_does_not_silence_a_rule_is_not_skipped(change):
    text = str(grid("mamdani", 0))
    assert change[0] in text
    assert fuzzydsl.parse(text.replace(*change)).predictor.is_uniform
