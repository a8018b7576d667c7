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
        has_mask: For each object whether its mask is a label of its own, rather than its box.
        attributes: For each object a dict of whatever else is known of it.
        white_level: The value of white, if it has been stated.
        has_alpha: Whether the last channel is alpha.
    """

    kept: NDArray[np.int64] | None = None
    visible: NDArray[np.float32] | None = None
    has_mask: NDArray[np.bool_] | None = None
    attributes: list[dict[str, Any]] | None = None
    white_level: float | None = None
    has_alpha: bool | None = None


class Polygons(list[Any]):
    """Masks as outlines, for the adapters: for each object a list of K×2 arrays. They come back as such."""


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
    objects = pack_objects(boxes, labels, masks, crowd, attributes, np.shape(image)[:2])
    return image, objects, white_level, has_alpha


def pack_objects(
    boxes: ArrayLike | None,
    labels: ArrayLike | None,
    masks: ArrayLike | None = None,
    crowd: ArrayLike | None = None,
    attributes: Attributes | None = None,
    image_shape: tuple[int, ...] = (0, 0),
) -> tuple[Any, ...]:
    """Do so for the labels alone. An empty list of masks takes the `image_shape`."""
    if labels is not None:
        given = np.asarray(labels)
        labels = given.astype(np.int64)
        if given.ndim != 1 or (labels != given).any():
            raise ValueError(f"labels must be N whole numbers, not {given!r}")
    if crowd is not None:
        crowd = np.asarray(crowd, bool).reshape(-1)
    as_json = None if attributes is None else json.dumps([dict(each) for each in attributes], default=_plain)
    return boxes, labels, None if masks is None else _pack_masks(masks, image_shape), crowd, as_json


def _pack_masks(masks: ArrayLike, image_shape: tuple[int, ...]) -> Any:
    if isinstance(masks, Polygons):
        return [[np.reshape(polygon, (-1, 2)).tolist() for polygon in polygons] for polygons in masks]
    bitmaps = np.ascontiguousarray(np.asarray(masks) != 0).view(np.uint8)
    if len(bitmaps) == 0:
        bitmaps = bitmaps.reshape(0, *image_shape)
    if bitmaps.ndim != 3:
        raise ValueError(f"masks must have the shape N×H×W, not {bitmaps.shape}")
    return bitmaps


def pack_sample(sample: Any) -> tuple[Any, ...]:
    """Pack a `Sample`, a tuple of its first fields, a dict of its fields, or a bare image."""
    if isinstance(sample, np.ndarray):
        return pack(sample)
    if isinstance(sample, Mapping):
        return pack(**sample)
    if not isinstance(sample, tuple | list):
        raise TypeError(f"a sample must be (image, boxes, labels), a dict of those, or an array, not {sample!r}")
    known: dict[str, Any] = {name: getattr(sample, name, None) for name in ("attributes", "white_level", "has_alpha")}
    return pack(*sample[:5], **known)


def _plain(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray):
        raise TypeError(f"an attribute must be a JSON value, not {value!r}; gather others by `kept`")
    return value.tolist()


def unpack(unpacked: tuple[Any, ...], plan: Plan | None = None) -> Sample:
    """Name the parts that the native code returns."""
    image, (boxes, labels, masks, crowd, kept, visible, has_mask, attributes), white_level, has_alpha = unpacked
    sample = Sample(image, boxes, labels, masks, crowd, plan)
    sample.kept = None if plan is None else kept
    sample.visible = visible
    sample.has_mask = has_mask
    sample.attributes = read_attributes(attributes, len(boxes))
    sample.white_level = white_level
    sample.has_alpha = has_alpha
    return sample


def read_attributes(as_json: str | None, count: int) -> list[dict[str, Any]]:
    """Return one dict for each object. The native code gives no JSON where all are empty."""
    return [{} for _ in range(count)] if as_json is None else list(json.loads(as_json))
