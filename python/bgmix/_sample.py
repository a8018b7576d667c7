"""An image with its labels."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Plan

Attributes = Iterable[Mapping[str, Any]]


class _Fields(NamedTuple):
    image: NDArray[Any]
    boxes: NDArray[np.float32]
    labels: NDArray[np.int64]
    masks: NDArray[np.uint8] | None = None
    crowd: NDArray[np.bool_] | None = None
    plan: Plan | None = None


class Sample(_Fields):
    """An image with its N objects. As a tuple it holds the first six of these.

    Attributes:
        image: H×W or H×W×C.
        boxes: N×4, as x1, y1, x2, y2 in pixels.
        labels: N class indices.
        masks: N×H×W of 0 and 1. An object without a mask has its box as one.
        crowd: N flags for crowd or ignored regions.
        plan: What a transform did to make this sample.
        kept: For each object its index in the transform's input, or -1 if it was added. Gather any
            per-object values of your own by it.
        visible: For each object the fraction that cropping, erasing and covering have left.
        attributes: For each object a dict of whatever else is known of it.
        white_level: The value of white, if it has been stated.
        has_alpha: Whether the last channel is alpha.
    """

    kept: NDArray[np.int64] | None = None
    visible: NDArray[np.float32] | None = None
    attributes: list[dict[str, Any]] | None = None
    white_level: float | None = None
    has_alpha: bool | None = None


def pack(
    image: NDArray[Any],
    boxes: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    masks: ArrayLike | None = None,
    crowd: ArrayLike | None = None,
    *,
    attributes: Attributes | None = None,
    white_level: float | None = None,
    has_alpha: bool | None = None,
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
    as_json = None if attributes is None else json.dumps([dict(each) for each in attributes], default=_plain)
    return image, boxes, labels, masks, crowd, as_json, white_level, has_alpha


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray):
        raise TypeError(f"an attribute must be a JSON value, not {value!r}; gather others by `kept`")
    return value.tolist()


def unpack(unpacked: tuple[Any, ...], plan: Plan | None = None) -> Sample:
    """Name the parts that the native code returns."""
    image, (boxes, labels, masks, crowd, kept, visible, attributes), white_level, has_alpha = unpacked
    sample = Sample(image, boxes, labels, masks, crowd, plan)
    sample.kept = None if plan is None else kept
    sample.visible = visible
    sample.attributes = read_attributes(attributes, len(boxes))
    sample.white_level = white_level
    sample.has_alpha = has_alpha
    return sample


def read_attributes(as_json: str | None, count: int) -> list[dict[str, Any]]:
    """Return one dict for each object. The native code gives no JSON where all are empty."""
    return [{} for _ in range(count)] if as_json is None else list(json.loads(as_json))
