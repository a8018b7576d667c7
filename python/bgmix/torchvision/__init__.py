"""A transform for torchvision's v2 pipelines."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision import tv_tensors
from torchvision.transforms.v2 import functional

from .._bank import Bank, Donors, as_bank
from .._per_object import are_the_same, gather, require_masks
from .._sample import Sample
from .._transform import Config, Transform
from .._transforms import BackgroundMixup
from . import _pil
from ._inputs import KEY_POINTS, Inputs

PER_IMAGE = ("image_id", "size", "orig_size")
"""Keys that torchvision's and DETR's references use for the whole image."""

RAW_LABELS = ("bbox", "segmentation")
"""Keys under which torchvision's wrapper can pass on COCO's own coordinates."""

_XYXY = tv_tensors.BoundingBoxFormat.XYXY


class Augment(torch.nn.Module):
    """Run a transform or config, Background Mixup by default, in a `v2.Compose`.

    It takes one image (a C×H×W tensor or a PIL image) with a target such as
    `{"boxes": BoundingBoxes, "labels": ..., "masks": Mask, "iscrowd": ...}`, or the same as separate
    arguments, and returns new ones in the same structure. Put it before `Normalize`. The seed is
    drawn from PyTorch's generator.

    Args:
        transform: A transform or config.
        bank: Donor images, or the path of a library of items or of a dataset.
        classes: What your labels mean, which a bank's objects need: a dict from each label to its name,
            `CocoDetection`'s `coco.cats`, or a list of the names that labels index.
        per_object: Other keys of the target that have an entry for each object, each with the value that an
            added object gets.
        per_image: Keys that belong to the whole image, although they may be as long as the list of objects.
        white_level: The value of white, such as 4095 for 12-bit scans.
    """

    def __init__(
        self,
        transform: Config | None = None,
        *,
        bank: Donors | None = None,
        classes: Mapping[int, str | Mapping[str, Any]] | Iterable[str] | None = None,
        per_object: Mapping[str, Any] | None = None,
        per_image: Iterable[str] = (),
        white_level: float | None = None,
    ) -> None:
        super().__init__()
        self.transform = BackgroundMixup() if transform is None else Transform(transform)
        self.per_object = dict(per_object or {})
        self.per_image = {*PER_IMAGE, *per_image}
        self.white_level = white_level
        self.bank = as_bank(bank)
        self._label_values: list[int] | None = None
        if classes is not None and self.bank is not None:
            by_label = dict(classes) if isinstance(classes, Mapping) else dict(enumerate(classes))
            self._label_values = list(by_label)
            self.bank = Bank(self.bank, [name if isinstance(name, str) else name["name"] for name in by_label.values()])

    def forward(self, *given: Any) -> Any:
        inputs = Inputs(given if len(given) > 1 else given[0])
        image = inputs.get("image")
        pixels, has_alpha = _read_image(image)
        if self.transform.needs_bank and inputs.at.keys() == {"image"} and isinstance(given[-1], dict):
            # torchvision's wrapper gives a threat-free image neither, and objects may be added to it.
            no_boxes = tv_tensors.BoundingBoxes(torch.empty(0, 4), format=_XYXY, canvas_size=pixels.shape[:2])
            target = given[-1] | {"boxes": no_boxes, "labels": torch.empty(0, dtype=torch.int64)}
            inputs = Inputs((*given[:-1], target) if len(given) > 1 else target)
        boxes = _read_boxes(inputs.get("boxes"), pixels.shape[:2])
        if "masks" in inputs.at and len(inputs.get("masks")) != len(boxes):
            del inputs.at["masks"]
        out = self.transform(
            pixels,
            boxes,
            self._class_indices(inputs.get("labels")),
            inputs.get("masks"),
            inputs.get("iscrowd"),
            bank=self.bank,
            white_level=self.white_level,
            has_alpha=has_alpha,
        )
        assert out.plan is not None
        inputs["image"] = _write_image(out.image, image)
        if out.plan.changes_labels:
            for index in inputs.others():
                key, part = inputs.keys[index], inputs.parts[index]
                inputs.parts[index] = self._follow(key, part, out, len(boxes), pixels.shape[:2])
            self._relabel(inputs, out, boxes)
        return inputs.rebuild()

    def _class_indices(self, labels: Any) -> Any:
        """Return the labels as the bank numbers them."""
        if labels is None or self._label_values is None:
            return labels
        values = np.asarray(labels).tolist()
        if unknown := set(values) - set(self._label_values):
            raise ValueError(f"the labels {sorted(unknown)} are not among those of `classes`, {self._label_values}")
        return [self._label_values.index(value) for value in values]

    def _relabel(self, inputs: Inputs, out: Sample, boxes: NDArray[np.float32]) -> None:
        """Replace the known labels with the sample's, in their own types."""
        assert out.kept is not None and out.has_mask is not None
        if not are_the_same(out.kept, len(boxes)) and not {"boxes", "labels"} <= inputs.at.keys():
            raise ValueError("the transform added or dropped objects, so the inputs must hold boxes and labels")
        if (out.kept < 0).any() and self.bank is not None and self.bank.classes and not self.bank._is_matched:
            raise ValueError(f"give `classes`, since your labels for the bank's {self.bank.classes} are not known")
        if "boxes" in inputs.at:
            inputs["boxes"] = _write_boxes(out, inputs.get("boxes"))
        areas = _box_areas(out.boxes)
        if "area" in inputs.at:
            areas = areas * gather(_filled_fractions(inputs.get("area"), boxes), out.kept, 1)
        if out.masks is not None:
            require_masks(out.has_mask, out.kept)
            areas = out.masks.sum((1, 2), np.float32)
            inputs["masks"] = _write_masks(out.masks, inputs.get("masks"))
        labels = out.labels if self._label_values is None else np.take(self._label_values, out.labels)
        for name, values in ("labels", labels), ("iscrowd", out.crowd), ("area", areas):
            if name in inputs.at:
                inputs[name] = _like(np.asarray(values), inputs.get(name))

    def _follow(self, key: Any, part: Any, out: Sample, count: int, image_shape: tuple[int, ...]) -> Any:
        """Return what any other part of the inputs becomes when labels change, or refuse it."""
        assert out.plan is not None and out.kept is not None
        is_map = getattr(part, "shape", None) == image_shape
        if isinstance(part, tv_tensors.Mask) or is_map:
            raise ValueError("this config changes labels, and bgmix cannot make a semantic mask follow them")
        if isinstance(part, KEY_POINTS):
            return _follow_keypoints(part, out, count)
        if key == "keypoints":
            raise TypeError("wrap `keypoints` in tv_tensors.KeyPoints, so that they can follow the objects")
        if key in RAW_LABELS and out.plan.changes_geometry:
            raise ValueError(f"bgmix cannot move the raw `{key}`; leave it out of the wrapper's `target_keys`")
        if key == "size" and np.array_equal(part, image_shape):
            return _like(np.array(out.image.shape[:2]), part)
        if are_the_same(out.kept, count) or key in self.per_image:
            return part
        if key in self.per_object:
            if _length(part) != count:
                raise ValueError(f"`{key}` has {_length(part)} entries for {count} objects")
            if isinstance(part, list | tuple):
                return [part[index] if index >= 0 else self.per_object[key] for index in out.kept]
            return _like(gather(np.asarray(part), out.kept, self.per_object[key]), part)
        if _length(part) == count:
            raise ValueError(
                f"objects were added or dropped, and `{key}` has as many entries as there were; "
                "name it in `per_object` or in `per_image`"
            )
        return part


