"""A transform for torchvision's v2 pipelines."""

from typing import Any

import PIL.Image
import torch
from torch.utils._pytree import tree_flatten_with_path, tree_unflatten
from torchvision import tv_tensors
from torchvision.transforms.v2 import functional

from ._bank import Bank
from ._sample import Sample
from ._source import Source
from ._transforms import BackgroundMixup, Config, Transform


class Augment(torch.nn.Module):
    """Run a transform or config, Background Mixup by default, in a `v2.Compose`.

    It takes one image (a C×H×W tensor or a PIL image) with a target such as
    `{"boxes": BoundingBoxes, "labels": ..., "masks": Mask, "iscrowd": ...}`, or the same as separate
    arguments, and returns new ones in the same structure. Put it before `Normalize`. The seed is
    drawn from PyTorch's generator.
    """

    def __init__(self, transform: Config | None = None, *, bank: Source | Bank | None = None) -> None:
        super().__init__()
        self.transform = BackgroundMixup() if transform is None else Transform(transform)
        self.bank = bank

    def forward(self, *inputs: Any) -> Any:
        leaves, structure = tree_flatten_with_path(inputs if len(inputs) > 1 else inputs[0])
        parts, at = [part for _, part in leaves], _find(leaves)
        image = parts[at["image"]]
        pixels = image if isinstance(image, torch.Tensor) else functional.pil_to_tensor(image)
        if pixels.ndim != 3:
            raise ValueError(f"the image must be C×H×W, not {tuple(pixels.shape)}")
        given = {name: parts[index] for name, index in at.items()}
        if "boxes" in at:
            given["boxes"] = functional.convert_bounding_box_format(given["boxes"], new_format="XYXY")
        arrays = (given[name].numpy() if name in at else None for name in ("boxes", "labels", "masks", "iscrowd"))
        has_alpha = None if isinstance(image, torch.Tensor) else "A" in image.getbands()
        out = self.transform(pixels.permute(1, 2, 0).numpy(), *arrays, bank=self.bank, has_alpha=has_alpha)

        pixels = torch.from_numpy(out.image).permute(2, 0, 1)
        if not isinstance(image, torch.Tensor):
            parts[at["image"]] = functional.to_pil_image(pixels)
        else:
            parts[at["image"]] = tv_tensors.Image(pixels) if isinstance(image, tv_tensors.Image) else pixels
        assert out.plan is not None
        if out.plan.changes_labels:
            _relabel(parts, at, out)
        return tree_unflatten(parts, structure)


def _find(leaves: list[tuple[Any, Any]]) -> dict[str, int]:
    """Tell which leaf of the inputs is which, by its type or by its key in a dict."""
    at: dict[str, int] = {}
    for index, (path, part) in enumerate(leaves):
        key = getattr(path[-1], "key", None) if path else None
        if isinstance(part, tv_tensors.BoundingBoxes):
            name = "boxes"
        elif isinstance(part, tv_tensors.Mask):
            name = "masks"
        elif key in ("boxes", "masks"):
            raise TypeError(f"wrap `{key}` in a tv_tensors type, so that v2 transforms know them")
        elif isinstance(part, tv_tensors.Image | PIL.Image.Image) or getattr(part, "ndim", 0) >= 3:
            name = "image"
        elif isinstance(part, torch.Tensor) and part.ndim == 1 and key in ("labels", "iscrowd", "area", None):
            name = key or "labels"
        else:
            continue
        if at.setdefault(name, index) != index:
            raise ValueError(f"the inputs hold `{name}` more than once")
    if "image" not in at:
        raise TypeError("the inputs hold no image")
    return at


def _relabel(parts: list[Any], at: dict[str, int], out: Sample) -> None:
    """Replace the labels among `parts` with the sample's, in their own types."""
    count = len(parts[at["boxes"]]) if "boxes" in at else 0
    if len(out.boxes) != count and not {"boxes", "labels"} <= at.keys():
        raise ValueError("the transform added or dropped objects, so the inputs must hold boxes and labels")
    areas = (out.boxes[:, 2:] - out.boxes[:, :2]).prod(1) if out.masks is None else out.masks.sum((1, 2), "float32")
    new = {"boxes": out.boxes, "labels": out.labels, "masks": out.masks, "iscrowd": out.crowd, "area": areas}
    for name in new.keys() & at.keys():
        old, tensor = parts[at[name]], torch.from_numpy(new[name])
        if name == "boxes":
            tensor = functional.convert_bounding_box_format(tensor, tv_tensors.BoundingBoxFormat.XYXY, old.format)
            tensor = tensor.to(old.dtype) if old.is_floating_point() else tensor.round().to(old.dtype)
            parts[at[name]] = tv_tensors.wrap(tensor, like=old, canvas_size=out.image.shape[:2])
        else:
            parts[at[name]] = tv_tensors.Mask(tensor.to(old.dtype)) if name == "masks" else tensor.to(old.dtype)
