"""Copies of real sets as YOLO boxes: as they are, as PNG files, or many times over."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

import bgmix

Kind = Literal["linked", "PNG", "16-bit PNG"]


@contextmanager
def copy_of(root: Path, split: str, kind: Kind = "linked", times: int = 1) -> Iterator[Path]:
    source = bgmix.Dataset(root, split)
    noise = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        images, labels = Path(folder, "images"), Path(folder, "labels")
        images.mkdir()
        labels.mkdir()
        Path(folder, "classes.txt").write_text("\n".join(source.classes))
        for index, key in enumerate(source.keys):
            sample = source[index]
            for stem in (f"{index}_{copy}" for copy in range(times)):
                (labels / f"{stem}.txt").write_text(rows(sample))
                if kind == "linked":
                    (images / f"{stem}{Path(key).suffix}").symlink_to(root / key)
                elif kind == "PNG":
                    cv2.imwrite(str(images / f"{stem}.png"), sample.image[..., ::-1])
                else:
                    # A scanner's low bits are noise, which does not compress.
                    low_bits = noise.integers(0, 256, sample.image.shape[:2], np.uint16)
                    cv2.imwrite(str(images / f"{stem}.png"), sample.image[..., 1].astype(np.uint16) << 8 | low_bits)
        yield Path(folder)


def rows(sample: bgmix.Sample) -> str:
    fractions = (sample.boxes / (sample.image.shape[1::-1] * 2)).clip(0, 1)
    return "".join(
        f"{label} {(x1 + x2) / 2} {(y1 + y2) / 2} {x2 - x1} {y2 - y1}\n"
        for label, (x1, y1, x2, y2) in zip(sample.labels, fractions, strict=True)
    )
