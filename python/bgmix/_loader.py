"""Batches for training."""

import os
import warnings
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._bank import Bank, native_bank
from ._dataset import Path
from ._sample import read_attributes
from ._source import Source
from ._transforms import Config, Sequence, Transform, to_json

OFTEN = 1 / 3
"""A transform that leaves something out of more than this fraction of a batch hardly works."""


class _Fields(NamedTuple):
    images: NDArray[Any]
    boxes: list[NDArray[np.float32]]
    labels: list[NDArray[np.int64]]
    masks: list[NDArray[np.uint8]] | None
    crowd: list[NDArray[np.bool_]]
    indices: list[int]
    sizes: list[tuple[int, int]]
    plans: list[_native.Plan]


class Batch(_Fields):
    """Images in one array, and one entry for each image in every list. As a tuple it ends with `plans`.

    Attributes:
        images: NCHW or NHWC. `torch.from_numpy` takes it without a copy, and it stays valid while held.
        boxes: N×4, as x1, y1, x2, y2 in the batch's pixels.
        labels: N class indices.
        masks: N×H×W at the batch's size, if the loader was asked for them.
        crowd: N flags for crowd or ignored regions.
        indices: The images' indices in the source.
        sizes: Width and height before the batch's padding.
        plans: `to_original` maps detections back to the scan.
        kept: Each object's index in the source's sample, or -1 if it was added.
        visible: The fraction of each object that is left.
        attributes: A dict for each object.
    """

    kept: list[NDArray[np.int64]]
    visible: list[NDArray[np.float32]]
    attributes: list[list[dict[str, Any]]]


class Loader:
    """Decode, augment and batch a source on Rust threads.

    The batches depend only on `seed` and the epoch. Each pass over the loader is the next epoch,
    from 0; `set_epoch` and `epoch` choose one.

    Args:
        source: The samples, which are also the transform's donor images unless there is a `bank`.
        transform: A transform or config; by default nothing is changed.
        bank: Other donor images, or the path of a library of items or of a dataset. Its classes are
            matched with the source's by name.
        white_level: The value of white in the source's images, such as 4095 for 12-bit scans.
        size: Width and height of every batch, or one number for both. Larger images are scaled
            down to fit. By default a batch is padded to its largest image.
        size_multiple: Without `size`, a batch's sides are rounded up to a multiple of this.
        dtype: float32, normalised by `mean` and `std` (ImageNet's, on 0 to 255), or plain uint8.
        channels: 3 or 1 for pictures. By default 3, or for scans of two or four energies that number.
        fill: The colour of padding; white by default.
        evaluation: Every image exactly once over all ranks, in order.
        threads: 0 for one a core.
        prefetch: The most batches that are ready or under way.
        cache_bytes: Memory for decoded images.
    """

    def __init__(
        self,
        source: Source,
        transform: Config | None = None,
        *,
        bank: Source | Bank | Path | None = None,
        white_level: float | None = None,
        batch_size: int = 16,
        size: int | tuple[int, int] | None = None,
        size_multiple: int = 1,
        dtype: DTypeLike = np.float32,
        layout: Literal["nchw", "nhwc"] = "nchw",
        channels: Literal[1, 2, 3, 4] | None = None,
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        fill: tuple[int, int, int] | None = None,
        masks: bool = False,
        seed: int = 0,
        shuffle: bool = True,
        drop_last: bool = False,
        evaluation: bool = False,
        rank: int = 0,
        world_size: int = 1,
        threads: int = 0,
        prefetch: int = 2,
        cache_bytes: int = 0,
    ) -> None:
        size = (size, size) if isinstance(size, int) else size
        own = ("self", "source", "transform", "bank", "dtype", "masks", "own")
        options = {name: value for name, value in locals().items() if name not in own and value is not None}
        if np.dtype(dtype) not in (np.float32, np.uint8):
            raise ValueError(f"dtype must be float32 or uint8, not {np.dtype(dtype)}")
        if not isinstance(source, Source):
            raise TypeError(f"the source must be a bgmix.Dataset, Samples or SyntheticBags, not {source!r}")
        if channels is None:
            options["channels"] = source._native.energies() or 3
        for name in options.keys() & {"mean", "std"}:
            if np.size(options[name]) != 3 or options["channels"] in (2, 4):
                options[f"channel_{name}"] = np.ravel(options.pop(name))
        pipeline = Sequence([]) if transform is None else Transform(transform)
        bank = Bank(bank) if isinstance(bank, str | os.PathLike) else bank
        donors = None if bank is None else native_bank(bank)
        normalise = np.dtype(dtype) == np.float32
        self._native = _native.Loader(source._native, pipeline, donors, to_json(options), normalise)
        self._masks = masks
        self._next_epoch = 0
        self._has_warned = False

    def epoch(self, epoch: int, start_batch: int = 0) -> Iterator[Batch]:
        """Start an epoch, at a later batch if resuming. Dropping the iterator stops its threads."""
        return map(self._name_parts, self._native.resume(epoch, start_batch, self._masks))

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass."""
        self._next_epoch = epoch

    def __iter__(self) -> Iterator[Batch]:
        self._next_epoch += 1
        return self.epoch(self._next_epoch - 1)

    def __len__(self) -> int:
        return len(self._native)

    def _name_parts(self, batch: tuple[Any, ...]) -> Batch:
        images, items = batch
        indices, sizes, objects, plans = map(list, zip(*items, strict=True))
        boxes, labels, masks, crowd, kept, visible, attributes = map(list, zip(*objects, strict=True))
        named = Batch(images, boxes, labels, masks if self._masks else None, crowd, indices, sizes, plans)
        named.kept = kept
        named.visible = visible
        named.attributes = list(map(read_attributes, attributes, map(len, boxes)))
        self._warn_of_skips(named.plans)
        return named

    def _warn_of_skips(self, plans: list[_native.Plan]) -> None:
        reasons = [reason for plan in plans for reason in plan.skipped[:1]]
        if not self._has_warned and len(reasons) > max(1, OFTEN * len(plans)):
            self._has_warned = True
            warnings.warn(f"in {len(reasons)} of a batch's {len(plans)} images: {reasons[0]}", stacklevel=3)
