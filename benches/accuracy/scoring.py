"""COCO AP by pycocotools, on the scored scans and on fixed resamples of them."""

import contextlib
import io
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import bgmix
from detector import Detector, as_input
from schema import Config

METRICS = ("ap", "ap50", "ap75")
# Where IoU 0.5 and 0.75 lie among COCO's thresholds.
AT_50, AT_75 = 0, 5
# Whole scans are large, and small batches of them stay in the processor's cache.
BATCH = 4


class Found(NamedTuple):
    """One scan's true and detected objects, as COCO's entries without their ids."""

    truth: list[dict[str, Any]]
    detections: list[dict[str, Any]]


def detect(model: Detector, source: bgmix.Source, view: Config) -> list[Found]:
    """Run the model on each scan. Its boxes are mapped back to the scan's own pixels."""
    device = next(model.parameters()).device
    found = []
    for batch in bgmix.Loader(source, view, batch_size=BATCH, layout="nhwc", evaluation=True, threads=1):
        detections = model.detect(as_input(batch, device))
        for index, plan, (boxes, labels, scores) in zip(batch.indices, batch.plans, detections, strict=True):
            scan = source[index]
            truth = [_entry(box, label) for box, label in zip(scan.boxes, scan.labels, strict=True)]
            rows = zip(plan.to_original(boxes.cpu().numpy()), labels.tolist(), scores.tolist(), strict=True)
            found.append(Found(truth, [_entry(box, label) | {"score": value} for box, label, value in rows]))
    return found


def score(found: list[Found], classes: int, resamples: int = 0) -> dict[str, Any]:
    """Return AP, AP50 and AP75 in points, and under `resampled` the AP of each resample of the scans."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth, detections = (_coco(list(entries), classes) for entries in zip(*found, strict=True))
        evaluation = COCOeval(truth, detections, "bbox")
        all_areas = evaluation.params.areaRng[:1]
        evaluation.params.areaRng, evaluation.params.maxDets = all_areas, [100]
        evaluation.evaluate()
        by_class = np.array(evaluation.evalImgs, dtype=object).reshape(classes, len(found))

        def points(scans: NDArray[np.int64]) -> dict[str, Any]:
            evaluation.evalImgs = by_class[:, scans].ravel().tolist()
            evaluation.accumulate()
            curves = evaluation.eval["precision"]
            parts = zip(METRICS, (curves, curves[AT_50], curves[AT_75]), strict=True)
            return {metric: round(100 * float(part[part >= 0].mean()), 2) for metric, part in parts}

        result = points(np.arange(len(found)))
        # Every run gets the same resamples, so that differences between runs are paired.
        draws = np.random.RandomState(0).randint(len(found), size=(resamples, len(found)))
        if resamples:
            result["resampled"] = [points(scans)["ap"] for scans in draws]
    return result


def _entry(box: NDArray[np.float32], label: int) -> dict[str, Any]:
    x1, y1, x2, y2 = box.tolist()
    width, height = x2 - x1, y2 - y1
    return {"category_id": int(label), "bbox": [x1, y1, width, height], "area": width * height, "iscrowd": 0}


def _coco(scans: list[list[dict[str, Any]]], classes: int) -> COCO:
    entries = [entry | {"image_id": index} for index, scan in enumerate(scans) for entry in scan]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": index} for index in range(len(scans))],
        "categories": [{"id": index} for index in range(classes)],
        "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
    }
    coco.createIndex()
    return coco
