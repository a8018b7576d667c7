"""An image with its labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Plan


class Sample(NamedTuple):
    """An image with its N objects."""

    image: NDArray[Any]
    """H×W or H×W×C."""
    boxes: NDArray[np.float32]
    """N×4, as x1, y1, x2, y2 in pixels."""
    labels: NDArray[np.int64]
    """N class indices."""
    masks: NDArray[np.uint8] | None = None
    """N×H×W of 0 and 1. An object without a mask has its box as one."""
    crowd: NDArray[np.bool_] | None = None
    """N flags for crowd or ignored regions."""
    plan: Plan | None = None
    """What a transform did to make this sample."""


def pack(
    image: NDArray[Any],
    boxes: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    masks: ArrayLike | None = None,
    crowd: ArrayLike | None = None,
) -> tuple[Any, ...]:
    """Bring a sample's parts to the types that the native code takes."""
    if labels is not None:
        given = np.asarray(labels)
        labels = given.astype(np.int64)
        if given.ndim != 1 or (labels != given).any():
            raise ValueError(f"labels must be N whole numbers, not {given!r}")
    if masks is not None:
        masks = np.ascontiguousarray(np.asarray(masks) != 0).view(np.uint8)
        if len(masks) == 0:
            masks = masks.reshape(0, *np.shape(image)[:2])
        if masks.ndim != 3:
            raise ValueError(f"masks must have the shape N×H×W, not {masks.shape}")
    if crowd is not None:
        crowd = np.asarray(crowd, bool).reshape(-1)
    return image, boxes, labels, masks, crowd


def unpack(unpacked: tuple[Any, ...], plan: Plan | None = None) -> Sample:
    """Name the parts that the native code returns."""
    image, (boxes, labels, masks, crowd) = unpacked
    return Sample(image, boxes, labels, masks, crowd, plan)
