"""The loader beside PyTorch's, on the same files and cores."""

import os
import statistics
import tempfile
import time
from collections.abc import Iterable, Sized
from pathlib import Path
from typing import Any

import albumentations as A
import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

import bgmix
import painters
from copies import Kind, copy_of
from measure import criterion, table, times

SETS: dict[str, tuple[str, str, Kind, int]] = {
    "SIXray": ("sixray-voc", "train", "linked", 1),
    "SIXray, ten times over": ("sixray-voc", "train", "linked", 10),
    "OPIXray": ("opixray-study", "train", "linked", 1),
    "PIDray as PNG": ("pidray-study", "test", "PNG", 1),
    "PIDray as 16-bit grey PNG": ("pidray-study", "test", "16-bit PNG", 1),
}
BATCH = 16
# The peer's rate does not depend on the size of the set, so it gets no more images than this.
PEER_IMAGES = 640
# bgmix is timed on at least this many.
IMAGES = 3000
MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
FIT = bgmix.Sequence(
    [
        bgmix.BackgroundMixup(),
        {"type": "horizontal_flip", "probability": 0.5},
        {"type": "resize", "width": 512, "height": 512, "keep_aspect": True},
    ]
)


class Scans(Dataset[tuple[torch.Tensor, Any]]):
    def __init__(self, folder: Path, source: bgmix.Source, mode: str, turns: bool = False) -> None:
        """With `turns`, the geometry of the `recommended` preset takes the place of Background Mixup."""
        self.turns = turns
        chosen = range(0, len(source), -(-len(source) // PEER_IMAGES))
        self.paths = [str(folder / source.keys[index]) for index in chosen]
        self.boxes = [source[index].boxes for index in chosen]

        steps = [A.HorizontalFlip(), A.LongestMaxSize(512), A.PadIfNeeded(512, 512, position="top_left", fill=255)]
        if turns:
            affine = A.Affine(scale=(0.8, 1.2), translate_percent=(-0.1, 0.1), rotate=(-45, 45), fill=255, p=0.75)
            steps = [A.RandomRotate90(p=1), affine, *steps]
        if mode != "u8":
            steps.append(A.Normalize(MEAN, STD, max_pixel_value=1))
        self.compose = A.Compose(steps, A.BboxParams("pascal_voc", ["labels"], clip=True))

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, Any]:
        image, boxes = cv2.imread(self.paths[index], cv2.IMREAD_COLOR_RGB), self.boxes[index]
        assert image is not None
        if not self.turns:
            painters.background_mixup(image, boxes.tolist())
        output = self.compose(image=image, bboxes=boxes, labels=np.zeros(len(boxes)))
        return torch.from_numpy(output["image"]).permute(2, 0, 1), output["bboxes"]


def collate(items: list[tuple[torch.Tensor, Any]]) -> tuple[torch.Tensor, list[Any]]:
    images, boxes = zip(*items, strict=True)
    # In a worker, this stacks straight into shared memory.
    return torch.utils.data.default_collate(list(images)).contiguous(), list(boxes)


def rate(loader: Iterable[tuple[Sized, ...]], seconds: float) -> float:
    """Return images a second over whole epochs, after one to warm up."""
    for _ in loader:
        pass
    images, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        images += sum(len(batch[0]) for batch in loader)
    return images / (time.perf_counter() - start)


def pytorch(scans: Scans) -> float:
    """Return the rate at the best number of workers."""
    cores = os.cpu_count() or 1
    return max(
        rate(DataLoader(scans, BATCH, True, num_workers=n, persistent_workers=n > 0, collate_fn=collate), 0.5)
        for n in (0, cores, cores + 1)
    )


def ours(source: bgmix.Source, transform: Any = FIT, **options: Any) -> float:
    """Return the median rate of the epochs after the first."""
    loader = bgmix.Loader(source, transform, size=512, batch_size=BATCH, **options)
    rates = []
    for _ in range(1 + -(-IMAGES // len(source))):
        start = time.perf_counter()
        rates.append(sum(len(batch.images) for batch in loader) / (time.perf_counter() - start))
    return statistics.median(rates[1:])


def first_epoch(source: bgmix.Source, transform: Any, **options: Any) -> float:
    """Return the rate of a new loader's first epoch, with the time that it takes to make the loader."""
    start = time.perf_counter()
    loader = bgmix.Loader(source, transform, size=512, batch_size=BATCH, **options)
    return sum(len(batch.images) for batch in loader) / (time.perf_counter() - start)


def throughput(data: Path | None) -> None:
    if data is None:
        return
    rows = []
    for name, (root, split, kind, copies) in SETS.items():
        with copy_of(data / root, split, kind, copies) as folder:
            source = bgmix.Dataset(folder)
            peer = pytorch(Scans(folder, source, "f32"))
            rates = [ours(source), ours(source, cache_bytes=16 << 30)]
            with tempfile.TemporaryDirectory() as cache:
                # Writing the entries out would go on in the background of the timed epochs.
                for _ in bgmix.Loader(source, size=32, cache_dir=cache):
                    pass
                os.sync()
                rates.append(ours(source, cache_dir=cache))
            row: list[object] = [name, peer, *(f"{own:,.0f} ({times(own / peer)})" for own in rates)]
            own, peer = ours(source, dtype="uint8"), pytorch(Scans(folder, source, "u8"))
            rows.append([*row, f"{own:,.0f} ({times(own / peer)})"])
    header = ["set", "PyTorch", "bgmix", "in memory", "on disk", "bgmix, u8"]
    table("The loader, in images a second", header, rows)


def projection(data: Path | None) -> None:
    if data is None:
        return
    rows = []
    projecting = bgmix.Sequence([{"type": "threat_projection", "probability": 0.5}, *FIT.config["steps"][1:]])
    for root, split, copies in ("sixray-voc", "train", 1), ("sixray-voc", "train", 10), ("pidray-study", "train", 1):
        with copy_of(data / root, split, times=copies) as folder, tempfile.TemporaryDirectory() as parent:
            source, library = bgmix.Dataset(folder), Path(parent, "library")
            bgmix.cut_items(source, library)
            paper = ours(source)
            shares = [ours(source, projecting) / paper, ours(source, projecting, bank=library) / paper]
            rows.append([root, len(source), paper, *(f"{share:.0%}" for share in shares)])
    table("The loader with projection", ["set", "images", "`paper`, a second", "from boxes", "from a library"], rows)


def recommended(data: Path | None) -> None:
    """The peer does only the preset's geometry, since it has no threat projection."""
    if data is None:
        return
    rows = []
    fitted = bgmix.Sequence(["recommended", FIT.config["steps"][-1]])
    for name in "SIXray", "OPIXray", "PIDray as PNG":
        root, split, kind, copies = SETS[name]
        with copy_of(data / root, split, kind, copies) as folder, tempfile.TemporaryDirectory() as parent:
            source, library = bgmix.Dataset(folder), Path(parent, "library")
            peer = pytorch(Scans(folder, source, "f32", turns=True))
            rates = [ours(source, fitted), ours(source, fitted, cache_bytes=16 << 30), first_epoch(source, fitted)]
            bgmix.cut_items(source, library)
            rates.append(first_epoch(source, fitted, bank=library))
            rows.append([name, peer, *(f"{own:,.0f} ({times(own / peer)})" for own in rates)])
    header = ["set", "PyTorch", "bgmix", "in memory", "first epoch", "first epoch, from a library"]
    table("The `recommended` preset, in images a second", header, rows)


def stages(data: Path | None) -> None:
    if data is not None:
        sets = criterion("transforms", "stage")
        rows = [[name, *case.values()] for name, case in sets.items()]
        table("The loader's stages, in µs an image", ["set", *next(iter(sets.values()))], rows)
