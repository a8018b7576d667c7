"""A transform for MMDetection pipelines.

Put it after `LoadAnnotations`. It needs no `custom_imports`:

    train_pipeline.insert(2, dict(type="bgmix.mmdet.Augment"))
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import BaseBoxes
from mmdet.structures.mask import BitmapMasks, PolygonMasks
from numpy.typing import NDArray

from .._bank import Bank
from .._dataset import Dataset, Path
from .._per_object import are_the_same, gather, require_masks
from .._sample import Polygons, Sample
from .._seed import draw_from_numpy
from .._transform import Config, Transform
from .._transforms import BackgroundMixup
from . import _classes

FLOAT_WHITE = 255
"""MMDetection's float images still run to 255."""

NO_TRACK = -1
"""The instance id of an added object, which MMDetection's trackers match with nothing."""

_FOLLOWED = ("gt_bboxes", "gt_bboxes_labels", "gt_ignore_flags", "gt_masks", "gt_instances_ids")
"""The labels that are kept right. Any other `gt_` key is refused if labels change."""

_MIRRORED_AXES = {"horizontal": (True, False), "vertical": (False, True), "diagonal": (True, True)}
"""Whether each of MMDetection's flips mirrors x and y."""


@TRANSFORMS.register_module(name="BGMix")
class Augment(BaseTransform):  # type: ignore[misc]
    """Run a config, Background Mixup by default, on a sample.

    It reads `img` as BGR, and `gt_bboxes`. A transform that changes labels also updates `gt_bboxes_labels`,
    `gt_ignore_flags`, `gt_masks` and `gt_instances_ids`, and geometry is entered in `img_shape`, `homography_matrix`,
    `scale_factor`, `flip` and `flip_direction`. Seeds come from NumPy's global generator, which MMEngine seeds in
    each worker.

    Args:
        config: A dict, a JSON file or a preset's name.
        bank: The path of a library of items or of a dataset, or a dict with the keywords of `bgmix.Dataset` and
            `bgmix.Bank`. Its classes are matched by name with those of the dataset that runs the pipeline.
            Only a pipeline outside any dataset needs `classes`.
        bgr: False if `img` has been converted to RGB.
    """

    def __init__(
        self, config: Config | None = None, bank: Mapping[str, Any] | Path | None = None, bgr: bool = True
    ) -> None:
        self.pipeline = BackgroundMixup() if config is None else Transform(config)
        self.bank = None if bank is None else _open_bank(**bank) if isinstance(bank, Mapping) else Bank(bank)
        self.bgr = bgr
        if self.pipeline.needs_bank and self.bank is None:
            raise ValueError(f"{self.pipeline!r} takes donor images or items, so it needs a `bank`")

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "gt_bboxes" not in results:
            raise KeyError("bgmix needs `gt_bboxes`: put it after LoadAnnotations")
        boxes = results["gt_bboxes"]
        unstated_floats = results["img"].dtype == np.float32 and self.pipeline.white_level is None
        out = self.pipeline(
            results["img"],
            boxes.numpy() if isinstance(boxes, BaseBoxes) else boxes,
            results.get("gt_bboxes_labels"),
            _read_masks(results.get("gt_masks")),
            results.get("gt_ignore_flags"),
            seed=draw_from_numpy(),
            bank=self._matched_bank(),
            bgr=self.bgr,
            white_level=FLOAT_WHITE if unstated_floats else None,
        )
        assert out.plan is not None
        if out.plan.changes_labels:
            _relabel(results, out)
        results["img"] = out.image
        if out.plan.changes_geometry:
            _record_geometry(results, out.plan.matrix)
        return results

    def _matched_bank(self) -> Bank | None:
        if self.bank is not None and not self.bank._is_matched:
            classes = _classes.of_calling_dataset()
            if classes is None:
                raise ValueError("no dataset with class names runs this pipeline, so give the bank your `classes`")
            self.bank = Bank(self.bank, classes)
        return self.bank

    def __repr__(self) -> str:
        return f"Augment({self.pipeline!r})"


