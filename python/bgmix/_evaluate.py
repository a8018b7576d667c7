"""Scoring detections."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np

from . import _native
from ._dataset import Dataset, DatasetWarning, Path, open_all_splits
from ._report import Report
from ._sample import pack_objects
from ._source import AnySource, as_source

Detections = Mapping[str, Any] | tuple[Any, ...]
"""What was found in one image: `boxes`, `labels`, `scores` and perhaps `masks`, by name or in that order."""

Results = Path | Iterable[Detections]

_FIELDS = ("boxes", "labels", "scores", "masks")


class Evaluation(Report):
    """Scores from 0 to 1, with the keys of `evaluation.json`: `splits`, `subsets`, `mean` and `pooled`."""

    @property
    def ap(self) -> float | None:
        """COCO's AP over all images, if there is an object to find."""
        ap: float | None = self["pooled"]["ap"]
        return ap

    @property
    def ap50(self) -> float | None:
        """The same at an IoU of 0.5."""
        ap: float | None = self["pooled"]["ap50"]
        return ap


def evaluate(
    truth: AnySource | Path,
    results: Results | Mapping[str, Results],
    *,
    masks: bool = False,
    false_alarm_rates: Iterable[float] | None = None,
    category_ids: Literal["dataset", "ultralytics"] | None = None,
) -> Evaluation:
    """Score detections by COCO's AP, and by the threats found at some false-alarm rates.

    Args:
        truth: A dataset's path, a `Dataset`, or any other source.
        results: A COCO results file, Ultralytics' `predictions.json`, or the detections of each image in the
            source's order. Their boxes are x1, y1, x2, y2 in the original image, and their labels index the
            source's `classes`. For several splits, a dict from each one's name to its results.
        masks: Compare masks rather than boxes.
        false_alarm_rates: By default 1%, 5% and 10%.
        category_ids: How a file numbers its classes, where that is in doubt.
    """
    evaluator = _native.Evaluator(masks, None if false_alarm_rates is None else list(false_alarm_rates))
    if isinstance(truth, str | os.PathLike):
        dataset, split = open_all_splits(truth), None
    elif type(truth) is Dataset:
        dataset, split = truth._all_splits, truth.split
    elif isinstance(results, str | os.PathLike | Mapping):
        raise TypeError(f"only a dataset has the image ids and splits that files and dicts name, not {truth!r}")
    else:
        return Evaluation(*evaluator.evaluate_source(as_source(truth)._native, _pack(results)))

    by_split = results.items() if isinstance(results, Mapping) else [(split, results)]
    packed = [(name, found if isinstance(found, str | os.PathLike) else _pack(found)) for name, found in by_split]
    report, notes = evaluator.evaluate(dataset, packed, category_ids)
    for note in notes:
        warnings.warn(note, DatasetWarning, stacklevel=2)
    return Evaluation(*report)


def _pack(images: Iterable[Detections]) -> list[tuple[Any, ...]]:
    packed = []
    for index, found in enumerate(images):
        try:
            packed.append(_pack_image(found))
        except ValueError as error:
            raise ValueError(f"the detections of image {index}: {error}") from error
    return packed


def _pack_image(found: Detections) -> tuple[Any, ...]:
    given = found if isinstance(found, Mapping) else dict(zip(_FIELDS, found, strict=False))
    boxes, labels, scores, masks = (_to_array(given.get(name)) for name in _FIELDS)
    if boxes is None or labels is None or scores is None:
        raise ValueError(f"they need boxes, labels and scores, but have only {list(given)}")
    if scores.shape != (len(boxes),):
        raise ValueError(f"scores have the shape {scores.shape}, but there are {len(boxes)} boxes")
    if masks is not None and masks.dtype.kind == "f" and not np.isin(masks, (0, 1)).all():
        raise ValueError("masks hold probabilities; apply a threshold first")
    return pack_objects(boxes, labels, masks), scores.tolist()


def _to_array(value: Any) -> Any:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    return None if value is None else np.asarray(value)
