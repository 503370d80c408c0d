"""`fmt` changes the space between tokens, and nothing else."""

import re
from hashlib import sha256
from pathlib import Path
from random import Random

import pytest
from click.testing import CliRunner
from random_models import random_model, spec_text

import fuzzydsl
from fuzzydsl.api.editing import format_spec
from fuzzydsl.cli import main
from fuzzydsl.ir.printer import is_unedited
from fuzzydsl.syntax import formatter
from fuzzydsl.syntax.formatter import formatted

ROOT = Path(__file__).resolve().parents[2]
SHIPPED = sorted(path for folder in ("specs", "generated") for path in (ROOT / folder).glob("*.fuzzy"))
WORD = re.compile(r'"[^"]*"|`[^`]*`|#.*|-?\d+(?:\.\d+)?(?:e-?\d+)?%?|\w+|[<>=!]=|\.\.|\n|\S')
RECIPE = """
family hump(center, width) { membership -1 / -(1 + ((x - center) / width)^2); require width > 0 }
data "rows.csv" (test = 30%)
train { search grid { partition grid(terms = 2..3) }; optimise hybrid(epochs = 5) }
"""

UNTIDY = """

model   cooler
input  speed in[ 0,10 ](unit="m/s")
{

slow=ramp( 6 ,2 ) # slower
      very_fast =0.9*ramp (4,8) ;


}
input kind in { a,b };input lags (u,1 .. 3)
output y
rules(and=product){ if speed is slow and(kind is a or
kind is b)
then y=- 2*speed ^ -2-
1 with .5
\t# own line
  table y(rows=speed,columns=kind){
_ a b;slow -1 -
 very_fast - 1
}}
train{optimise pso(population=10,
iterations=5)
optimise hybrid(
epochs=5, # few
# enough
)}
# the end"""
TIDY = """\
model cooler
input speed in [0, 10] (unit = "m/s") {
  slow      = ramp(6, 2)  # slower
  very_fast = 0.9 * ramp(4, 8)
}
input kind in {a, b}; input lags(u, 1..3)
output y
rules (and = product) {
  if speed is slow and (kind is a or
      kind is b)
    then y = -2 * speed^-2 -
        1 with .5
  # own line
  table y (rows = speed, columns = kind) {
    _          a   b
    slow       -1  -
    very_fast  -   1
  }
}
train {
  optimise pso(population = 10,
               iterations = 5)
  optimise hybrid(
    epochs = 5,  # few
    # enough
  )
}
# the end
"""


def comments(text):
    return [word.rstrip() for word in WORD.findall(text) if word[0] == "#"]


def assert_faithful(text):
    tidy = formatted(text)
    assert fuzzydsl.parse(tidy) == fuzzydsl.parse(text)
    assert comments(tidy) == comments(text)
    assert formatted(tidy) == tidy
    return tidy


def scrambled(text, rng, breaks):
    """Random spaces everywhere, and random line breaks and comments wherever they cannot end a statement."""
    parts, depth = [], 0
    for number, word in enumerate(WORD.findall(text)):
        depth += (word in "([") - (word in ")]")
        comment = rng.choice(["", "", f"# {number} {{ ` ", f"\n\n# {number}"]) if breaks else ""
        if word == "\n":
            parts += [comment, "\n" * rng.randint(1, 1 + 2 * breaks)]
        else:
            parts += [word, rng.choice([" ", " ", "\t", "    "])]
            if breaks and (depth or word in (",", "*", "and", "then", "{", ";")) and rng.random() < 0.2:
                parts += [comment, "\n"]
    return "".join(parts)


