"""Each feature of `fuzzydsl lsp`, through the protocol."""

from pathlib import Path

import pytest
from lsp_kit import Editor
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

import fuzzydsl

HEAD = """\
family hump(peak, width) { membership 1 / (1 + ((x - peak) / width)^2); require width > 0 }
hedge roughly(m) = m^0.8
norm soft(a, b) = a * b
# Measured at the inlet.
input speed in [0, 8] (unit = "🚗/h") { slow = ramp(8, 0); fast = hump(peak = 8, width = 3) }
input `Air 💨 (m/s)` in [0, 1] { slow = ramp(1, 0); `gale force` = ramp(0, 1) }
input metal in {steel, brass}
output fan in [0, 1] { slow = ramp(1, 0); high = ramp(0, 1) }
output wear
"""
SPEC = f"""{HEAD}rules (and = soft) {{
  if speed is roughly slow and `Air 💨 (m/s)` is slow then fan is slow  # speed is slow
  if speed is fast or metal is steel then wear = 2 * speed + (metal == steel)
  table fan (rows = speed, columns = `Air 💨 (m/s)`) {{
    _     slow  `gale force`
    slow  -     high
    fast  slow  high
  }}
}}
"""


@pytest.fixture(scope="module")
def editor():
    yield (editor := Editor())
    editor.quit()


def at(place, text=SPEC):
    plain = place.replace("‸", "")
    assert text.count(plain) == 1
    return text.replace(plain, place)


def rename(editor, marked, name):
    return editor.applied(editor.ask("rename", lsp.RenameParams, marked, new_name=name).changes[editor.uri])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_diagnostics_come_and_go(editor, line_end):
    sound = "# a form feed \f and a separator \u2028 end no line\n" + SPEC
    (fault,) = editor.type(sound.replace("is slow then", "is sloww then").replace("\n", line_end))
    assert (editor.within(fault.range), fault.severity) == ("sloww", lsp.DiagnosticSeverity.Error)
    assert fault.message == "`Air 💨 (m/s)` has no term `sloww`\ndid you mean `slow`?"
    assert not editor.type(sound.replace("\n", line_end))


def test_stages_are_checked(editor):
    (fault,) = editor.type(SPEC + "train { optimise hybrid(epoch = 5) }")
    assert editor.within(fault.range) == "epoch"


def test_an_editor_that_counts_bytes_and_closes_the_file():
    editor = Editor("utf-8")
    (fault,) = editor.type("\ufeff" + SPEC.replace("is slow then", "is sloww then"))
    assert editor.within(fault.range) == "sloww"
    editor.client.text_document_did_close(lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(editor.uri)))
    assert not editor.wait(editor.published.get()).diagnostics
    editor.quit()