def _box_areas(boxes: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).prod(1))


def _filled_fractions(areas: Any, boxes: NDArray[np.float32]) -> NDArray[np.float64]:
    """Return how much of its box each object fills, since COCO's area is that of the mask."""
    return np.asarray(np.asarray(areas, np.float64) / _box_areas(boxes).clip(np.finfo(np.float32).tiny))


def _length(part: Any) -> int | None:
    is_scalar = isinstance(part, str | bytes) or not isinstance(part, Sized) or getattr(part, "ndim", 1) == 0
    return None if is_scalar else len(part)


def _like(values: NDArray[Any], old: Any) -> Any:
    if values.dtype.kind == "f" and np.asarray(old).dtype.kind in "iu":
        values = values.round()
    if isinstance(old, torch.Tensor):
        return torch.from_numpy(values).to(old.dtype)
    return values.astype(old.dtype) if isinstance(old, np.ndarray) else values.tolist()


def _read_image(image: Any) -> tuple[NDArray[Any], bool | None]:
    """Return the pixels, and whether they have alpha, if that is known."""
    if isinstance(image, np.ndarray):
        raise TypeError("the image must be a tensor or a PIL image; put v2.ToImage first")
    if not isinstance(image, torch.Tensor):
        return _pil.to_array(image)
    if image.ndim != 3:
        raise ValueError(f"the image must be C×H×W, not {tuple(image.shape)}")
    return image.permute(1, 2, 0).numpy(), None


