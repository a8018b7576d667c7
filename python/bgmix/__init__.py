"""Exact, reproducible augmentation of X-ray baggage scans.

>>> import numpy as np
>>> import bgmix
>>> image = np.full((448, 440, 3), 200, np.uint8)
>>> plan = bgmix.ColorPatchMixup().apply(image, [[120, 80, 180, 220]], seed=42)
>>> plan.ops[0]["type"]
'color_patch'

`bgmix.ultralytics`, `bgmix.mmdet` and `bgmix.torchvision` plug the transforms into those libraries.
"""

import importlib
from types import ModuleType

from ._augment import augment
from ._bank import Bank
from ._batch import Batch
from ._dataset import Dataset, DatasetWarning
from ._evaluate import Evaluation, evaluate
from ._inspect import inspect
from ._items import cut_items
from ._loader import Loader
from ._native import Plan
from ._preview import Picture, preview
from ._report import Report
from ._sample import Sample
from ._source import LazySamples, Samples, Source, SyntheticBags
from ._transform import Config, Transform, replay
from ._transforms import (
    Affine,
    BackgroundMixup,
    ColorJitter,
    ColorPatchMixup,
    CopyPaste,
    HorizontalFlip,
    Mixup,
    Mosaic,
    Noise,
    Occlude,
    Overlay,
    Pad,
    QuarterTurn,
    RandomChoice,
    RandomCrop,
    RandomErasing,
    Resize,
    SelfPatchMixup,
    Sequence,
    ThreatProjection,
    VerticalFlip,
)

__all__ = [
    "Affine",
    "BackgroundMixup",
    "Bank",
    "Batch",
    "ColorJitter",
    "ColorPatchMixup",
    "Config",
    "CopyPaste",
    "Dataset",
    "DatasetWarning",
    "Evaluation",
    "HorizontalFlip",
    "LazySamples",
    "Loader",
    "Mixup",
    "Mosaic",
    "Noise",
    "Occlude",
    "Overlay",
    "Pad",
    "Picture",
    "Plan",
    "QuarterTurn",
    "RandomChoice",
    "RandomCrop",
    "RandomErasing",
    "Report",
    "Resize",
    "Sample",
    "Samples",
    "SelfPatchMixup",
    "Sequence",
    "Source",
    "SyntheticBags",
    "ThreatProjection",
    "Transform",
    "VerticalFlip",
    "augment",
    "cut_items",
    "evaluate",
    "inspect",
    "preview",
    "replay",
]


def __getattr__(name: str) -> ModuleType:
    """Import an adapter, and with it its library, when it is first used."""
    if name in ("mmdet", "torchvision", "ultralytics"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
