"""Telling apart the inputs of a torchvision transform."""

from collections.abc import Mapping
from typing import Any

import PIL.Image
import torch
from torch.utils._pytree import tree_flatten_with_path, tree_leaves, tree_unflatten
from torchvision import tv_tensors

KEY_POINTS = getattr(tv_tensors, "KeyPoints", ())
"""The type of keypoints, in those releases that have one."""

_BY_KEY = ("labels", "iscrowd", "area")
"""The per-object entries that are known by their key."""

_UNWRAPPED_KEYS = {"bbox", "annotation"}
"""The keys of COCO's and VOC's labels, before torchvision's wrapper has turned them into boxes."""


class Inputs:
    """The leaves of any nested inputs. Set an item to replace that part, and `rebuild` the whole."""

    def __init__(self, inputs: Any) -> None:
        leaves, self._structure = tree_flatten_with_path(inputs, is_leaf=_is_list_of_values)
        self.parts = [part for _, part in leaves]
        self.keys = [getattr(path[-1], "key", None) if path else None for path, _ in leaves]
        """Each part's key in its dict, or `None`."""
        self.at: dict[str, int] = {}
        """Where the image, boxes, labels, masks, iscrowd and area are."""
        for index, (key, part) in enumerate(zip(self.keys, self.parts, strict=True)):
            name = _name(key, part)
            if name is not None and self.at.setdefault(name, index) != index:
                raise ValueError(f"the inputs hold `{name}` more than once")
        if "image" not in self.at:
            raise TypeError("the inputs hold no image")
        if "boxes" not in self.at and any(map(_holds_unwrapped_labels, leaves)):
            raise TypeError("the target holds no BoundingBoxes; wrap the dataset by wrap_dataset_for_transforms_v2")

    def get(self, name: str) -> Any:
        """Return a known part, or `None`."""
        return self.parts[self.at[name]] if name in self.at else None

    def __setitem__(self, name: str, part: Any) -> None:
        self.parts[self.at[name]] = part

    def others(self) -> list[int]:
        """Return the indices of the parts that are not known."""
        return [index for index in range(len(self.parts)) if index not in self.at.values()]

    def rebuild(self) -> Any:
        """Return the parts in the structure that they came in."""
        return tree_unflatten(self.parts, self._structure)


def _is_list_of_values(node: Any) -> bool:
    """Keep a list whole, since it may have an entry for each object, unless it holds the image or its labels."""
    return isinstance(node, list | tuple) and not any(map(_is_spatial, tree_leaves(node)))


def _is_spatial(part: Any) -> bool:
    return isinstance(part, tv_tensors.TVTensor | PIL.Image.Image) or getattr(part, "ndim", 0) >= 3


def _holds_unwrapped_labels(leaf: tuple[Any, Any]) -> bool:
    path, part = leaf
    keys = {getattr(step, "key", None) for step in path}
    if isinstance(part, list) and part and isinstance(part[0], Mapping):
        keys.update(part[0])
    return bool(keys & _UNWRAPPED_KEYS)


def _name(key: Any, part: Any) -> str | None:
    if isinstance(part, tv_tensors.BoundingBoxes):
        return "boxes"
    if isinstance(part, tv_tensors.Mask):
        # Only its key tells the mask of one object from a map of one class.
        is_named = key in (None, "masks") or len(part) != 1
        return "masks" if is_named and _has_instances(part) else None
    if key in ("boxes", "masks"):
        raise TypeError(f"wrap `{key}` in a tv_tensors type, so that v2 transforms know them")
    if isinstance(part, KEY_POINTS) or key == "keypoints":
        return None
    if _is_spatial(part):
        return "image"
    is_vector = isinstance(part, list) or getattr(part, "ndim", 0) == 1
    if is_vector and key in _BY_KEY:
        return str(key)
    return "labels" if is_vector and key is None and isinstance(part, torch.Tensor) else None


def _has_instances(mask: Any) -> bool:
    """Tell a stack of objects' masks, which have one value beside 0, from a map of classes."""
    if mask.ndim != 3 or mask.dtype == torch.bool or mask.numel() == 0:
        return bool(mask.ndim == 3)
    values = mask.numpy()
    return bool(((values == 0) | (values == values.max())).all())