def _write_image(pixels: NDArray[Any], old: Any) -> Any:
    if not isinstance(old, torch.Tensor):
        return _pil.from_array(pixels, old)
    tensor = torch.from_numpy(pixels).permute(2, 0, 1)
    return tv_tensors.Image(tensor) if isinstance(old, tv_tensors.Image) else tensor


def _read_boxes(boxes: Any, image_shape: tuple[int, ...]) -> NDArray[np.float32]:
    if boxes is None:
        return np.empty((0, 4), np.float32)
    if boxes.shape[-1] != 4:
        raise ValueError(f"bgmix takes upright boxes, not {boxes.format.value}")
    if tuple(boxes.canvas_size) != image_shape:
        raise ValueError(f"the boxes' canvas_size is {tuple(boxes.canvas_size)}, but the image is {image_shape}")
    # In whole numbers, the centre of a box with an odd side would be rounded.
    exact = boxes.as_subclass(torch.Tensor).float()
    return np.asarray(functional.convert_bounding_box_format(exact, boxes.format, _XYXY))


def _write_boxes(out: Sample, old: Any) -> Any:
    boxes = functional.convert_bounding_box_format(torch.from_numpy(out.boxes), _XYXY, old.format)
    if not old.is_floating_point():
        boxes = boxes.round()
        if not torch.equal(boxes.to(old.dtype).float(), boxes):
            raise ValueError(f"the boxes {boxes.tolist()} no longer fit {old.dtype}")
    return tv_tensors.wrap(boxes.to(old.dtype), like=old, canvas_size=out.image.shape[:2])


def _write_masks(bitmaps: NDArray[np.uint8], old: Any) -> Any:
    """Keep the value that the old masks had for "inside", such as 255."""
    inside = old.numpy().max(initial=0) or 1
    return tv_tensors.Mask(_like(bitmaps * inside, old))


def _follow_keypoints(old: Any, out: Sample, count: int) -> Any:
    """Move keypoints whose first axis has an entry for each object, and drop those of dropped objects."""
    assert out.plan is not None and out.kept is not None
    points = old.numpy()
    if not are_the_same(out.kept, count):
        if (out.kept < 0).any() or len(points) != count:
            raise ValueError("objects were added or dropped, and bgmix cannot tell which keypoints they have")
        points = points[out.kept]
    matrix = out.plan.matrix
    # Keypoints count from the centre of the first pixel, and the matrix from its corner.
    moved = (points + 0.5) @ matrix[:, :2].T + matrix[:, 2] - 0.5
    moved = moved if old.is_floating_point() else moved.round()
    return tv_tensors.wrap(_like(moved, old), like=old, canvas_size=out.image.shape[:2])