def fmt(*arguments, code=0, stdin=None):
    result = CliRunner().invoke(main, ["fmt", *map(str, arguments)], input=stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_the_style():
    assert assert_faithful(UNTIDY) == TIDY


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_shipped_specs_are_formatted(path):
    text = path.read_text("utf-8")
    assert formatted(text) == text
    assert_faithful(scrambled(text, Random(0), breaks=True))


def test_examples(shared):
    for path in (shared / "examples").glob("*.fuzzy"):
        tidy = formatted(text := path.read_text("utf-8"))
        assert tidy.split() == text.split() and formatted(tidy) == tidy


@pytest.mark.parametrize("seed", range(30))
def test_random_specs(seed):
    text = spec_text(random_model(seed)) + RECIPE
    for breaks in (False, True):
        messy = scrambled(text, Random(seed), breaks)
        assert assert_faithful(messy) != messy
        written = str(fuzzydsl.parse(messy))
        assert formatted(written) == written
        assert sorted(re.findall(r"# \d+", written)) == sorted(re.findall(r"# \d+", messy))


def test_one_padded_line_lines_up_its_neighbours():
    rules = "rules {\n  if a is low%s then y = 1\n  if a is higher then y = 2\n\n  if a is x then y = 3\n}\n"
    assert formatted(rules % "") == rules % ""
    assert formatted(rules % " ") == formatted(rules % (" " * 9)) == rules % "   "


@pytest.mark.parametrize("text", ["", "# only\n", "rules { if a is b then y. 4 = 1 - -1 }\n", "train { a { } }\n"])
def test_fragments_stay(text):
    assert formatted(text) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_and_line_ends_stay(tmp_path, encoding):
    untidy, tidy = (text.replace("\n", "\r\n").replace("m/s", "°C").encode(encoding) for text in (UNTIDY, TIDY))
    (path := tmp_path / "a.fuzzy").write_bytes(untidy)
    fmt(path)
    assert path.read_bytes() == tidy


def test_check_writes_nothing(tmp_path):
    (path := tmp_path / "a.fuzzy").write_text(UNTIDY)
    assert "+model cooler\n" in fmt("--check", tmp_path, code=1).stdout
    assert path.read_text() == UNTIDY
    assert fmt(tmp_path).stdout == f"{path}: formatted\n"
    assert fmt("--check", path).output == fmt(path).output == ""


def test_standard_input():
    assert fmt("-", stdin=UNTIDY).stdout == TIDY
    assert "<stdin>:1:7: error" in fmt("-", stdin="input (", code=1).stderr


def test_another_format_is_refused(tmp_path):
    (path := tmp_path / "a.fll").write_text("Engine:  a")
    assert "is a .fll file" in fmt(path, code=1).stderr


def test_a_broken_spec_is_left_alone_and_the_next_is_formatted(tmp_path):
    (broken := tmp_path / "a.fuzzy").write_text("input  a in [0, 1")
    (sound := tmp_path / "b.fuzzy").write_text("input  a")
    errors = fmt(broken, tmp_path / "none.fuzzy", sound, code=1).stderr
    assert "a.fuzzy:1:13: error" in errors and "none.fuzzy: error: cannot read" in errors
    assert (broken.read_text(), sound.read_text()) == ("input  a in [0, 1", "input a\n")


@pytest.mark.parametrize(
    ("right", "wrong"), [("-1  -", "- 1 -"), ("# few", ""), ("0.9", "0.8"), ("; input", "; output")]
)
def test_a_faulty_result_is_never_written(tmp_path, monkeypatch, right, wrong):
    monkeypatch.setattr(formatter, "set_out", lambda lines: TIDY.replace(right, wrong))
    (path := tmp_path / "a.fuzzy").write_text(UNTIDY)
    fmt(path, code=1)
    assert path.read_text() == UNTIDY


@pytest.fixture
def trained(tmp_path):
    (tmp_path / "rows.csv").write_text("a,y\n" + "".join(f"{a},{a * a}\n" for a in range(30)))
    text = 'input a\noutput y\ndata "rows.csv"\ntrain{\n\tpartition grid(terms=2) # two\n optimise least_squares}'
    (tmp_path / "a.fuzzy").write_text(text)
    fuzzydsl.train(tmp_path / "a.fuzzy").model.save(path := tmp_path / "a.trained.fuzzy")
    return path


def test_training_writes_a_formatted_model(trained):
    text = trained.read_text()
    assert is_unedited(text) and formatted(text) == text and "(terms = 2)  # two" in text


def test_an_untidy_model_with_a_true_checksum_stays(trained):
    blank = re.sub(r'checksum = "\w+"', 'checksum = ""', trained.read_text().replace("terms = 2", "terms=2"))
    signed = blank.replace('checksum = ""', f'checksum = "{sha256(blank.encode()).hexdigest()[:16]}"')
    assert format_spec(signed) == signed != formatted(signed)


def test_comments_inside_the_record_survive_training(trained):
    noted = "trained (\n  # checked on site\n  # by the night shift,\n"
    trained.write_text(trained.read_text().replace("trained (\n", noted))
    fuzzydsl.train(trained).model.save(trained)
    assert noted in trained.read_text() and is_unedited(trained.read_text())


@pytest.mark.parametrize(("word", "hint"), [("trian", "did you mean `train`?"), ("a.fuzzy", "fuzzydsl check a.fuzzy")])
def test_an_unknown_command_gets_a_hint(word, hint):
    result = CliRunner().invoke(main, [word])
    assert result.exit_code == 2 and hint in result.stderr
