"""Judges of whether a contestant's answer agrees with ours. Their tests are worded so that nan fails them."""

import numpy as np

from benchmarks.timing import Unfair


def within(tolerance, what="outputs"):
    """For arrays. A contestant that is given fewer rows is compared on those."""

    def judge(theirs, ours):
        gap = np.abs(np.asarray(theirs) - ours[: len(theirs)]).max()
        if not gap <= tolerance:
            raise Unfair(f"its {what} differ from ours by {gap:.1e}, and {tolerance:.0e} is allowed")
        return f"{what} within {gap:.0e} of ours"

    return judge


def comparable(factor, what="training RMSE"):
    """For errors that depend on chance or on a step rule. Ours may be lower by any amount."""

    def judge(theirs, ours):
        if not ours <= factor * theirs:
            raise Unfair(f"its {what} is {theirs:.3g}, and our {ours:.3g} is over {factor:g} times that")
        return f"{what} {theirs:.3g}"

    return judge
