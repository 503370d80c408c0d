"""An ONNX graph of standard operators, from one input of shape (rows, inputs)."""

from collections.abc import Sequence
from math import pi
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from fuzzydsl.ir.model import Model
from fuzzydsl.targets import Emitted, Options, as_float32, unrolled
from fuzzydsl.targets.description import overview
from fuzzydsl.targets.onnx_steps import Value, steps

MOST_STEPS = 100_000
OPSET, IR_VERSION = 17, 8
_OPERATORS = {
    "-": "Sub", "*": "Mul", "/": "Div", "^": "Pow", "neg": "Neg", "abs": "Abs", "sqrt": "Sqrt",
    "exp": "Exp", "decay": "Exp", "log": "Log", "sin": "Sin", "tanh": "Tanh", "detach": "Identity",
    "<": "Less", "<=": "LessOrEqual", ">": "Greater", ">=": "GreaterOrEqual", "==": "Equal",
    "and": "And", "or": "Or", "where": "Where",
}  # fmt: skip


class _Graph:
    def __init__(self, single: bool) -> None:
        self.dtype = np.dtype("float32" if single else "float64")
        self.kind = TensorProto.FLOAT if single else TensorProto.DOUBLE
        self.nodes: list[object] = []
        self.constants: list[object] = []

    def add(self, operator: str, *inputs: str, name: str = "", **attributes: int) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [name := name or f"t{len(self.nodes)}"], **attributes))
        return name

    def constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, name := f"c{len(self.constants)}"))
        return name

    def numbers(self, values: Sequence[float]) -> str:
        """As a column, or one alone as a scalar."""
        array = np.array([as_float32(value) if self.dtype == "float32" else value for value in values], self.dtype)
        return self.constant(array[:, None] if len(array) > 1 else array.reshape(()))

    def operation(self, value: Any, op: str, args: list[str]) -> str:
        match op:
            case "real":
                return self.numbers([value.value])
            case "numbers":
                return self.numbers([node.value for node in value])
            case "concat":
                return self.add("Concat", *args, axis=0)
            case "total":
                return self.add("ReduceSum", *args, self.constant(np.array([0], np.int64)))
            case "min" | "max":  # ONNX's own pass every nan on, and the model's formulas count on ours
                return self.add(
                    "Where", self.add("Less" if op == "min" else "Greater", args[1], args[0]), args[1], args[0]
                )
            case "sum":
                return args[0] if len(args) == 1 else self.add("Add" if len(args) == 2 else "Sum", *args)
            case "!=":
                return self.add("Not", self.add("Equal", *args))
            case "cos" | "tan":  # runtimes have neither in double precision
                cosine = self.add("Sin", self.add("Add", args[0], self.numbers([pi / 2])))
                return cosine if op == "cos" else self.add("Div", self.add("Sin", args[0]), cosine)
        return self.add(_OPERATORS[op], *args)


def emit(model: Model, options: Options) -> Emitted:
    flat, graph = unrolled(model, "onnx", MOST_STEPS, options.single), _Graph(options.single)
    status, count = flat.flags[0] + 2 * flat.flags[1] + 4 * flat.flags[2], len(model.outputs)
    # Each value has the shape (1, rows). With rows first, onnxruntime would broadcast a constant one row at a time.
    columns = graph.add("Transpose", "inputs")
    names: dict[Value, str] = {
        node: graph.add("Gather", columns, graph.constant(np.array([at], np.int64)), axis=0)
        for at, node in enumerate(flat.inputs)
    }
    for value, (op, args) in steps([*flat.results, status]).items():
        if value not in names:
            names[value] = graph.operation(value, op, [names[arg] for arg in args])
    groups = {"outputs": flat.results[:count], "status": [status], "probabilities": flat.results[count:]}
    results = []
    for name, nodes in groups.items():
        if nodes:
            graph.add("Transpose", graph.add("Concat", *(names[node] for node in nodes), axis=0), name=name)
            results.append(helper.make_tensor_value_info(name, graph.kind, ["rows", len(nodes)]))
    inputs = [helper.make_tensor_value_info("inputs", graph.kind, ["rows", len(flat.inputs)])]
    return Emitted(
        helper.make_model(
            helper.make_graph(graph.nodes, model.name, inputs, results, graph.constants),
            producer_name="fuzzydsl",
            doc_string="\n".join(overview(model, [variable.name for variable in model.inputs])),
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
        ).SerializeToString(deterministic=True)
    )
