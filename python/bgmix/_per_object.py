"""Rules that the adapters share for what belongs to each object."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def gather(values: NDArray[Any], kept: NDArray[np.int64], fill: Any) -> NDArray[Any]:
    """Return each output object's value, and `fill` for one that was added."""
    filler = np.full((1, *values.shape[1:]), fill, values.dtype)
    # An added object's index is -1, which is the filler's.
    return np.concatenate([values, filler])[kept]


def are_the_same(kept: NDArray[np.int64], count: int) -> bool:
    """Tell whether the output has just the input's `count` objects, in their order."""
    return np.array_equal(kept, np.arange(count))


def require_masks(has_mask: NDArray[np.bool_], kept: NDArray[np.int64]) -> None:
    """Refuse to train on a donor's box as if it were its mask."""
    if not has_mask[kept < 0].all():
        raise ValueError("the training set has masks, but an object from the bank has none; use a bank with masks")
