"""One Python file with the library's own vector kernel, and the few definitions that it stands on."""

import inspect
import re
from pathlib import Path

from fuzzydsl.compiler import kernels
from fuzzydsl.compiler.holding import hold
from fuzzydsl.compiler.kernels.kernel import Arguments, parameters
from fuzzydsl.compiler.kernels.printing import kernel_source
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.program import Table
from fuzzydsl.compiler.source import literal
from fuzzydsl.ir.model import Model
from fuzzydsl.targets import Emitted, Options
from fuzzydsl.targets.description import table_lines
from fuzzydsl.targets.python import render

_OWN_IMPORTS = re.compile(r'\A""".*?"""\n|^from fuzzydsl\S* import (\(.*?\)|[^\n]*)\n', re.DOTALL | re.MULTILINE)


def emit(model: Model, options: Options) -> Emitted:
    program, folder = lower(model), Path(kernels.__file__).parent
    runtime = [
        (folder / f"{name}.py").read_text("utf-8") for name in ("pipeline", "lanes", "memory", "avx512", "elementary")
    ]
    shape = program.sizes["INPUTS"], program.sizes["OUTPUTS"]
    sources = {
        "predict": kernel_source("predict", program.code),
        "row": kernel_source("row", program.code, shape),
    }
    layouts = {kind: Arguments.of(kind, source, program) for kind, source in sources.items()}
    tables = {
        "_NUMBERS": Table(parameters(program)[0].tolist(), title="the terms' and equations' numbers"),
        "_CONSTANTS": Table(layouts["row"].constants.tolist(), title="ranges and other constants"),
        **{
            f"_{kind.upper()}_LAYOUT": Table(layout.wholes.tolist(), title="sizes, offsets and indices")
            for kind, layout in layouts.items()
        },
    }
    texts = [*runtime, *(source.text.replace("def kernel(", f"def {kind}_kernel(") for kind, source in sources.items())]
    return Emitted(
        render(
            "numba.py.jinja",
            model,
            [],
            lanes=kernels.LANES,
            machinery="\n\n".join(_OWN_IMPORTS.sub("", text).strip() for text in texts),
            tables=[
                table_lines(f"{name} = np.array([", "])", table, literal, "# {}") for name, table in tables.items()
            ],
            work={kind: layout.work for kind, layout in layouts.items()},
            shape=shape,
            hold=re.sub(r"  # type:.*", "", inspect.getsource(hold)),
        )
    )
