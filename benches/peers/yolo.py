"""The loader with the `yolo` preset beside Ultralytics' own, on the same files and cores."""

import contextlib
import io
import os
import tempfile
from pathlib import Path
from typing import Any

from ultralytics.cfg import get_cfg
from ultralytics.data import build_dataloader, build_yolo_dataset

import bgmix
from loader import rate
from measure import table, times

SETS = {"pidray-study": "test", "sixray-voc": "train", "opixray-study": "train"}
SIDE = 640
BATCH = 16
SECONDS = 3


def write_yolo(source: bgmix.Dataset, root: Path, out: Path) -> None:
    """Link the images, and write their boxes."""
    for folder in "images", "labels":
        (out / folder).mkdir()
    for index, key in enumerate(source.keys):
        sample = source[index]
        (out / "images" / f"{index}{Path(key).suffix}").symlink_to(root / key)
        fractions = (sample.boxes / (sample.image.shape[1::-1] * 2)).clip(0, 1)
        rows = [
            f"{label} {(x1 + x2) / 2} {(y1 + y2) / 2} {x2 - x1} {y2 - y1}\n"
            for label, (x1, y1, x2, y2) in zip(sample.labels, fractions, strict=True)
        ]
        (out / "labels" / f"{index}.txt").write_text("".join(rows))


class Images:
    """A loader of Ultralytics, whose batches are dicts, as one of tuples."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __iter__(self) -> Any:
        return ((batch["img"],) for batch in self.loader)


def ultralytics(folder: Path, classes: list[str], cache: bool) -> float:
    """Return the rate at the better of no workers and one a core, without its optional Albumentations step."""
    config = get_cfg(overrides={"imgsz": SIDE, "cache": "ram" if cache else False})
    config.augmentations = []
    data = {"names": dict(enumerate(classes)), "channels": 3}
    with contextlib.redirect_stdout(io.StringIO()):
        dataset = build_yolo_dataset(config, str(folder / "images"), BATCH, data)
    workers = 0, os.cpu_count() or 1
    return max(rate(Images(build_dataloader(dataset, BATCH, count)), SECONDS) for count in workers)


def throughput(data: Path | None) -> None:
    if data is None:
        return
    rows = []
    for name, split in SETS.items():
        source = bgmix.Dataset(data / name, split)
        with tempfile.TemporaryDirectory() as folder:
            write_yolo(source, data / name, Path(folder))
            boxes_only = bgmix.Dataset(folder)
            for cache in False, True:
                preset = {"type": "preset", "name": "yolo"}
                loader = bgmix.Loader(boxes_only, preset, size=SIDE, dtype="uint8", cache_bytes=cache << 33)
                ours = rate(loader, SECONDS)  # type: ignore[arg-type]
                peer = ultralytics(Path(folder), list(source.classes), cache)
                rows.append([name, "memory" if cache else "none", ours, peer, times(ours / peer)])
    table("The `yolo` preset at 640, in images a second", ["set", "cache", "bgmix", "Ultralytics", "gain"], rows)