@pytest.mark.parametrize(
    ("typed", "offered", "withheld"),
    [
        ("‸", "input rules train", "if speed"),
        ("input a (‸", "unit outside from", "defuzzify"),
        ('input a in [0, 1] (unit = "s", outside = ‸)', "hold clamp error", "unit"),
        ("input a (from = ‸", "lag log", "speed"),
        ("output b (clamp = ‸", "true false", "min"),
        ("output b (defuzzify = ‸", "centroid weighted_sum", "samples"),
        ("output b (defuzzify = centroid(samples = 5, grid = ‸", "ends midpoints", "centroid"),
        ("input a {\n  low = ‸\n  high = ramp(0, 1)\n}", "gaussian triangle hump", "very speed"),
        ("input a { low = hump(1, ‸", "peak width", "sigma"),
        ("input a in {p, q} { both = grades(‸", "p q", "steel"),
        ("family f(c) {\n  ‸", "membership require start", "input"),
        ("family f(c) { membership exp(‸", "x c abs rising", "speed peak"),
        ("hedge h(m) = ‸", "m sqrt very", "x"),
        ("rules (‸", "and or implication", "min"),
        ("rules (and = ‸", "min product soft", "very"),
        ("rules {\n  ‸\n}", "if table", "input"),
        ("rules {\n  if ‸\n}", "speed metal", "slow"),
        ("rules { if speed ‸", "is", "speed"),
        ("rules { if speed is ‸", "slow fast very roughly not", "high"),
        ("rules { if speed is not very f‸", "fast", "high"),
        ("rules { if speed is fast ‸", "and or then", "slow"),
        ("rules { if speed is fast and (metal is ‸", "steel brass", "fast"),
        ("rules { if speed is fast\n  then ‸", "fan wear", "speed"),
        ("rules { if speed is fast then wear = 1, fan is ‸", "high", "fast"),
        ("rules { if speed is fast then wear = 2 * ‸", "speed exp pi", "slow"),
        ("rules { if speed is fast then wear = (metal == ‸", "steel", "speed"),
        ("output v in {good, bad}\nrules { if speed is fast then v.‸", "good bad", "speed"),
        ("rules { if late is ‸ }\ninput late in [0, { odd = ramp( }", "odd", "slow"),
        ("input lags(u, 1..2)\nrules { if ‸", "u_lag1 u_lag2", "u"),
        ("rules { table fan (rows = ‸", "speed", "slow"),
        ("rules { table fan (rows = speed, columns = metal) {\n _ ‸", "steel", "fast"),
        ("rules { table fan (rows = speed, columns = metal) {\n _ steel\n ‸", "fast", "steel"),
        ("rules { table fan (rows = speed, columns = metal) {\n _ steel\n fast ‸", "high", "fast"),
        ('data "a.csv" (split = ‸', "random ordered", "test"),
        ("train {\n  ‸\n}", "partition optimise auto candidates", "hybrid"),
        ("train { optimize ‸", "hybrid pso", "fcm one_of"),
        ("train { candidates { a { partition grid(terms = 2, ‸", "family consequent", "epochs"),
        ("train { partition grid(family = ‸", "bell hump", "min"),
        ("train { auto(‸", "max_rules", "epochs"),
        ("train { filter where(‸", "speed", "slow"),
        ("train { search ga { optimise one_of(lm, ‸", "hybrid", "epochs"),
        ("train { search ga { optimise one_of(lm, hybrid(‸", "epochs", "hybrid"),
        ("train { search ga { partition grid(consequent = one_of(‸", "linear constant", "terms"),
        ("# a comment ‸", "", "input"),
        ('input a (unit = "m‸', "", "unit"),
    ],
)
def test_completion_on_half_typed_specs(editor, typed, offered, withheld):
    labels = {item.label for item in editor.ask("completion", lsp.CompletionParams, HEAD + typed)}
    assert labels >= set(offered.split()) and not labels & set(withheld.split())


@pytest.mark.parametrize(
    ("typed", "label", "result"),
    [
        ("rules { if Ai‸", "Air 💨 (m/s)", "rules { if `Air 💨 (m/s)`"),
        ("rules { if `Air 💨‸ is", "Air 💨 (m/s)", "rules { if `Air 💨 (m/s)` is"),
        ("rules { if `‸`", "Air 💨 (m/s)", "rules { if `Air 💨 (m/s)`"),
        ("rules { if `Air 💨 (m/s)` is `ga‸`", "gale force", "rules { if `Air 💨 (m/s)` is `gale force`"),
        ("rules { if speed is n‸", "not", "rules { if speed is not"),
        ("rules (a‸)", "and", "rules (and = )"),
        ("rules (a‸ = min)", "and", "rules (and = min)"),
    ],
)
def test_what_a_completion_writes(editor, typed, label, result):
    (item,) = (item for item in editor.ask("completion", lsp.CompletionParams, HEAD + typed) if item.label == label)
    assert editor.applied([item.text_edit]) == HEAD + result


@pytest.mark.parametrize(
    ("place", "shown"),
    [
        ("2 * spe‸ed", "# Measured at the inlet.\ninput speed in [0, 8]"),
        ("roughly ‸slow", "slow = ramp(8, 0)\n# 0 ███▇▇▇▇▆▆▆▆▆▅▅▅▅▅▄▄▄▄▃▃▃▃▃▂▂▂▂▁▁▁ 8"),
        ("high = ra‸mp", "family ramp(zero, one) {\n  membership"),
        ("is roughly‸", "hedge roughly(m) = m^0.8"),
        ("(‸unit", "Takes text in double quotes"),
        ("hy‸brid", "optimise hybrid("),
        ("‸epochs", "a whole number"),
        ("tab‸le", "A rule in each cell"),
    ],
)
def test_hover(editor, place, shown):
    found = editor.ask("hover", lsp.HoverParams, at(place, SPEC + "train { optimise hybrid(epochs = 5) }\nif broken"))
    assert shown in found.contents.value


@pytest.mark.parametrize(
    ("place", "home"),
    [
        ("roughly sl‸ow", "‸slow = ramp(8"),
        ("is sl‸ow then", "‸slow = ramp(1, 0); `"),
        ("fan is sl‸ow", "‸slow = ramp(1, 0); high"),
        ("_     sl‸ow", "‸slow = ramp(1, 0); `"),
        ("fast  sl‸ow", "‸slow = ramp(1, 0); high"),
        ("columns = `Air 💨 (m‸/s)`", "input ‸`Air"),
        ("(pe‸ak = 8", "hump(‸peak, "),
        ("== ‸steel", "{‸steel"),
        ("and = ‸soft", "norm ‸soft"),
    ],
)
def test_go_to_definition(editor, place, home):
    found = editor.ask("definition", lsp.DefinitionParams, at(place))
    assert (found.uri, editor.offset(found.range.start)) == (editor.uri, at(home).index("‸"))


