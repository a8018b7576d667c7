"""The transforms of today's training recipes on real scans, from Python, beside the fastest of four libraries."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import albumentations as A
import augrs
import cv2
import numpy as np
import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

import bgmix
import recipes
from measure import DRAWS, SEED, Image, microseconds, require_close, table, times
from painters import Op

SETS = {"pidray-study": "test", "sixray-voc": "val", "opixray-study": "train"}
SCANS = 4
SMALL = 224
BILINEAR = v2.InterpolationMode.BILINEAR
GAINS = {"brightness": (0.8, 1.2), "contrast": (0.9, 1.1), "saturation": (0.8, 1.2), "hue": (-0.014, 0.014)}

CASES: dict[str, dict[str, Any]] = {
    "affine": {"type": "affine"},
    "scale and shift": {"type": "affine", "angle": 0},
    "quarter turn": {"type": "quarter_turn", "turns": 1},
    "mosaic": {"type": "mosaic", "width": 640, "height": 640},
    "color jitter": {"type": "color_jitter"},
    "HSV alone": {"type": "color_jitter", "contrast": 1, "gamma": 1, "keep_air": False},
    "noise": {"type": "noise"},
    "antialiased resize": {"type": "resize", "width": SMALL, "height": SMALL, "antialias": True},
    "crop that keeps an object": {"type": "random_crop", "width": SMALL, "height": SMALL, "keep_object": True},
    "overlay": {"type": "overlay"},
    "occlude": {"type": "occlude"},
    "SPM, feathered and capped": {"type": "self_patch_mixup", "feather": 0.2, "max_occlusion": 0.5},
}
IN_PLACE = {"color_jitter", "noise", "occlude", "self_patch_mixup"}

# The most levels by which OpenCV's painting of our plans may differ on average. Its antialiasing is a box filter.
MEAN_DIFFERENCE = 4


def like_albumentations(library: Any, name: str) -> Any:
    """Return the case in Albumentations, or in augrs, which shares its interface."""
    warp = {"scale": (0.8, 1.2), "keep_ratio": True, "translate_percent": (-0.1, 0.1), "fill": 255, "p": 1}
    return {
        "affine": library.Affine(rotate=(-180, 180), **warp),
        "scale and shift": library.Affine(**warp),
        "color jitter": library.ColorJitter(**GAINS, p=1),
        "HSV alone": library.HueSaturationValue(p=1),
        "noise": library.GaussNoise((0.01, 0.05), per_channel=False, p=1),
        "antialiased resize": library.Resize(SMALL, SMALL, cv2.INTER_AREA),
        "crop that keeps an object": library.RandomCrop(SMALL, SMALL),
    }.get(name)


def in_torchvision(name: str) -> Any:
    return {
        "affine": v2.RandomAffine(180, (0.1, 0.1), (0.8, 1.2), interpolation=BILINEAR, fill=255),
        "color jitter": v2.ColorJitter(**GAINS),
        "antialiased resize": v2.Resize((SMALL, SMALL), antialias=True),
    }.get(name)


def by_libraries(name: str, samples: list[bgmix.Sample]) -> dict[str, Callable[[int], object]]:
    """Return a call for each library that has the case, with the boxes."""

    def composed(library: Any, step: Any) -> Callable[[int], object]:
        compose = library.Compose([step], library.BboxParams("pascal_voc", ["labels"], clip=True), seed=SEED)
        inputs = [{"image": sample.image, "bboxes": sample.boxes, "labels": sample.labels} for sample in samples]
        return lambda index: np.ascontiguousarray(compose(**inputs[index % SCANS])["image"])

    steps = {"Albumentations": (A, like_albumentations(A, name)), "augrs": (augrs, like_albumentations(augrs, name))}
    calls = {label: composed(library, step) for label, (library, step) in steps.items() if step is not None}
    if (step := in_torchvision(name)) is not None:
        images = [tv_tensors.Image(torch.from_numpy(sample.image).permute(2, 0, 1)) for sample in samples]
        calls["torchvision"] = lambda index: step(images[index % SCANS])
    return calls


def quarter_turn_in_augrs(samples: list[bgmix.Sample]) -> Callable[[int], object]:
    """Its `RandomRotate90` often turns by nothing, whereas `Transpose` always moves pixels as a turn does."""
    compose = augrs.Compose([augrs.Transpose(p=1)], augrs.BboxParams("pascal_voc", ["labels"]))
    inputs = [{"image": sample.image, "bboxes": sample.boxes, "labels": sample.labels} for sample in samples]
    return lambda index: compose(**inputs[index % SCANS])


def by_opencv(name: str, samples: list[bgmix.Sample], bank: bgmix.Source) -> Callable[[int], object]:
    """Return a call in which OpenCV paints our plans. It draws nothing, and moves no labels."""
    donors = {key: bank[index].image for index, key in enumerate(bank.keys)}
    plans: list[list[Op]] = []

    def paint(image: Image, index: int) -> Image:
        for op in plans[index]:
            image = recipes.paint(image, op, donors)
        return image

    for index in range(DRAWS):
        sample = samples[index % SCANS]
        ours = bgmix.Transform(CASES[name])(sample.image, sample.boxes, seed=SEED, index=index, bank=bank)
        assert ours.plan is not None
        plans.append(ours.plan.ops)
        if name != "noise":
            difference = cv2.absdiff(ours.image, paint(sample.image.copy(), index)).mean(keepdims=True)
            require_close(difference, np.zeros(1), MEAN_DIFFERENCE, name)
    images = [sample.image.copy() for sample in samples]
    return lambda index: paint(images[index % SCANS], index)


def by_bgmix(name: str, samples: list[bgmix.Sample], bank: bgmix.Source) -> Callable[[int], object]:
    transform = bgmix.Transform(CASES[name])
    inputs = [(sample.image.copy(), sample.boxes) for sample in samples]
    if CASES[name]["type"] in IN_PLACE:
        return lambda index: transform.apply(*inputs[index % SCANS], seed=SEED, index=index)
    return lambda index: transform(*inputs[index % SCANS], seed=SEED, index=index, bank=bank)


def on_fresh_scans(make_call: Callable[[], Callable[[int], object]], in_place: bool) -> float:
    """Painting in place darkens a scan from call to call, so each short round gets new ones."""
    if not in_place:
        return microseconds(make_call())
    return float(np.median([microseconds(make_call(), seconds=0) for _ in range(7)]))


def transforms(data: Path | None) -> None:
    if data is None:
        return
    rows: dict[str, list[object]] = {name: [name] for name in CASES}
    header = ["transform"]
    for folder, split in SETS.items():
        dataset = bgmix.Dataset(data / folder, split)
        loaded = [dataset[index * len(dataset) // SCANS] for index in range(SCANS)]
        bank = bgmix.Samples((sample.image, sample.boxes, sample.labels) for sample in loaded)
        samples = [bank[index] for index in range(SCANS)]
        header += [folder, "gain"]
        for name, row in rows.items():
            row += compare(name, samples, bank)
    table("Training transforms from Python, in µs", header, rows.values())


def compare(name: str, samples: list[bgmix.Sample], bank: bgmix.Source) -> list[object]:
    peers = {library: microseconds(call) for library, call in by_libraries(name, samples).items()}
    # A crop is all labels and no pixels, so OpenCV has nothing to compare.
    if CASES[name]["type"] != "random_crop":
        peers["OpenCV"] = microseconds(by_opencv(name, samples, bank))

    ours = on_fresh_scans(lambda: by_bgmix(name, samples, bank), CASES[name]["type"] in IN_PLACE)
    fastest = min(peers, key=lambda library: peers[library])
    cell = f"{times(peers[fastest] / ours)} {fastest}"
    if name == "quarter turn":
        cell += f", {times(microseconds(quarter_turn_in_augrs(samples)) / ours)} augrs"
    return [ours, cell]