def _open_bank(
    path: Path,
    split: str | None = None,
    classes: Iterable[str] | None = None,
    rename: Mapping[str, str] | None = None,
    exclude: Iterable[str] = (),
    **reading: Any,
) -> Bank:
    if reading:
        return Bank(Dataset(path, split, **reading), classes, rename=rename, exclude=exclude)
    return Bank(path, classes, split=split, rename=rename, exclude=exclude)


def _read_masks(masks: Any) -> Any:
    if isinstance(masks, PolygonMasks):
        return Polygons(masks.masks)
    return None if masks is None else masks.to_ndarray()


def _relabel(results: dict[str, Any], out: Sample) -> None:
    """Replace the labels in `results` with the sample's, in their own types."""
    assert out.plan is not None and out.kept is not None and out.has_mask is not None
    boxes = results["gt_bboxes"]
    _refuse_others(results, out.plan.changes_geometry, are_the_same(out.kept, len(boxes)))
    results["gt_bboxes"] = type(boxes)(out.boxes) if isinstance(boxes, BaseBoxes) else out.boxes
    for key, values in ("gt_bboxes_labels", out.labels), ("gt_ignore_flags", out.crowd):
        results[key] = np.asarray(values, getattr(results.get(key), "dtype", None))
    if "gt_instances_ids" in results:
        results["gt_instances_ids"] = gather(np.asarray(results["gt_instances_ids"]), out.kept, NO_TRACK)
    if results.get("gt_masks") is not None and out.masks is not None:
        require_masks(out.has_mask, out.kept)
        if isinstance(results["gt_masks"], PolygonMasks):
            flat = [[polygon.ravel() for polygon in polygons] for polygons in out.masks]
            results["gt_masks"] = PolygonMasks(flat, *out.image.shape[:2])
        else:
            results["gt_masks"] = BitmapMasks(out.masks, *out.image.shape[:2])


def _refuse_others(results: dict[str, Any], has_moved: bool, has_same_objects: bool) -> None:
    others = [key for key in results if key.startswith("gt_") and key not in _FOLLOWED]
    if has_moved and "proposals" in results:
        others.append("proposals")
    if others and (has_moved or not has_same_objects or "gt_seg_map" in others):
        raise ValueError(f"this config moves, adds or drops objects, and bgmix cannot make {others} follow them")


def _record_geometry(results: dict[str, Any], matrix: NDArray[np.float64]) -> None:
    """Add a 2×3 map to what earlier transforms have recorded."""
    results["img_shape"] = results["img"].shape[:2]
    if "pad_shape" in results:
        results["pad_shape"] = results["img"].shape[: len(results["pad_shape"])]
    earlier = results.get("homography_matrix")
    homography = np.vstack([matrix, [0, 0, 1]])
    results["homography_matrix"] = (homography if earlier is None else homography @ earlier).astype(np.float32)

    linear = matrix[:, :2]
    stretch = np.linalg.norm(linear, axis=1)
    results["scale_factor"] = tuple((stretch * results.get("scale_factor", 1)).tolist())

    was_mirrored = _MIRRORED_AXES[results["flip_direction"]] if results.get("flip") else (False, False)
    is_mirrored = tuple(np.logical_xor(was_mirrored, _mirrored_axes(linear)))
    directions = [name for name, axes in _MIRRORED_AXES.items() if axes == is_mirrored]
    results["flip"] = bool(directions)
    results["flip_direction"] = directions[0] if directions else None


def _mirrored_axes(linear: NDArray[np.float64]) -> tuple[bool, bool]:
    """Tell which axes a map reverses. One that turns has no such axes, and counts only if it makes a mirror image."""
    (xx, xy), (yx, yy) = linear
    if xy == 0 and yx == 0:
        return xx < 0, yy < 0
    return xx * yy < xy * yx, False
