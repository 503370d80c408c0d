"""Compiling ahead of use, and looking at what the compiler makes."""

from fuzzydsl.api.model import Model, trainable
from fuzzydsl.compiler.lowering import lower
from fuzzydsl.compiler.plain import plain_lines


def compile_kernels(model: Model) -> list[str]:
    """Build the kernels for predicting and for any training that the spec asks for. Returns their sources."""
    from fuzzydsl.compiler.kernels.kernel import recording

    with recording() as sources:
        if model.rule_count:
            model.predictor.kernel  # noqa: B018
        if model.definition.train or model.definition.data or not model.rule_count:
            from fuzzydsl.training.rehearsal import rehearse

            rehearse(trainable(model.definition))
    return list(sources)


def program_listing(model: Model) -> str:
    """The lowered program. Where training makes the rules, that of a model of the same structure."""
    definition = model.definition
    if not definition.rules:
        from fuzzydsl.training.rehearsal import rehearse

        definition = rehearse(definition)
    program = lower(definition)
    tables = [
        f"{array.role.name.lower()} {array.name}[{len(table.values) // table.width} x {table.width}]  # {table.title}"
        for array, table in program.tables.items()
    ]
    prepare, row = plain_lines(program)
    sections = {"tables": [line.removesuffix("  # ") for line in tables], "prepare": prepare, "row(x)": row}
    return "\n".join(
        line for name, lines in sections.items() for line in [f"{name}:", *(f"    {text}" for text in lines)]
    )
