"""Where a model's training rows lay: a few boxes around them, kept in its `trained` record on a grid of letters."""

from math import inf
from string import ascii_lowercase

from fuzzydsl.ir.model import Model

UNFAMILIAR = "the inputs are within their ranges, but far from all training rows"
LETTERS = ascii_lowercase
CELLS = len(LETTERS) - 1  # between the first letter and the last


def familiar_boxes(model: Model) -> list[list[float]]:
    """Each has the two ends for every input in turn. There are none if the record no longer fits the inputs."""
    record, numeric = model.trained, {variable.name for variable in model.inputs if not variable.categories}
    if not record or not numeric.issuperset(names := record.familiar_inputs):
        return []
    if list(map(len, record.familiar_spans)) != [2] * len(names):
        return []
    boxes = []
    for letters in record.familiar_boxes:
        if len(letters) != 2 * len(names) or not set(letters) <= set(LETTERS):
            return []
        sides = {
            name: [low + (high - low) * LETTERS.index(letter) / CELLS for letter in letters[2 * place : 2 * place + 2]]
            for place, (name, (low, high)) in enumerate(zip(names, record.familiar_spans, strict=True))
        }
        boxes.append([end for variable in model.inputs for end in sides.get(variable.name, (-inf, inf))])
    return boxes
