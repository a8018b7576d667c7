"""Every other transform beside the faster of Albumentations and torchvision, or OpenCV."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import albumentations as A
import cv2
import numpy as np
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

import bgmix
import painters
from measure import DRAWS, ROOT, SEED, SIZES, Image, criterion, microseconds, require_close, table, times

CASES: dict[str, dict[str, Any]] = json.loads((ROOT / "benches/common/cases.json").read_text())
DINO_SIDES = list(range(480, 801, 32))

# Cases without random choices, and the most levels by which Albumentations' output may differ.
EXACT = {"horizontal flip": 0, "vertical flip": 0, "quarter turn": 0, "pad": 0, "resize to 512": 2, "fit to 1333": 2}


class OneTurn(A.RandomRotate90):  # type: ignore[misc]
    def get_params(self) -> dict[str, int]:
        return {"factor": 1}


def libraries(width: int, height: int) -> dict[str, tuple[list[Any], list[Any]]]:
    """Return each case's steps in Albumentations and in torchvision."""
    fitted = [round(side * 1333 / max(width, height)) for side in (height, width)]
    margins = [max(0, 512 - width) // 2, (3072 - height) // 2]
    # At these aspects the long side stays below 1333, so only the short side needs setting.
    a_resize, t_resize = A.SmallestMaxSize(DINO_SIDES), v2.RandomShortestSize(DINO_SIDES, 1333, antialias=False)
    a_cropped = A.Sequential([A.SmallestMaxSize([400, 500, 600]), A.RandomCrop(400, 400), a_resize], p=1)
    t_cropped = v2.Compose([v2.RandomShortestSize([400, 500, 600], antialias=False), v2.RandomCrop(400), t_resize])
    return {
        "horizontal flip": ([A.HorizontalFlip(p=1)], [v2.RandomHorizontalFlip(1)]),
        "vertical flip": ([A.VerticalFlip(p=1)], [v2.RandomVerticalFlip(1)]),
        "quarter turn": ([OneTurn(p=1)], [v2.RandomRotation((90, 90), expand=True)]),
        "resize to 512": ([A.Resize(512, 512)], [v2.Resize((512, 512), antialias=False)]),
        "fit to 1333": ([A.LongestMaxSize(1333)], [v2.Resize(fitted, antialias=False)]),
        "random crop": ([A.RandomCrop(384, 384)], [v2.RandomCrop(384)]),
        "pad": ([A.PadIfNeeded(3072, 512, fill=255)], [v2.Pad(margins, 255)]),
        "random erasing": (
            [A.CoarseDropout((1, 1), (0.1, 0.3), (0.1, 0.3), fill=128, p=1)],
            [v2.RandomErasing(1, (0.01, 0.07), value=128, inplace=True)],
        ),
        "DINO pipeline": (
            [A.HorizontalFlip(), A.OneOf([a_resize, a_cropped], p=1)],
            [v2.RandomHorizontalFlip(), v2.RandomChoice([t_resize, t_cropped])],
        ),
        "CNN pipeline": (
            [A.SmallestMaxSize(800), A.HorizontalFlip()],
            [v2.Resize(800, max_size=1333, antialias=False), v2.RandomHorizontalFlip()],
        ),
    }


def by_libraries(name: str, sample: bgmix.Sample) -> tuple[float, str]:
    height, width = sample.image.shape[:2]
    steps, torch_steps = libraries(width, height)[name]
    compose = A.Compose(steps, A.BboxParams("pascal_voc", ["labels"]), seed=SEED)

    def albumentations(_: int) -> tuple[Image, Image]:
        output = compose(image=sample.image, bboxes=sample.boxes, labels=sample.labels)
        return np.ascontiguousarray(output["image"]), output["bboxes"]

    if name in EXACT:
        ours, (image, boxes) = bgmix.Transform(CASES[name])(sample.image, sample.boxes, seed=0), albumentations(0)
        require_close(ours.image, image, EXACT[name], name)
        require_close(ours.boxes, boxes, 0.01, f"{name}, boxes")

    torchvision = v2.Compose(torch_steps)
    tensor = tv_tensors.Image(torch.from_numpy(sample.image.copy()).permute(2, 0, 1))
    tv_boxes = tv_tensors.BoundingBoxes(sample.boxes, format="XYXY", canvas_size=(height, width))

    def dense(image: torch.Tensor) -> torch.Tensor:
        return image if image.is_contiguous() else image.permute(1, 2, 0).contiguous()

    draws = DRAWS if "pipeline" in name or sample.image.size < 10**7 else 2
    return min(
        (microseconds(albumentations, draws), "Albumentations"),
        (microseconds(lambda _: dense(torchvision(tensor, tv_boxes)[0]), draws), "torchvision"),
    )


def by_opencv(name: str, sample: bgmix.Sample, bank: bgmix.Source) -> tuple[float, str]:
    """OpenCV paints our plans. It draws nothing, and its Mixup moves no labels."""
    transform, seconds = bgmix.Transform(CASES[name]), {key: bank[index] for index, key in enumerate(bank.keys)}
    covered = [[int(x1), int(y1), int(x2 - x1), int(y2 - y1)] for x1, y1, x2, y2 in sample.boxes]
    needs_bag = CASES[name].get("content_aware") or CASES[name]["type"] == "threat_projection"

    def painter(op: painters.Op) -> Callable[[Image], object]:
        second = seconds.get(op.get("image", ""))
        if op["type"] == "color_patch":
            return lambda image: painters.color_patch_by_transform(image, op)
        if op["type"] == "self_patch" or second is None:
            return lambda image: painters.self_patch(image, op, second and second.image)
        if op["type"] == "mixup":
            return lambda image: painters.mixup(image, op, second.image)
        assert second.masks is not None
        rect = list(cv2.boundingRect(second.masks[op["object"]]))
        pixels, mask = painters.region(second.image, rect), painters.region(second.masks[op["object"]], rect)
        if op["type"] == "paste":
            return lambda image: painters.paste(image, rect, pixels, mask, covered)
        item = np.where(mask[..., None], pixels, 255).astype(np.uint8)
        return lambda image: painters.project(image, op, item, mask)

    plans = []
    for index in range(DRAWS):
        ours = transform(sample.image, sample.boxes, seed=SEED, index=index, bank=bank)
        assert ours.plan is not None
        plans.append([painter(op) for op in ours.plan.ops] + [painters.find_bag] * needs_bag)
        # The peer's projection skips our fading and dividing out, so its pixels are not comparable.
        if index < 2 and CASES[name]["type"] != "threat_projection":
            theirs = sample.image.copy()
            for paint in plans[index]:
                paint(theirs)
            require_close(ours.image, theirs, 2 * len(plans[index]), name)
    image = sample.image.copy()
    return microseconds(lambda index: [paint(image) for paint in plans[index]]), "OpenCV"


def transforms(_: Path | None) -> None:
    rust = criterion("transforms", "transform")
    rows: dict[str, list[object]] = {name: [name] for name in ["copy of the image", *CASES]}
    for width, height in SIZES:
        bags, ours = bgmix.SyntheticBags(3, (width, height), SEED), rust[f"{width}x{height}"]
        bank = bgmix.Samples(bags[index] for index in range(len(bags)))
        rows["copy of the image"] += [ours["copy"], ""]
        for name in CASES:
            in_library = name in libraries(width, height)
            peer, library = by_libraries(name, bank[0]) if in_library else by_opencv(name, bank[0], bank)
            rows[name] += [ours[name], f"{times(peer / ours[name])} {library[0].upper()}"]
    header = ["transform", *(cell for width, height in SIZES for cell in (f"{width}×{height}", "gain"))]
    table("Transforms with their labels, in µs", header, rows.values())
