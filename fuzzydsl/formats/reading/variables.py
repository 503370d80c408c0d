"""What every reader does with its variables and blocks."""

from dataclasses import replace

from fuzzydsl.formats import dialects
from fuzzydsl.formats.dialects import Dialect
from fuzzydsl.formats.reading.text import File, printable
from fuzzydsl.formats.system import Block, Names, System, Variable
from fuzzydsl.ir.defuzzifiers import SET_METHODS, Defuzzifier
from fuzzydsl.ir.model import MAX_INPUTS

MAX_VARIABLES = 2 * MAX_INPUTS
MAX_BLOCKS = 1_000


def add_variable(file: File, system: System, variable: Variable) -> Variable:
    if len(system.inputs) + len(system.outputs) == MAX_VARIABLES:
        file.report.error(variable.at, f"a file may have at most {MAX_VARIABLES:,} variables")
        file.report.finish()
    (system.outputs if variable.is_output else system.inputs).append(variable)
    return variable


def add_block(file: File, system: System, block: Block) -> Block:
    if len(system.blocks) == MAX_BLOCKS:
        file.report.error(block.at, f"a file may have at most {MAX_BLOCKS:,} rule blocks")
        file.report.finish()
    system.blocks.append(block)
    return block


def recorded_dialect(file: File, among: tuple[str, ...]) -> Dialect | None:
    names = (record.get("dialect") for _, record in file.records if isinstance(record, dict))
    return next((dialects.NAMED[name] for name in names if name in among), None)


def settle_variables(file: File, system: System) -> dict[Variable, str]:
    """Make their names distinct, and give back what the exporter recorded. The result has their names in the file."""
    file.require(system.inputs, "this file declares no input")
    file.require(system.outputs, "this file declares no output")
    written = {variable: variable.name for variable in system.variables}
    _restore(file, system)
    names = Names({variable.name for variable in written})
    for kind, variables in (("input", system.inputs), ("output", system.outputs)):
        for place, variable in enumerate(variables, 1):
            wish = variable.name
            variable.name = names.new(wish or f"{kind}{place}")
            if wish and variable.name != wish:
                file.report.warning(variable.at, f"two variables are called `{wish}`, so this is `{variable.name}`")
    return written


def _restore(file: File, system: System) -> None:
    variables = {variable.name: variable for variable in system.variables}
    for at, record in file.records:
        match record:
            case {"variable": str(written), **facts} if variable := variables.get(written):
                for fact in facts.items():
                    if not _restored(variable, fact):
                        file.report.error(at, "this record has been damaged", "remove the line")
    file.report.finish()


def _restored(variable: Variable, fact: tuple[object, object]) -> bool:
    match fact:
        case "name", str(name):
            variable.name = printable(name)
        case "hidden", bool(hidden):
            variable.hidden = hidden and variable.is_output
        case "constants", list(values) if all(isinstance(value, float) for value in values):
            variable.constants = values
        case "default", None | float() as default:
            variable.default = default
        case "sampling", {"samples": None | int() as samples, "grid": str(grid), "written": written} if grid.isalpha():
            # If the number of samples has been edited since, the edit stands.
            if (method := variable.method) and method.method in SET_METHODS and method.samples == written:
                exact = Defuzzifier(method.method)
                variable.method = replace(method, samples=samples, grid=grid) if samples else exact
        case _:
            return False
    return True
