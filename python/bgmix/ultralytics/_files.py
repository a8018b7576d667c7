"""The images and labels that Ultralytics has listed, as a source."""

from functools import partial
from typing import Any

import numpy as np

from .. import _native
from .._sample import Polygons, pack_objects
from .._source import Source

READABLE = (".bmp", ".jpeg", ".jpg", ".mpo", ".png", ".tif", ".tiff", ".webp")
"""Ultralytics also lists kinds that bgmix cannot decode."""


class Files(Source):
    """bgmix decodes the images. The labels are Ultralytics' own reading, so training and validation agree."""

    def __init__(self, labels: list[dict[str, Any]], classes: list[str]) -> None:
        native = _native.Source.from_files([_pack(label) for label in labels], classes)
        super().__init__(native, classes, partial(Files, labels, classes))


def _pack(label: dict[str, Any]) -> tuple[Any, ...]:
    if not label["im_file"].lower().endswith(READABLE):
        raise ValueError(f"{label['im_file']}: bgmix reads only {', '.join(READABLE)}; convert the image")
    height, width = label["shape"]
    size = np.array([width, height], np.float32)
    centres = label["bboxes"][:, :2] * size
    halves = label["bboxes"][:, 2:] * size / 2
    boxes = np.hstack([centres - halves, centres + halves])
    masks = Polygons([outline * size] for outline in label["segments"]) or None
    return label["im_file"], (width, height), pack_objects(boxes, label["cls"].ravel(), masks)
