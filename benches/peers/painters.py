"""The transforms in OpenCV, written with care for speed. All work in place."""

import random
from typing import Any

import cv2
import numpy as np

from measure import Image

Op = dict[str, Any]


def region(image: Image, rect: list[int]) -> Image:
    x, y, width, height = rect
    return image[y : y + height, x : x + width]


def self_patch(image: Image, op: Op, second: Image | None = None) -> None:
    patch, under, alpha = region(image if second is None else second, op["from"]), region(image, op["to"]), op["alpha"]
    if op.get("blend") == "transmit":
        cv2.multiply(under, cv2.convertScaleAbs(patch, alpha=alpha, beta=255 * (1 - alpha)), under, 1 / 255)
        return
    (x, y, width, height), (to_x, to_y, _, _) = op["from"], op["to"]
    # OpenCV goes forward through memory, so only a destination further on can spoil its source.
    if second is None and (y, x) < (to_y, to_x) and abs(x - to_x) < width and to_y - y < height:
        patch = patch.copy()
    cv2.addWeighted(patch, alpha, under, 1 - alpha, 0, under)


def color_patch_by_transform(image: Image, op: Op) -> None:
    under, alpha, (red, green, blue) = region(image, op["to"]), op["alpha"], op["color"]
    if op.get("blend") == "transmit":
        matrix = np.diag([1 - alpha + alpha * value / 255 for value in op["color"]])
    else:
        keep = 1 - alpha
        matrix = np.array([[keep, 0, 0, alpha * red], [0, keep, 0, alpha * green], [0, 0, keep, alpha * blue]])
    cv2.transform(under, matrix, under)


def color_patch_by_fill(image: Image, op: Op) -> None:
    under = region(image, op["to"])
    row = np.empty((1, *under.shape[1:]), np.uint8)
    row[:] = op["color"]
    cv2.addWeighted(cv2.repeat(row, len(under), 1), op["alpha"], under, 1 - op["alpha"], 0, under)


def mixup(image: Image, op: Op, second: Image) -> None:
    scaled = cv2.resize(second, op["size"])
    used = region(cv2.flip(scaled, 1) if op["flip"] else scaled, op["from"])
    below, right = len(image) - len(used), image.shape[1] - used.shape[1]
    if below or right:
        used = cv2.copyMakeBorder(used, 0, below, 0, right, cv2.BORDER_CONSTANT, value=op["fill"])
    cv2.addWeighted(used, op["alpha"], image, 1 - op["alpha"], 0, image)


def find_bag(image: Image) -> Image:
    probes = cv2.resize(image, (24, 24), interpolation=cv2.INTER_NEAREST).min(2)
    return np.asarray(probes < 0.93 * np.partition(probes, 518, None)[518])


def paste(image: Image, rect: list[int], pixels: Image, mask: Image, covered: list[list[int]]) -> list[object]:
    """Paste, and return what is left of each covered box: its area and its bounds."""
    cv2.copyTo(pixels, mask, region(image, rect))
    remains: list[object] = []
    for box in covered:
        x, y = max(box[0], rect[0]), max(box[1], rect[1])
        size = [min(box[0] + box[2], rect[0] + rect[2]) - x, min(box[1] + box[3], rect[1] + rect[3]) - y]
        if min(size) > 0:
            left = np.ones(box[:1:-1], np.uint8)
            shared = region(left, [x - box[0], y - box[1], *size])
            cv2.subtract(shared, region(mask, [x - rect[0], y - rect[1], *size]), shared)
            remains.append((cv2.countNonZero(left), cv2.boundingRect(left)))
    return remains


def project(image: Image, op: Op, item: Image, mask: Image) -> object:
    """Turn and multiply in an item that is cut already, as transmission from 0 to 255; return its box."""
    height, width = item.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), op["angle"], op["scale"])
    extent = np.minimum(np.abs(matrix[:, :2]) @ [width, height], image.shape[1::-1]).astype(int)
    corner = np.clip(np.array(op["center"]) - extent / 2, 0, image.shape[1::-1] - extent).astype(int)
    matrix[:, 2] += extent / 2 - [width / 2, height / 2]
    turned = cv2.warpAffine(cv2.flip(item, 1) if op["flip"] else item, matrix, extent, borderValue=(255, 255, 255))
    mask = cv2.warpAffine(cv2.flip(mask, 1) if op["flip"] else mask, matrix, extent, flags=cv2.INTER_NEAREST)
    under = region(image, [*corner, *extent])
    if "power" in op:
        levels, weights = np.linspace(0, 1, 256)[:, None, None], np.array(op["power"]["item_weights"])
        item_curve, bag_curve = ((255 * levels**w + 0.5).astype(np.uint8) for w in (weights, 2 - weights))
        fused = cv2.multiply(cv2.LUT(under, bag_curve), cv2.LUT(turned, item_curve), scale=1 / 255)
        cv2.copyTo(fused, mask, under)
    else:
        cv2.multiply(under, turned, under, 1 / 255)
    return cv2.boundingRect(mask)


def _anywhere(image: Image, width: int, height: int) -> list[int]:
    x, y = random.random() * (image.shape[1] - width + 1), random.random() * (len(image) - height + 1)
    return [int(x), int(y), width, height]


def _size(image: Image, low: float, high: float) -> tuple[int, int]:
    return int(image.shape[1] * random.uniform(low, high)), int(len(image) * random.uniform(low, high))


def draw_spm(image: Image, boxes: list[list[float]]) -> list[Op]:
    """Draw the paper's self patches, shrinking each until plain tries find it a place."""
    ops = []
    for _ in range(random.randint(1, 5)):
        width, height = _size(image, 0.6, 0.8)
        while width and height:
            x, y, _, _ = source = _anywhere(image, width, height)
            if not any(x < x2 and x1 < x + width and y < y2 and y1 < y + height for x1, y1, x2, y2 in boxes):
                ops.append({"from": source, "to": _anywhere(image, width, height), "alpha": random.uniform(0.1, 0.3)})
                break
            width, height = int(width * 0.9), int(height * 0.9)
    return ops


def draw_cpm(image: Image) -> list[Op]:
    return [
        {"to": _anywhere(image, *_size(image, 0.2, 0.4)), "color": [*random.randbytes(3)], "alpha": alpha}
        for alpha in [random.uniform(0.7, 0.9) for _ in range(random.randint(1, 5))]
    ]


def background_mixup(image: Image, boxes: list[list[float]]) -> list[Op]:
    choice = random.randrange(3)
    spm = draw_spm(image, boxes) if choice != 1 and random.random() < 0.4 else []
    cpm = draw_cpm(image) if choice != 0 and random.random() < 0.2 else []
    for op in spm:
        self_patch(image, op)
    for op in cpm:
        color_patch_by_fill(image, op)
    return spm + cpm
