"""The loader with the `yolo` preset beside Ultralytics' own, on the same files and cores."""

import contextlib
import io
import os
from pathlib import Path
from typing import Any

from ultralytics.cfg import get_cfg
from ultralytics.data import build_dataloader, build_yolo_dataset

import bgmix
from copies import copy_of
from loader import rate
from measure import table, times

SETS = {"pidray-study": "test", "sixray-voc": "train", "opixray-study": "train"}
SIDE = 640
BATCH = 16
SECONDS = 3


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
        with copy_of(data / name, split) as folder:
            source = bgmix.Dataset(folder)
            for cache in False, True:
                preset = {"type": "preset", "name": "yolo"}
                loader = bgmix.Loader(source, preset, size=SIDE, dtype="uint8", cache_bytes=cache << 33)
                ours = rate(loader, SECONDS)  # type: ignore[arg-type]
                peer = ultralytics(folder, list(source.classes), cache)
                rows.append([name, "memory" if cache else "none", ours, peer, times(ours / peer)])
    table("The `yolo` preset at 640, in images a second", ["set", "cache", "bgmix", "Ultralytics", "gain"], rows)
