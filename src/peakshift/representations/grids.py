"""Grids of receptors that stand for a continuum, so that no result depends on where the receptors fall."""

import math

FINEST = 0.7
"""The narrowest bell that a grid resolves, in spacings: the squared length of a stimulus then ripples by 2%."""


def refinement(finest: float, width: float) -> int:
    """How many times denser a grid that resolves `finest` must be for `width`, which is NaN unless it was set.

    Powers of two keep the different grids, and so the compiled programs, few.
    """
    return 2 ** math.ceil(math.log2(finest / max(width, 1e-30 * finest))) if width < finest else 1