def test_a_built_in_leads_to_the_prelude(editor):
    found = editor.ask("definition", lsp.DefinitionParams, at("high = ra‸mp"))
    assert Path(to_fs_path(found.uri)).read_text("utf-8").split("\n")[found.range.start.line].startswith("family ramp(")
    assert editor.ask("definition", lsp.DefinitionParams, at("# spe‸ed")) is None


def test_references(editor):
    found = editor.ask("references", lsp.ReferenceParams, at("input spe‸ed"), context=lsp.ReferenceContext(False))
    assert [(editor.within(each.range), each.range.start.line) for each in found] == [
        ("speed", n) for n in (10, 11, 11, 12)
    ]


def test_rename_takes_one_term_among_three_of_a_name(editor):
    expected = SPEC.replace("slow = ramp(8", "`at rest` = ramp(8").replace("roughly slow", "roughly `at rest`")
    assert rename(editor, at("roughly sl‸ow"), "at rest") == expected.replace("slow  -", "`at rest`  -")


def test_rename_a_name_in_backticks(editor):
    marked = at("input `Air 💨‸").replace("\n", "\r\n")
    assert editor.ask("prepare_rename", lsp.PrepareRenameParams, marked).placeholder == "Air 💨 (m/s)"
    assert rename(editor, marked, "air") == editor.text.replace("`Air 💨 (m/s)`", "air")


@pytest.mark.parametrize(
    ("declared", "result"),
    [
        ("input ‸a\ninput b, c", "input z (from = a)\ninput b, c"),
        ("input b, c; input ‸a in [0, 1]", "input b, c; input z in [0, 1] (from = a)"),
        ('input ‸a (unit = "s",); input b, c', 'input z (unit = "s", from = a); input b, c'),
        ("input ‸a (from = b); input c", "input z (from = b); input c"),
        (
            "input b, ‸a, c (missing = 0)",
            "input b (missing = 0)\ninput z (missing = 0, from = a)\ninput c (missing = 0)",
        ),
        ("input ‸a, lags(a, 1)", "input z (from = a)\ninput lags(a, 1)"),
    ],
)
def test_a_renamed_variable_still_reads_its_column(editor, declared, result):
    rest = '\noutput y\ndata "rows.csv"\ntrain { filter where(%s > 0); auto }'
    renamed = rename(editor, declared + rest % "a", "z")
    assert renamed == result + rest % "z"
    assert (
        fuzzydsl.parse(renamed).definition.variables["z"].source
        == fuzzydsl.parse(editor.text).definition.variables["a"].source
    )


def test_a_rename_that_would_leave_an_error_is_refused(editor):
    spec = "input a in {‸p, q}\noutput y\nrules { if a is p then y = 1 }"
    with pytest.raises(JsonRpcException, match="would break the spec"):
        rename(editor, spec, "` q`")


def test_a_hidden_output_has_no_column_to_keep(editor):
    marked = at("output we‸ar").replace("we‸ar", "we‸ar (hidden = true)") + 'data "rows.csv"'
    assert rename(editor, marked, "loss") == editor.text.replace("wear", "loss")


@pytest.mark.parametrize(
    ("place", "name", "cause"),
    [
        ("roughly sl‸ow", "fast", "is taken"),
        ("input spe‸ed", "wear", "is taken"),
        ("input spe‸ed", "pi", "is taken"),
        ("norm so‸ft", "min", "is taken"),
        ("(x - pe‸ak)", "x", "is taken"),
        ("high = ra‸mp", "slope", "is built in"),
        ("input spe‸ed", " ", "one line of text"),
    ],
)
def test_a_rename_that_would_change_the_meaning_is_refused(editor, place, name, cause):
    with pytest.raises(JsonRpcException, match=cause):
        rename(editor, at(place), name)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_formatting(editor, line_end):
    def formatted(text):
        options = lsp.FormattingOptions(tab_size=8, insert_spaces=False)
        return editor.applied(editor.ask("formatting", lsp.DocumentFormattingParams, text, options=options))

    tidy = SPEC.replace("\n", line_end) + "# 💨" + line_end
    assert formatted(tidy.replace(", ", " ,").rstrip()) == tidy
    assert formatted("input  a in [") == "input  a in ["
