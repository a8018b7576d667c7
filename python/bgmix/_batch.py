"""What a loader yields."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._native import Plan
from ._sample import read_attributes


class _Fields(NamedTuple):
    images: NDArray[Any]
    boxes: list[NDArray[np.float32]]
    labels: list[NDArray[np.int64]]
    masks: list[NDArray[np.uint8]] | None
    crowd: list[NDArray[np.bool_]]
    indices: list[int]
    sizes: list[tuple[int, int]]
    plans: list[Plan]


class Batch(_Fields):
    """Images in one array, and one entry for each image in every list. As a tuple it ends with `plans`.

    Attributes:
        images: NCHW or NHWC. `torch.from_numpy` takes it without a copy, and it stays valid while held.
        boxes: N×4, as x1, y1, x2, y2 in the batch's pixels.
        labels: N class indices.
        masks: N×H×W at the batch's size over `mask_stride`, if the loader was asked for them.
        crowd: N flags for crowd or ignored regions.
        indices: The images' indices in the source.
        sizes: Width and height before the batch's padding.
        plans: `to_original` maps detections back to the scan.
        kept: Each object's index in the source's sample, or -1 if it was added.
        visible: The fraction of each object that is left.
        has_mask: Whether each object's mask is a label of its own, rather than its box.
        attributes: A dict for each object.
    """

    kept: list[NDArray[np.int64]]
    visible: list[NDArray[np.float32]]
    has_mask: list[NDArray[np.bool_]]
    attributes: list[list[dict[str, Any]]]

    def to(self, device: Any, non_blocking: bool = False) -> Any:
        """Return a batch whose images, boxes, labels, masks and crowd flags are PyTorch tensors on `device`.

        Lightning calls this by itself.
        """
        import torch

        def move(array: Any) -> Any:
            return torch.as_tensor(array).to(device, non_blocking=non_blocking)

        lists = {name: getattr(self, name) for name in ("boxes", "labels", "masks", "crowd")}
        tensors: dict[str, Any] = {name: arrays and list(map(move, arrays)) for name, arrays in lists.items()}
        moved = self._replace(images=move(self.images), **tensors)
        moved.__dict__.update(self.__dict__)
        return moved


def unpack_batch(unpacked: tuple[Any, ...]) -> Batch:
    """Name the parts that the native code returns."""
    images, items = unpacked
    indices, sizes, objects, plans = map(list, zip(*items, strict=True))
    boxes, labels, masks, crowd, kept, visible, has_mask, attributes = map(list, zip(*objects, strict=True))
    batch = Batch(images, boxes, labels, None if masks[0] is None else masks, crowd, indices, sizes, plans)
    batch.kept = kept
    batch.visible = visible
    batch.has_mask = has_mask
    batch.attributes = list(map(read_attributes, attributes, map(len, boxes)))
    return batch
