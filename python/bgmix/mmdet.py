"""A transform for MMDetection pipelines.

One line in a config, after `LoadAnnotations`, with no `custom_imports`:

    dict(type="bgmix.mmdet.Augment"),
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import BaseBoxes
from mmdet.structures.mask import BitmapMasks

from ._bank import Bank
from ._dataset import Dataset
from ._seed import draw_from_numpy
from ._transforms import BackgroundMixup, Config, Transform

FLOAT_WHITE = 255
"""MMDetection's float images still run to 255."""


@TRANSFORMS.register_module(name="BGMix")
class Augment(BaseTransform):  # type: ignore[misc]
    """Run a config, Background Mixup by default, on a training sample.

    It reads `img` as BGR, and `gt_bboxes`. A transform that changes labels also updates
    `gt_bboxes_labels`, `gt_ignore_flags` and `gt_masks`. Seeds come from NumPy's global generator,
    which MMEngine seeds in each worker.

    Args:
        config: A dict, a JSON file or a preset's name.
        bank: The keywords of a `bgmix.Dataset` of donor images, and those of a `bgmix.Bank`. Give
            `classes`, the training set's names, unless the donors' are in the same order.
        bgr: False if `img` has been converted to RGB.
    """

    def __init__(self, config: Config | None = None, bank: Mapping[str, Any] | None = None, bgr: bool = True) -> None:
        self.pipeline = BackgroundMixup() if config is None else Transform(config)
        self.bank = None if bank is None else _open_bank(**bank)
        self.bgr = bgr

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "gt_bboxes" not in results:
            raise KeyError("bgmix needs `gt_bboxes`: put it after LoadAnnotations")
        boxes = results["gt_bboxes"]
        masks = results.get("gt_masks")
        unstated_floats = results["img"].dtype == np.float32 and self.pipeline.white_level is None
        out = self.pipeline(
            results["img"],
            boxes.numpy() if isinstance(boxes, BaseBoxes) else boxes,
            results.get("gt_bboxes_labels"),
            None if masks is None else masks.to_ndarray(),
            results.get("gt_ignore_flags"),
            seed=draw_from_numpy(),
            bank=self.bank,
            bgr=self.bgr,
            white_level=FLOAT_WHITE if unstated_floats else None,
        )
        assert out.plan is not None
        if out.plan.changes_geometry and "gt_seg_map" in results:
            raise ValueError("bgmix cannot move `gt_seg_map`; use MMDetection's own geometric transforms")
        results["img"] = out.image
        if out.plan.changes_labels:
            results["img_shape"] = out.image.shape[:2]
            results["gt_bboxes"] = type(boxes)(out.boxes) if isinstance(boxes, BaseBoxes) else out.boxes
            results["gt_bboxes_labels"] = out.labels
            results["gt_ignore_flags"] = np.asarray(out.crowd)
            if masks is not None:
                results["gt_masks"] = BitmapMasks(out.masks, *out.image.shape[:2])
        return results

    def __repr__(self) -> str:
        return f"Augment({self.pipeline.config})"


def _open_bank(
    classes: Iterable[str] | None = None,
    rename: Mapping[str, str] | None = None,
    exclude: Iterable[str] = (),
    **dataset: Any,
) -> Bank:
    return Bank(Dataset(**dataset), classes, rename=rename, exclude=exclude)
