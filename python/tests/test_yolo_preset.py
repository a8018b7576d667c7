"""The `yolo` preset draws as Ultralytics' own pipeline does."""

import os
import random

import cv2
import numpy as np
import pytest
from scipy.stats import ks_2samp

import bgmix

os.environ["YOLO_OFFLINE"] = "true"
SCANS, EPOCHS = 16, 25


def features(images_and_boxes):
    """Each scan is an orange square with a dark left edge on white, and the square is labelled."""
    found = {name: [] for name in ("count", "x", "y", "width", "height", "hue", "saturation", "value", "flipped")}
    for image, boxes in images_and_boxes:
        found["count"].append(len(boxes))
        # One box of each image, since those of one image are not independent.
        whole = [box for box in boxes if box.min() > 1 and box.max() < 639]
        if whole:
            x1, y1, x2, y2 = random.choice(whole)
            row = image[int((y1 + y2) / 2)]
            colour = row[int((x1 + x2) / 2)].reshape(1, 1, 3) / np.float32(255)
            flipped = row[int(x1 + (x2 - x1) / 10)].max() > row[int(x2 - (x2 - x1) / 10)].max()
            values = x1, y1, x2 - x1, y2 - y1, *cv2.cvtColor(colour, cv2.COLOR_RGB2HSV).ravel(), flipped
            for name, value in zip(list(found)[1:], values, strict=True):
                found[name].append(float(value))
    return found


def test_boxes_and_colours_have_ultralytics_distributions(tmp_path):
    cfg, data = (pytest.importorskip(f"ultralytics.{name}") for name in ("cfg", "data"))
    for folder in "images", "labels":
        (tmp_path / folder).mkdir()
    for index in range(SCANS):
        height, width = (200, 320) if index % 2 else (400, 300)
        image = np.full((height, width, 3), 255, np.uint8)
        square = image[height * 3 // 10 : height * 7 // 10, width * 3 // 10 : width * 7 // 10]
        square[:] = 80, 125, 170
        square[:, : width // 10] = 0
        cv2.imwrite(str(tmp_path / "images" / f"{index}.png"), image)
        (tmp_path / "labels" / f"{index}.txt").write_text("0 0.5 0.5 0.4 0.4")

    random.seed(0)
    np.random.seed(0)
    config = cfg.get_cfg()
    config.augmentations = []
    dataset = data.build_yolo_dataset(config, str(tmp_path / "images"), SCANS, {"names": {0: "a"}, "channels": 3})
    samples = (dataset[index % SCANS] for index in range(SCANS * EPOCHS))
    to_corners = 640 * np.array([[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]])
    theirs = features((s["img"].permute(1, 2, 0).numpy(), s["bboxes"].numpy() @ to_corners) for s in samples)

    loader = bgmix.Loader(bgmix.Dataset(tmp_path), {"type": "preset", "name": "yolo"}, dtype="uint8", layout="nhwc")
    batches = (batch for _ in range(EPOCHS) for batch in loader)
    ours = features(pair for batch in batches for pair in zip(batch.images, batch.boxes, strict=True))

    # Ultralytics holds hue in steps of 2°, and rounds down.
    theirs["hue"] = np.add(theirs["hue"], np.random.uniform(0, 2, len(theirs["hue"])))
    chances = {name: ks_2samp(ours[name], theirs[name]).pvalue for name in ours}
    assert min(chances.values()) > 0.002, chances
