"""A small program of its own, so that predicting costs no more: is a row within the ranges, yet in no familiar box?"""

from fuzzydsl.compiler.graph import Node, where, whole
from fuzzydsl.compiler.program import FLAGS, INPUTS, OUTPUTS, Builder, Program
from fuzzydsl.ir.familiarity import familiar_boxes
from fuzzydsl.ir.model import Model


def lower_familiarity(model: Model) -> Program | None:
    """Its one output is 1 or 0. A model with no record of its training rows has none."""
    if not (boxes := familiar_boxes(model)):
        return None
    build, width = Builder([], sizes={"INPUTS": len(model.inputs), "OUTPUTS": 1}), 2 * INPUTS.size
    ranges = [end for variable in model.inputs for end in variable.limits]
    ends = [end for box in (ranges, *boxes) for end in box]
    table = build.constants("FAMILIAR_BOXES", ends, "the ranges, then boxes around the training rows", len(ranges))

    def holds(box: Node) -> Node:
        inside = build.variable("inside", 1)
        with build.loop(INPUTS.size) as j:
            low, high = (table[width * box + 2 * j + side] for side in (0, 1))
            build.set(inside, where((INPUTS[j] >= low) & (high >= INPUTS[j]), inside, 0))
        return inside

    in_ranges, near = holds(whole(0)), build.variable("near", 0)
    with build.loop(build.size("BOX_COUNT", len(boxes))) as k:
        build.set(near, where(holds(k + 1) > 0, 1, near))
    build.set(OUTPUTS[0], in_ranges * (1 - near))
    for flag in FLAGS:
        build.set(flag, 0)
    return build.finish()
