"""COCO AP by pycocotools, on the scored images and on fixed resamples of them."""

import contextlib
import io
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import bgmix
from detector import Detector

RESAMPLES = 200
METRICS = ("ap", "ap50", "ap75")


def as_input(batch: bgmix.Batch, device: torch.device) -> torch.Tensor:
    """View an NHWC batch as NCHW in channels-last order, which convolutions run fastest on."""
    return torch.from_numpy(batch.images).permute(0, 3, 1, 2).to(device)


def score(model: Detector, source: bgmix.Source, resize: bgmix.Config, resamples: int) -> dict[str, Any]:
    """Return AP, AP50 and AP75 in points, and under `resampled` the same for each resample."""
    truth = [
        _entry(index, box, label)
        for index in range(len(source))
        for box, label in zip(*source[index][1:3], strict=True)
    ]
    found = []
    for batch in bgmix.Loader(source, resize, layout="nhwc", evaluation=True, threads=1):
        detections = model.eval().detect(as_input(batch, next(model.parameters()).device))
        for index, plan, (boxes, labels, scores) in zip(batch.indices, batch.plans, detections, strict=True):
            rows = zip(plan.to_original(boxes.cpu().numpy()), labels.tolist(), scores.tolist(), strict=True)
            found += [_entry(index, box, label) | {"score": value} for box, label, value in rows]

    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_coco(source, truth), _coco(source, found), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = evaluation.params.areaRng[:1], [100]
        evaluation.evaluate()
        by_class = np.array(evaluation.evalImgs, dtype=object).reshape(-1, len(source))

        def points(images: NDArray[np.int64]) -> list[float]:
            evaluation.evalImgs = by_class[:, images].ravel().tolist()
            evaluation.accumulate()
            curves = evaluation.eval["precision"]
            return [round(100 * float(part[part >= 0].mean()), 2) for part in (curves, curves[0], curves[5])]

        result: dict[str, Any] = dict(zip(METRICS, points(np.arange(len(source))), strict=True))
        # Every run gets the same resamples, so that differences between runs are paired.
        draws = np.random.RandomState(0).randint(len(source), size=(resamples, len(source)))
        if resamples:
            result["resampled"] = dict(zip(METRICS, np.array(list(map(points, draws))).T.tolist(), strict=True))
    return result


def _entry(image: int, box: NDArray[np.float32], label: int) -> dict[str, Any]:
    x1, y1, x2, y2 = box.tolist()
    bbox = [x1, y1, x2 - x1, y2 - y1]
    return {"image_id": image, "category_id": int(label), "bbox": bbox, "area": bbox[2] * bbox[3], "iscrowd": 0}


def _coco(source: bgmix.Source, entries: list[dict[str, Any]]) -> COCO:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": index} for index in range(len(source))],
        "categories": [{"id": index} for index in range(len(source.classes))],
        "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
    }
    coco.createIndex()
    return coco
