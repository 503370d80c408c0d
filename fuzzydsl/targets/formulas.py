"""A graph as spreadsheet formulas. A spreadsheet has no infinities, so very large numbers stand in for them."""

from collections import Counter
from collections.abc import Mapping
from math import isnan

from fuzzydsl.compiler.graph import Node, ordered

HUGE = 1e300
LONGEST, DEEPEST = 1_000, 20  # a formula is cut into cells well before Excel's 8,192 characters and 64 levels
_EXP = "IF({0}<-708,0,EXP(MIN({0},690)))"
_FORMS = {
    **{sign: f"({{0}}{sign}{{1}})" for sign in ("+", "-", "*", "<", "<=", ">", ">=")},
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "sqrt", "sin", "cos", "tan", "tanh")},
    **{name: f"{name.upper()}({{0}},{{1}})" for name in ("min", "max", "and", "or")},
    "==": "({0}={1})",
    "!=": "({0}<>{1})",
    "neg": "(-{0})",
    "detach": "{0}",
    "where": "IF({0},{1},{2})",
    "/": "IF({1}=0,SIGN({0})*1E+300,{0}/{1})",
    "exp": _EXP,
    "decay": _EXP,
    "log": "IF({0}=0,-1E+303,LN({0}))",  # below any stand-in for a bound, so that it still means a degree of 0
    "^": f"IF({{0}}>0,{_EXP.format('{1}*LN({0})')},IF(AND({{0}}=0,{{1}}<=0),IF({{1}}=0,1,1E+300),POWER({{0}},{{1}})))",
}


def literal(value: float) -> str:
    if isnan(value):
        return "NA()"
    text = repr(0.0 if abs(value) < 1 / HUGE else min(max(value, -HUGE), HUGE)).removesuffix(".0").upper()
    return f"({text})" if value < 0 else text


def cells(roots: list[Node], given: Mapping[Node, str], first: int) -> tuple[list[str], dict[Node, int]]:
    """Formulas for the columns from `first` on, and each root's column. `#n#` stands for column n of the same row."""
    nodes = ordered(roots)
    forms = {node: _form(node) for node in nodes if node.args}
    uses = Counter(
        arg for node, form in forms.items() for at, arg in enumerate(node.args) for _ in range(form.count(f"{{{at}}}"))
    )
    texts, depths, formulas, columns, wanted = dict(given), Counter[Node](), list[str](), dict[Node, int](), set(roots)
    for node in nodes:
        if node.args:
            texts[node] = forms[node].format(*(texts[arg] for arg in node.args))
            depths[node] = 1 + max(depths[arg] for arg in node.args)
        elif node not in given:
            texts[node] = literal(node.value)
        if node in wanted or (node.args and (uses[node] > 1 or len(texts[node]) > LONGEST or depths[node] > DEEPEST)):
            columns[node] = first + len(formulas)
            formulas.append(texts[node])
            texts[node], depths[node] = f"#{columns[node]}#", 0
    return formulas, columns


def _form(node: Node) -> str:
    divisor = node.args[-1]
    return "({0}/{1})" if node.op == "/" and divisor.is_constant and divisor.value else _FORMS[node.op]
