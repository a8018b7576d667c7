"""bgmix's batches in the form that Ultralytics' trainer and losses read."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from .._batch import Batch
from .._loader import Loader
from .._per_object import require_masks


class Batches:
    """Stands in for the trainer's `DataLoader`. `dataset` is Ultralytics' own, which is asked only for its labels."""

    def __init__(self, loader: Loader, dataset: Any, overlap_mask: bool, current_epoch: Callable[[], int]) -> None:
        self.loader = loader
        self.dataset = dataset
        self.batch_size = loader._options["batch_size"]
        self.drop_last = loader._options["drop_last"]
        self.num_workers = loader._options["threads"]
        self.sampler = _Sampler(math.ceil(len(dataset) / loader.world_size))
        self._overlap_mask = overlap_mask
        self._current_epoch = current_epoch

    def __len__(self) -> int:
        return len(self.loader)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        # This is a generator since the trainer may close Mosaic after it has asked for the iterator.
        for batch in self.loader.epoch(self._current_epoch()):
            yield self._convert(batch)

    def reset(self) -> None:
        """Do nothing: no batch is made before its epoch starts."""

    def _convert(self, batch: Batch) -> dict[str, Any]:
        count, _, height, width = batch.images.shape
        boxes = np.concatenate(batch.boxes)
        labels = np.concatenate(batch.labels)
        arrays = {"batch_idx": np.repeat(np.arange(count, dtype=np.float32), list(map(len, batch.labels)))}
        if batch.masks is not None:
            require_masks(np.concatenate(batch.has_mask), np.concatenate(batch.kept))
            order, arrays["masks"], arrays["sem_masks"] = _lay_masks(batch.masks, batch.labels)
            if self._overlap_mask:
                boxes = boxes[order]
                labels = labels[order]
            else:
                arrays["masks"] = np.concatenate(batch.masks)
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        sizes = boxes[:, 2:] - boxes[:, :2]
        arrays["bboxes"] = np.hstack([centres, sizes]) / np.array([width, height] * 2, np.float32)
        arrays["cls"] = labels.astype(np.float32)[:, None]

        listed = [self.dataset.labels[index] for index in batch.indices]
        return {name: torch.from_numpy(array) for name, array in arrays.items()} | {
            "img": torch.from_numpy(batch.images),
            "im_file": [label["im_file"] for label in listed],
            "ori_shape": [label["shape"] for label in listed],
            "resized_shape": [(height, width)] * count,
            "plans": batch.plans,
        }


class _Sampler:
    """What the trainer asks of a sampler."""

    def __init__(self, samples: int) -> None:
        self._samples = samples

    def __len__(self) -> int:
        return self._samples

    def set_epoch(self, epoch: int) -> None:
        """Do nothing: the trainer calls this only in several processes, so `Batches` asks it for the epoch."""


def _lay_masks(
    masks: list[NDArray[np.uint8]], labels: list[NDArray[np.int64]]
) -> tuple[list[int], NDArray[Any], NDArray[Any]]:
    """Lay each image's masks on one plane, the largest first, so that a small object stays whole.

    Returns:
        The order of all the batch's objects; for each pixel its object's place in its image, counted from 1; and for
        each pixel its object's class.
    """
    shape = len(masks), *masks[0].shape[1:]
    places = np.zeros(shape, np.uint8 if max(map(len, masks)) <= np.iinfo(np.uint8).max else np.int32)
    classes = np.zeros(shape, np.float32)
    order: list[int] = []
    for bitmaps, own_labels, own_places, own_classes in zip(masks, labels, places, classes, strict=True):
        pixels = [np.flatnonzero(bitmap) for bitmap in bitmaps.view(bool)]
        largest_first = np.argsort([-len(own) for own in pixels], kind="stable").tolist()
        for place, index in enumerate(largest_first, 1):
            own_places.ravel()[pixels[index]] = place
            own_classes.ravel()[pixels[index]] = own_labels[index]
        first = len(order)
        order += [first + index for index in largest_first]
    return order, places, classes
