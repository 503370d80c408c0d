"""Prediction intervals as rules. Each end is an output like any other, so every back end and target has them."""

from dataclasses import replace
from itertools import count

from fuzzydsl.errors import FuzzyError
from fuzzydsl.ir.expressions import Call, Name, Number
from fuzzydsl.ir.model import Model
from fuzzydsl.ir.printer import fingerprint
from fuzzydsl.ir.rules import Equation, Rule
from fuzzydsl.ir.variables import Output
from fuzzydsl.syntax.tree import Comments

# In thousandths. A calibration has a factor for each, as far as its rows allow.
LEVELS = (*range(100, 500, 100), *range(500, 800, 50), *range(800, 980, 10), 975, 980, 990, 995, 999)
_ENDS = {"low": -1, "high": 1}


def rows_needed(level: int) -> int:
    """The least n for which the conformal rank, (n + 1) times the level rounded up, is one of the n."""
    return -(-level // (1000 - level))


def numeric_outputs(model: Model) -> list[Output]:
    if not (outputs := [output for output in model.outputs if not output.categories]):
        raise FuzzyError("error: a classifier has no intervals\n = ask for its probabilities")
    return outputs


def concluding(model: Model, output: Output) -> list[int]:
    return [n for n, rule in enumerate(model.rules) if any(part.variable == output.name for part in rule.conclusions)]


def identity(model: Model) -> str:
    """Of all that its errors depend on, which its name and its units are not."""
    inputs, outputs = (replace(v, unit="") for v in model.inputs), (replace(v, unit="") for v in model.outputs)
    return fingerprint(replace(model, name="model", inputs=tuple(inputs), outputs=tuple(outputs)))


def is_calibrated(model: Model) -> bool:
    if not (record := model.trained) or not record.calibration_id:
        return False
    sizes = [len(concluding(model, output)) for output in model.outputs if not output.categories]
    is_whole = list(map(len, record.rule_errors)) == sizes and len(record.interval_factors) == len(
        record.calibration_rows
    ) == len(sizes)
    return is_whole and record.calibration_id == identity(model)


def level_for(share: float) -> int:
    """The least level that covers this share."""
    if not 0 < share <= LEVELS[-1] / 1000:
        raise FuzzyError(
            f"error: an interval covers more than 0% and at most {LEVELS[-1] / 10:g}%, not {share * 100:g}%"
        )
    return next(level for level in LEVELS if level >= share * 1000 - 1e-9)


def refuse_too_few(rows: int, level: int) -> None:
    if rows < rows_needed(level):
        message = (
            f"a {level / 10:g}% interval needs {rows_needed(level):,} or more calibration rows, and there are {rows:,}"
        )
        raise FuzzyError(f"error: {message}\n = ask for a lower level, or train on more rows")


def with_interval(model: Model, level: int) -> Model:
    """A calibrated model, with NAME_low and NAME_high after its outputs. Each rule adds or takes off its own error."""
    record, ends, added = model.trained, list[Output](), [list[Equation]() for _ in model.rules]
    assert record
    calibrations = zip(record.calibration_rows, record.rule_errors, record.interval_factors, strict=True)
    for output, (rows, errors, factors) in zip(numeric_outputs(model), calibrations, strict=True):
        refuse_too_few(rows if len(factors) > LEVELS.index(level) else min(rows, rows_needed(level) - 1), level)
        centre = Call("log", (Name(output.name),)) if output.transform == "log" else Name(output.name)
        for word, sign in _ENDS.items():
            if (name := f"{output.name}_{word}") in model.all_variables:
                raise FuzzyError(f"error: the interval's end `{name}` has the name of a variable\n = rename that")
            clamp = output.clamp and output.name not in record.beyond_range  # else it would cut off true values
            end = Output(name, output.range, unit=output.unit, clamp=clamp, transform=output.transform)
            ends.append(replace(end, comments=Comments(beside=(f"# {word} end of the {level / 10:g}% interval",))))
            for index, error in zip(concluding(model, output), errors, strict=True):
                reach = Number(float(f"{sign * factors[LEVELS.index(level)] * error:.8g}"), fixed=True)
                added[index].append(Equation(name, Call("+", (centre, reach))))
    indices = count()

    def extended(rule: Rule) -> Rule:
        return replace(rule, conclusions=(*rule.conclusions, *added[next(indices)]))

    blocks = tuple(replace(block, items=tuple(map(extended, block.rules))) for block in model.blocks)
    return replace(model, outputs=(*model.outputs, *ends), blocks=blocks)
