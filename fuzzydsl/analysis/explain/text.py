"""An explanation as text for a terminal."""

from collections.abc import Iterator, Sequence
from math import fsum, isnan

from fuzzydsl.analysis.explain import Explanation
from fuzzydsl.analysis.explain.shares import Account
from fuzzydsl.errors import counted

MOST_RULES = 12
FAINT = 0.0005  # a degree or a share that would print as 0


def described(found: Explanation, everything: bool = False) -> str:
    """Unless it is to show `everything`, terms that hardly apply are left out, and the weakest rules are one line."""
    shown = found.inputs | {name: output.value for name, output in found.outputs.items() if name in found.memberships}
    lines = [[name, _number(value), ", ".join(_degrees(found, name, everything))] for name, value in shown.items()]
    parts = [_table([["input", "value", "memberships"], *lines], "<><")]
    parts += ["\n".join(_output(found, name, output, everything)) for name, output in found.outputs.items()]
    return "\n\n".join(parts)


def _degrees(found: Explanation, variable: str, everything: bool) -> Iterator[str]:
    lower = found.lower_memberships.get(variable, {})
    for term, degree in found.memberships.get(variable, {}).items():
        if everything or degree >= FAINT:
            yield f"{term} {f'{lower[term]:.3f} to ' if term in lower else ''}{degree:.3f}"


def _output(found: Explanation, name: str, output: Account, everything: bool) -> Iterator[str]:
    odds = ", ".join(f"{label} {probability:.1%}" for label, probability in output.probabilities.items())
    yield f"{name} = {_number(output.value)} {f'({odds})' if odds else output.unit}".rstrip()
    listed = output.shares if everything else [s for s in output.shares[:MOST_RULES] if s.share >= FAINT]
    lines = []
    for share in listed:
        rule = found.rules[share.rule - 1]
        strength = " to ".join(f"{end:#.3g}" for end in dict.fromkeys([rule.lower_strength, rule.strength]))
        text = rule.text if everything or " = " not in rule.text else rule.text.partition(" then ")[0]
        lines.append(
            [str(rule.rule), strength, f"{share.share:.1%}", *map(_number, (share.value, share.contribution)), text]
        )
    if rest := output.shares[len(listed) :]:
        sums = f"{fsum(s.share for s in rest):.1%}", "", _number(sum(s.contribution for s in rest))
        lines.append(["", "", *sums, f"{counted(len(rest), 'weaker rule')}"])
    lines += [["", "", "", "", _number(amount), cause] for cause, amount in output.adjustments.items()]
    if lines:
        total = f"total: the probability of {output.value}" if odds else "total"
        headings = ["rule", "strength", "share", "value", "contribution", ""]
        yield _table([headings, *lines, ["", "", "", "", _number(output.total), total]], ">>>>><")


def _number(value: float | str | None) -> str:
    return value if isinstance(value, str) else "-" if value is None or isnan(value) else f"{value:.6g}"


def _table(lines: Sequence[Sequence[str]], sides: str) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    cells = (zip(line, sides, widths, strict=True) for line in lines)
    return "\n".join("  ".join(f"{cell:{side}{width}}" for cell, side, width in line).rstrip() for line in cells)
