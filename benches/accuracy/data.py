"""The study's splits, without near-duplicates."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

import bgmix

# Scans whose thumbnails correlate above this may be the same bag scanned again.
SAME_BAG = 0.88
THUMBNAIL = (32, 32)


class Splits(NamedTuple):
    """Disjoint sets of scans. A run trains on the first scans of `train`, so a smaller set lies within a larger."""

    train: bgmix.Source
    held_out: bgmix.Source
    tests: dict[str, bgmix.Source]


@cache
def open_splits(path: Path, tests: tuple[str, ...], held_out: int) -> Splits:
    """Shuffle the split `train`, and hold out its last scans for choosing recipes."""
    *scored, train = without_duplicates([bgmix.Dataset(path, name) for name in (*tests, "train")])
    if held_out >= len(train):
        raise ValueError(f"{path}: {held_out} scans cannot be held out of {len(train)} distinct ones")
    order = np.random.RandomState(0).permutation(len(train)).tolist()
    return Splits(
        train=train.select(order[:-held_out]),
        held_out=train.select(order[-held_out:]),
        tests=dict(zip(tests, scored, strict=True)),
    )


def without_duplicates(sources: list[bgmix.Source]) -> list[bgmix.Source]:
    """Keep only the first of the scans that look alike, mirrored or not, across all the sources."""
    kept = np.empty((sum(map(len, sources)), np.prod(THUMBNAIL)), np.float32)
    count = 0

    def is_new(sample: bgmix.Sample) -> bool:
        nonlocal count
        thumbnail = _thumbnail(sample)
        mirrors = np.stack([thumbnail.ravel(), thumbnail[:, ::-1].ravel()], 1)
        if (kept[:count] @ mirrors > SAME_BAG).any():
            return False
        kept[count] = thumbnail.ravel()
        count += 1
        return True

    return [source.select(index for index in range(len(source)) if is_new(source[index])) for source in sources]


def without_masks(source: bgmix.Source) -> bgmix.Source:
    scans = (source[index] for index in range(len(source)))
    return bgmix.Samples([(scan.image, scan.boxes, scan.labels) for scan in scans], source.classes)


def _thumbnail(sample: bgmix.Sample) -> NDArray[np.float32]:
    """A small grey copy with mean 0 and length 1, so that a dot product is a correlation."""
    small = cv2.resize(sample.image.mean(2, dtype=np.float32), THUMBNAIL, interpolation=cv2.INTER_AREA)
    centred: NDArray[np.float32] = (small - small.mean()).astype(np.float32)
    centred /= np.linalg.norm(centred)
    return centred
