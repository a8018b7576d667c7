"""Exact, reproducible augmentation of X-ray baggage scans.

>>> import numpy as np
>>> import bgmix
>>> image = np.full((448, 440, 3), 200, np.uint8)
>>> plan = bgmix.ColorPatchMixup().apply(image, [[120, 80, 180, 220]], seed=42)
>>> plan.ops[0]["type"]
'color_patch'

`bgmix.mmdet` and `bgmix.torchvision` plug the transforms into those libraries.
"""

from ._bank import Bank
from ._dataset import Dataset, DatasetWarning
from ._loader import Batch, Loader
from ._native import Plan
from ._sample import Sample
from ._source import Samples, Source, SyntheticBags
from ._transforms import (
    BackgroundMixup,
    ColorPatchMixup,
    Config,
    RandomChoice,
    SelfPatchMixup,
    Sequence,
    Transform,
    replay,
)

__all__ = [
    "BackgroundMixup",
    "Bank",
    "Batch",
    "ColorPatchMixup",
    "Config",
    "Dataset",
    "DatasetWarning",
    "Loader",
    "Plan",
    "RandomChoice",
    "Sample",
    "Samples",
    "SelfPatchMixup",
    "Sequence",
    "Source",
    "SyntheticBags",
    "Transform",
    "replay",
]
