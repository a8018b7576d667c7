"""Batches for training."""

import atexit
import numbers
import os
import sys
import warnings
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._bank import Donors, as_bank, open_native
from ._batch import Batch, unpack_batch
from ._dataset import Path
from ._json import to_json
from ._source import AnySource, as_source
from ._transform import Config, Transform
from ._transforms import Sequence

OFTEN = 1 / 3
"""A transform that leaves something out of more than this fraction of the recent images hardly works."""
RECENT = 48
"""How many images that is judged on. In one small batch, a few rare events may meet by chance."""
FEW = 3
"""So many such images are no sign of anything, however few have been seen."""

_NOT_OPTIONS = ("self", "source", "transform", "transform_from", "bank", "dtype", "masks", "mask_stride", "mask_margin")
"""The arguments of a `Loader` that are not fields of Rust's `LoaderOptions`."""

_running: weakref.WeakSet[_native.Epoch] = weakref.WeakSet()


@atexit.register
def _stop_epochs() -> None:
    """Stop all threads while a source that is written in Python can still return to them."""
    for epoch in list(_running):
        epoch.close()


class Loader:
    """Decode, augment and batch a source on Rust threads.

    The batches depend only on `seed` and the epoch. Each pass over the loader is the next epoch,
    from 0; `set_epoch` and `epoch` choose one. It pickles, and `state_dict` tells how far it has come.

    Args:
        source: The samples, which are also the transform's donor images unless there is a `bank`. It may be an
            object of your own, as `LazySamples` describes.
        transform: A transform or config; by default nothing is changed.
        transform_from: From an epoch to the transform that takes over then, such as one without Mosaic.
        bank: Other donor images, or the path of a library of items or of a dataset. Its classes are
            matched with the source's by name.
        white_level: The value of white in the source's images, such as 4095 for 12-bit scans.
        size: Width and height of every batch, or one number for both. Larger images are scaled
            down to fit. By default a batch is padded to its largest image.
        size_multiple: Without `size`, a batch's sides are rounded up to a multiple of this.
        dtype: float32, normalised by `mean` and `std` (ImageNet's, on 0 to 255), or plain uint8.
        channels: 3 or 1 for pictures. By default 3, or for scans of two or four energies that number.
        fill: The colour of padding; white by default.
        masks: Whether batches have masks.
        mask_stride: How many times smaller than the images their sides are.
        mask_margin: How far they reach past their objects, up to one pixel of the image.
        balanced: Let images with rare classes come more often.
        weights: Each sample's relative chance.
        evaluation: Every image exactly once over all ranks, in order.
        rank: This process's number among `world_size`. By default both are those of
            PyTorch's process group when an epoch starts, or 0 and 1 if there is none.
        threads: 0 for one a core.
        prefetch: The most batches that are ready or under way.
        cache_bytes: Memory for decoded images.
        cache_dir: A folder for a dataset's decoded images, which ranks and runs share.
        cache_dir_bytes: The most that they may take there; 128 GiB by default.
    """

    def __init__(
        self,
        source: AnySource,
        transform: Config | None = None,
        *,
        transform_from: Mapping[int, Config] | None = None,
        bank: Donors | None = None,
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
        mask_stride: int = 1,
        mask_margin: float = 0,
        seed: int = 0,
        shuffle: bool = True,
        balanced: bool = False,
        weights: ArrayLike | None = None,
        drop_last: bool = False,
        evaluation: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        threads: int = 0,
        prefetch: int = 2,
        cache_bytes: int = 0,
        cache_dir: Path | None = None,
        cache_dir_bytes: int | None = None,
    ) -> None:
        options = {name: value for name, value in locals().items() if name not in _NOT_OPTIONS and value is not None}
        if np.dtype(dtype) not in (np.float32, np.uint8):
            raise ValueError(f"dtype must be float32 or uint8, not {np.dtype(dtype)}")
        if mask_stride < 1:
            raise ValueError(f"mask_stride: {mask_stride} is not positive")
        if not 0 <= mask_margin <= 1:
            raise ValueError(f"mask_margin: {mask_margin} is outside 0..=1")
        self._source = as_source(source)
        if size is not None and np.ndim(size) == 0:
            options["size"] = size, size
        if channels is None:
            options["channels"] = self._source._native.energies() or 3
        for name in options.keys() & {"mean", "std"}:
            if np.size(options[name]) != 3 or options["channels"] in (2, 4):
                options[f"channel_{name}"] = np.ravel(options.pop(name))
        if weights is not None:
            options["weights"] = _plain_weights(weights)
        if cache_dir is not None:
            options["cache_dir"] = os.path.expanduser(cache_dir)
        elif cache_dir_bytes is not None:
            raise ValueError("cache_dir_bytes: there is no cache_dir for it to limit")
        for epoch in transform_from or {}:
            if not isinstance(epoch, numbers.Integral) or epoch < 0:
                raise ValueError(f"transform_from: {epoch!r} is not an epoch, which counts from 0")
        self._options = options
        self._transform = Sequence([]) if transform is None else Transform(transform)
        self._later = {epoch: Transform(config) for epoch, config in (transform_from or {}).items()}
        self._bank = as_bank(bank)
        self._normalises = np.dtype(dtype) == np.float32
        self._masks = (mask_stride, mask_margin) if masks else None
        self._start = (0, 0)
        """The epoch and the batch at which the next pass starts."""
        self._reached = (0, 0)
        """Those of the batch that comes next."""
        self._recent_skips: deque[list[str]] = deque(maxlen=RECENT)
        self._has_warned = False
        self._built: tuple[dict[str, int], _native.Loader] | None = None
        self._for_this_rank()

    @property
    def classes(self) -> list[str]:
        """The names that labels index: the source's, or for threat-free bags the bank's."""
        return self._for_this_rank().classes()

    @property
    def world_size(self) -> int:
        """The number of processes that share an epoch."""
        return int((self._options | self._group_ranks()).get("world_size", 1))

    @property
    def sampler(self) -> "Loader":
        """The loader itself. Trainers such as Lightning's announce each epoch by `sampler.set_epoch`."""
        return self

    def epoch(self, epoch: int, start_batch: int = 0) -> Iterator[Batch]:
        """Start an epoch, at a later batch if resuming. Dropping the iterator stops its threads."""
        batches = self._for_this_rank().resume(epoch, start_batch, self._masks)
        _running.add(batches)
        return map(self._unpack, batches)

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass. A state that was loaded in the middle of that epoch still holds."""
        if epoch != self._start[0]:
            self._start = self._reached = (int(epoch), 0)

    def set_transform(self, transform: Config, from_epoch: int = 0) -> None:
        """Let another transform take over at an epoch. It keeps the cache, and leaves a running epoch alone."""
        pipeline = Transform(transform)
        native = self._for_this_rank().with_pipeline_from(from_epoch, pipeline)
        self._later[from_epoch] = pipeline
        self._built = self._group_ranks(), native

    def state_dict(self) -> dict[str, int]:
        """Return the epoch and the batch that plain iteration has reached, for a checkpoint."""
        epoch, batch = self._reached
        return {"epoch": epoch, "batch": batch}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Let the next pass go on from a `state_dict`."""
        self._start = self._reached = (state["epoch"], state["batch"])

    def __iter__(self) -> Iterator[Batch]:
        return _Pass(self)

    def __len__(self) -> int:
        return len(self._for_this_rank())

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_built": None}

    def _for_this_rank(self) -> _native.Loader:
        """Return the native loader. Trainers start their process group only after they were given this one."""
        ranks = self._group_ranks()
        if self._built is None or self._built[0] != ranks:
            options = to_json(self._options | ranks)
            bank = open_native(self._bank)
            native = _native.Loader(self._source._native, self._transform, bank, options, self._normalises)
            for epoch, pipeline in self._later.items():
                native = native.with_pipeline_from(epoch, pipeline)
            self._built = ranks, native
        return self._built[1]

    def _group_ranks(self) -> dict[str, int]:
        """Return the rank and world size of PyTorch's process group, unless the user chose another division."""
        distributed = sys.modules.get("torch.distributed")
        if distributed is None or not distributed.is_available() or not distributed.is_initialized():
            return {}
        world_size = distributed.get_world_size()
        if "rank" in self._options or self._options.get("world_size", world_size) != world_size:
            return {}
        return {"rank": distributed.get_rank(), "world_size": world_size}

    def _unpack(self, unpacked: tuple[Any, ...]) -> Batch:
        batch = unpack_batch(unpacked)
        self._recent_skips.extend(plan.skipped for plan in batch.plans)
        count = len(self._recent_skips)
        reasons = [skipped[0] for skipped in self._recent_skips if skipped]
        if not self._has_warned and len(reasons) > max(FEW, OFTEN * count):
            self._has_warned = True
            warnings.warn(f"in {len(reasons)} of the last {count} images: {reasons[0]}", stacklevel=3)
        return batch


class _Pass(Iterator[Batch]):
    """One pass over a loader. It starts at its first batch, since Lightning sets the epoch after `iter`.

    It is no generator, so that later batches still come after one has raised an error.
    """

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._batches: Iterator[Batch] | None = None

    def __next__(self) -> Batch:
        loader = self._loader
        if self._batches is None:
            self._epoch, self._batch = loader._start
            self._batches = loader.epoch(self._epoch, self._batch)
            self._count = len(loader)
            loader._start = (self._epoch + 1, 0)
        if self._batch < self._count:
            self._batch += 1
            is_last = self._batch == self._count
            loader._reached = (self._epoch + 1, 0) if is_last else (self._epoch, self._batch)
        return next(self._batches)


def _plain_weights(weights: ArrayLike) -> NDArray[np.float32]:
    """JSON, which carries the options, has no NaN for the native code to refuse."""
    with np.errstate(over="ignore"):
        plain = np.asarray(weights, np.float32)
    for index in np.flatnonzero(~np.isfinite(plain))[:1]:
        raise ValueError(f"weights: {np.ravel(weights)[index]}, at index {index}, is not a finite float32")
    return plain
