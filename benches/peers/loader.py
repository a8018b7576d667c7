"""The loader beside PyTorch's, on the same files and cores."""

import os
import subprocess
import time
from collections.abc import Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import albumentations as A
import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

import bgmix
import painters
from measure import criterion, example, table, times
from transforms import libraries

SETS = {"pidray-yolo-seg": "test", "sixray-voc": "train", "opixray-yolo": "test", "battery-txt": "all"}
MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
FIT = bgmix.Sequence(
    [
        bgmix.BackgroundMixup(),
        {"type": "horizontal_flip", "probability": 0.5},
        {"type": "resize", "width": 512, "height": 512, "keep_aspect": True},
    ]
)


class Scans(Dataset[tuple[torch.Tensor, Any]]):
    def __init__(self, folder: Path, source: bgmix.Source, mode: str) -> None:
        self.paths = [str(folder / key) for key in source.keys]
        self.boxes = [source[index].boxes for index in range(len(source))]
        self.mode = mode
        steps = [A.HorizontalFlip(), A.LongestMaxSize(512), A.PadIfNeeded(512, 512, position="top_left", fill=255)]
        if mode == "dino":
            steps = libraries(1, 1)["DINO pipeline"][0]
        if mode != "u8":
            steps.append(A.Normalize(MEAN, STD, max_pixel_value=1))
        self.compose = A.Compose(steps, A.BboxParams("pascal_voc", ["labels"], clip=True))

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, Any]:
        image, boxes = cv2.imread(self.paths[index], cv2.IMREAD_COLOR_RGB), self.boxes[index]
        assert image is not None
        if self.mode != "dino":
            painters.background_mixup(image, boxes.tolist())
        output = self.compose(image=image, bboxes=boxes, labels=np.zeros(len(boxes)))
        return torch.from_numpy(output["image"]).permute(2, 0, 1), output["bboxes"]


def collate(items: list[tuple[torch.Tensor, Any]]) -> tuple[torch.Tensor, list[Any]]:
    images, boxes = zip(*items, strict=True)
    if len({image.shape for image in images}) == 1:
        # In a worker, this stacks straight into shared memory.
        return torch.utils.data.default_collate(list(images)).contiguous(), list(boxes)
    batch = torch.zeros(len(images), *np.max([image.shape for image in images], 0))
    for slot, image in zip(batch, images, strict=True):
        slot[:, : image.shape[1], : image.shape[2]] = image
    return batch, list(boxes)


def rate(loader: Iterable[tuple[Sized, ...]], seconds: float) -> float:
    """Return images a second over whole epochs, after one to warm up."""
    for _ in loader:
        pass
    images, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        images += sum(len(batch[0]) for batch in loader)
    return images / (time.perf_counter() - start)


def pytorch(scans: Scans) -> tuple[float, int]:
    """Return the rate at the best number of workers, and that number."""
    cores = os.cpu_count() or 1
    return max(
        (rate(DataLoader(scans, 16, True, num_workers=n, persistent_workers=n > 0, collate_fn=collate), 0.5), n)
        for n in {0, cores, cores + 1}
    )


def rust(folder: Path, split: str, epochs: int, *options: object) -> float:
    command = example("throughput", folder, "--split", split, "--epochs", epochs, *options)
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-2])


def throughput(data: Path | None) -> None:
    if data is None:
        return
    rows, scaling = [], []
    for name, split in SETS.items():
        folder, source = data / name, bgmix.Dataset(data / name, split)
        epochs = max(8, 600 // len(source))
        peers = {mode: pytorch(Scans(folder, source, mode)) for mode in ("f32", "u8")}
        cases = [("f32", "f32", []), ("f32, cached", "f32", ["--cache"]), ("u8", "u8", ["--u8"])]
        if name == "pidray-yolo-seg":
            peers["dino"] = pytorch(Scans(folder, source, "dino"))
            cases.append(("DINO pipeline", "dino", ["--config", "dino"]))
        for output, mode, options in cases:
            ours, (peer, workers) = rust(folder, split, epochs, *options), peers[mode]
            rows.append([name, output, ours, peer, workers, times(ours / peer)])
        arguments = folder, split, epochs, "--threads"
        one, two = rust(*arguments, 1), rust(*arguments, 2)
        # Two processes that share nothing show how far the machine itself scales.
        with ThreadPoolExecutor() as pool:
            apart = sum(future.result() for future in [pool.submit(rust, *arguments, 1) for _ in range(2)])
        python = rate(bgmix.Loader(source, FIT, size=512, threads=2), 1.5)  # type: ignore[arg-type]
        scaling.append([name, one, two, times(two / one), times(apart / one), python, f"{python / two:.0%}"])
    table("The loader, in images a second", ["set", "output", "bgmix", "PyTorch", "its workers", "gain"], rows)
    header = ["set", "one thread", "two threads", "gain", "gain of two processes", "two threads, from Python", "share"]
    table("Threads and Python, in images a second", header, scaling)


def stages(data: Path | None) -> None:
    if data is not None:
        sets = criterion("transforms", "stage")
        rows = [[name, *case.values()] for name, case in sets.items()]
        table("The loader's stages, in µs an image", ["set", *next(iter(sets.values()))], rows)
