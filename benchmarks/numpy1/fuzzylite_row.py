"""Print an FLL model's output for one row: MODEL.fll VALUE..."""

import sys

import fuzzylite

engine = fuzzylite.FllImporter().from_file(sys.argv[1])
for variable, value in zip(engine.input_variables, sys.argv[2:], strict=True):
    variable.value = float(value)
engine.process()
print(engine.output_variables[0].value.item())
