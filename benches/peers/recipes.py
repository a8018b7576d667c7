"""The operations of the training transforms in OpenCV, written with care for speed."""

import cv2
import numpy as np

from measure import Image
from painters import Op, region

LEVELS = np.arange(256, dtype=np.float32)


def paint(image: Image, op: Op, donors: dict[str, Image]) -> Image:
    """Return the result, which is the image itself where OpenCV can work in place."""
    match op["type"]:
        case "affine":
            return affine(image, op)
        case "quarter_turn":
            return cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE)
        case "resize_antialiased":
            return cv2.resize(image, op["size"], interpolation=cv2.INTER_AREA)
        case "mosaic":
            return mosaic([image, *(donors[key] for key in op["images"])], op)
        case "overlay":
            return overlay(image, op, donors[op["image"]])
    {"color_jitter": jitter, "noise": noise, "occlude": occlude, "feathered": feathered}[op["type"]](image, op)
    return image


def affine(image: Image, op: Op) -> Image:
    matrix = np.array(op["matrix"])
    # OpenCV's points are pixel centres.
    matrix[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5
    return cv2.warpAffine(image, matrix, op["size"], borderValue=op["fill"])


def mosaic(images: list[Image], op: Op) -> Image:
    canvas = cv2.repeat(np.tile(np.array(op["fill"], np.uint8), (1, op["size"][0], 1)), op["size"][1], 1)
    for corner, (image, (width, height)) in enumerate(zip(images, op["sizes"], strict=True)):
        x, y = op["center"][0] - width * (corner % 2 == 0), op["center"][1] - height * (corner < 2)
        shown = canvas[max(y, 0) : y + height, max(x, 0) : x + width]
        shown[:] = region(cv2.resize(image, (width, height)), [max(-x, 0), max(-y, 0), *shown.shape[1::-1]])
        if corner and shown.size and op["airs"][corner - 1] != op["fill"]:
            cv2.convertScaleAbs(shown, shown, op["fill"][0] / op["airs"][corner - 1][0])
    return canvas


def jitter(image: Image, op: Op) -> None:
    gain = op["brightness"]
    if "air" in op:
        air = min(op["air"])
        bent = np.clip(1 + op["contrast"] * (np.minimum(LEVELS / air, 1) ** op["gamma"] - 1), 0, 1)
        curve = np.where(air > LEVELS, air * gain * bent / (1 + (gain - 1) * bent), LEVELS)
        cv2.LUT(image, (curve + 0.5).astype(np.uint8), image)
        gain = 1
    columns = [(LEVELS + op["hue"] / 2) % 180, LEVELS * op["saturation"], LEVELS * gain]
    cv2.cvtColor(image, cv2.COLOR_RGB2HSV, image)
    cv2.LUT(image, np.minimum(np.dstack(columns) + 0.5, 255).astype(np.uint8), image)
    cv2.cvtColor(image, cv2.COLOR_HSV2RGB, image)


def noise(image: Image, op: Op) -> None:
    """Plain Gaussian noise, which is less work than ours."""
    deviates = np.empty(image.shape[:2], np.int8)
    cv2.randn(deviates, np.zeros(1), np.array([128 * op["strength"]]))
    cv2.add(image, cv2.merge([deviates] * 3), image, dtype=cv2.CV_8U)


def overlay(image: Image, op: Op, donor: Image) -> Image:
    used = region(cv2.flip(donor, 1) if op["flip"] else donor, op["from"])
    out = image.copy()
    under = region(out, [*op["at"], *op["from"][2:]])
    gains = 255 / np.array(op["air"])
    passed = cv2.transform(used, np.diag(gains)) if np.ptp(gains) else cv2.convertScaleAbs(used, alpha=gains[0])
    cv2.multiply(under, passed, under, 1 / 255)
    return out


def occlude(image: Image, op: Op) -> None:
    """Cut the largest dense part out of the window that we chose, and multiply it in."""
    runs, (dx, dy) = op["shape"]["runs"], op["shift"]
    left, right = min(run[1] for run in runs[::4]), max(run[2] for run in runs[::4])
    x, y = max(left, -dx), max(runs[0][0], -dy)
    under = image[y + dy : runs[-1][0] + dy + 1, x + dx : right + dx]
    if under.size == 0:
        return
    window = region(image, [x, y, *under.shape[1::-1]])
    _, dense = cv2.threshold(cv2.cvtColor(window, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(dense)
    shape = (parts == 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA])) if len(stats) > 1 else parts > 0
    passed = cv2.convertScaleAbs(window, alpha=255 * op["alpha"] / max(op["ground"]), beta=255 * (1 - op["alpha"]))
    cv2.copyTo(cv2.multiply(under, passed, scale=1 / 255), shape.view(np.uint8), under)


def feathered(image: Image, op: Op) -> None:
    patch = op["patch"]
    under = region(image, patch["to"])

    def ramp(side: int) -> Image:
        centres = np.arange(0.5, side, dtype=np.float32)
        return np.asarray(np.minimum(np.minimum(centres, side - centres) / op["width"], 1))

    weights = np.outer(ramp(under.shape[0]) * patch["alpha"], ramp(under.shape[1]))
    under[:] = cv2.blendLinear(region(image, patch["from"]), under, weights, 1 - weights)
