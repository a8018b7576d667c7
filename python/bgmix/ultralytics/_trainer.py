"""Ultralytics' trainer, with another loader for the training split."""

import copy
import json
import os
import pathlib
from typing import Any

import psutil
from ultralytics.models.yolo.detect import DetectionTrainer
from ultralytics.models.yolo.segment import SegmentationTrainer
from ultralytics.utils import DEFAULT_CFG, RANK
from ultralytics.utils.torch_utils import torch_distributed_zero_first

from .._bank import Bank
from .._loader import Loader
from .._transform import Transform
from . import _recipe
from ._batches import Batches
from ._files import Files

CACHE_SHARE = 0.5
"""The part of the free memory that `cache="ram"` may take, for all processes together."""

CACHE_FOLDER = ".bgmix-cache"
"""Where `cache="disk"` goes, in the dataset's root. It is hidden, so that no search for images enters it."""


class Base(DetectionTrainer):  # type: ignore[misc]
    """The base of the classes that `trainer` returns, which set the three attributes."""

    bgmix_config: Transform | None
    bgmix_bank: Bank | None
    bgmix_balanced: bool
    args: Any

    def __new__(cls, cfg: Any = DEFAULT_CFG, overrides: dict[str, Any] | None = None, _callbacks: Any = None) -> "Base":
        # The task is the model's, and is first told here.
        task = (overrides or {}).get("task", dict(cfg).get("task"))
        if task not in ("detect", "segment"):
            raise ValueError(f"task={task!r}: bgmix trains detection and segmentation")
        if task == "segment" and not issubclass(cls, SegmentationTrainer):
            cls = type(cls.__name__, (cls, SegmentationTrainer), {})
        trainer: Base = object.__new__(cls)
        return trainer

    def get_dataset(self) -> Any:
        """Check the options first, so that a refusal comes before any work and any launch."""
        _recipe.refuse_unsupported(self.args)
        return super().get_dataset()

    def get_dataloader(self, dataset_path: Any, batch_size: int = 16, rank: int = 0, mode: str = "train") -> Any:
        """Return bgmix's loader for training, and Ultralytics' own for validation."""
        if mode != "train":
            return super().get_dataloader(dataset_path, batch_size, rank, mode)
        channels = self.data["channels"]
        if channels not in (1, 3):
            raise ValueError(f"channels={channels}: bgmix gives Ultralytics grey or RGB pictures")
        with torch_distributed_zero_first(rank):
            dataset = self._list_labels(dataset_path, batch_size)
        source = Files(dataset.labels, list(self.data["names"].values()))
        pipeline = self._pipeline(mixes=True)
        if RANK in (-1, 0):
            pathlib.Path(self.save_dir, "bgmix.json").write_text(json.dumps(pipeline.config, indent=2))

        processes = max(self.world_size, 1)
        threads = min(self.args.workers or os.cpu_count() or 1, max((os.cpu_count() or 1) // processes, 1))
        drop_last = bool(self.args.compile) and len(source) // processes >= batch_size
        loader = Loader(
            source,
            pipeline,
            bank=self._bank(source.classes),
            batch_size=batch_size,
            size=self.args.imgsz,
            dtype="uint8",
            channels=channels,
            masks=self.args.task == "segment",
            mask_stride=self.args.mask_ratio,
            mask_margin=_mask_margin(self.args.mask_ratio),
            seed=self.args.seed,
            balanced=self.bgmix_balanced,
            drop_last=drop_last,
            # Without a world size, the loader asks the process group.
            world_size=1 if rank == -1 else None,
            threads=threads,
            **self._cache(processes),
        )
        return Batches(loader, dataset, self.args.overlap_mask, lambda: getattr(self, "epoch", 0))

    def _close_dataloader_mosaic(self) -> None:
        super()._close_dataloader_mosaic()
        self.train_loader.loader.set_transform(self._pipeline(mixes=False))

    def _pipeline(self, mixes: bool) -> Transform:
        return _recipe.pipeline(self.bgmix_config, self.args, self.data["channels"], mixes)

    def _list_labels(self, dataset_path: Any, batch_size: int) -> Any:
        """Let Ultralytics list the split, which applies `fraction`, `classes` and `single_cls`, but cache no image."""
        args = self.args
        self.args = copy.copy(args)
        self.args.cache = False
        self.args.augmentations = []
        try:
            return self.build_dataset(dataset_path, "train", batch_size)
        finally:
            self.args = args

    def _bank(self, names: list[str]) -> Bank | None:
        """Return the library, with its classes filtered as the split's are."""
        bank = self.bgmix_bank
        wanted = self.args.classes
        if bank is None or (wanted is None and not self.args.single_cls):
            return bank
        if wanted is None:
            return Bank(bank, rename=dict.fromkeys(bank.classes, names[0]))
        if self.args.single_cls:
            raise ValueError(f"classes={wanted} cannot filter a bank, since single_cls=True has removed their names")
        wanted = [wanted] if isinstance(wanted, int) else wanted
        return Bank(Bank(bank, names), exclude=[name for index, name in enumerate(names) if index not in wanted])

    def _cache(self, processes: int) -> dict[str, Any]:
        kind = str(self.args.cache).lower()
        if kind in ("true", "ram"):
            return {"cache_bytes": int(psutil.virtual_memory().available * CACHE_SHARE / processes)}
        if kind == "disk":
            return {"cache_dir": pathlib.Path(self.data["path"], CACHE_FOLDER)}
        if kind not in ("false", "none"):
            raise ValueError(f"cache={self.args.cache!r} is not one of True, False, 'ram' and 'disk'")
        return {}


def _mask_margin(ratio: int) -> float:
    """Return how many pixels Ultralytics' masks reach past their polygons. It validates against such masks.

    It fills every pixel that an edge touches, which adds half a pixel. Shrinking by an even ratio rounds up between
    two pixels, which adds another half.
    """
    return 0.5 if ratio % 2 else 1
