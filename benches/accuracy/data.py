"""The study's splits, without duplicates, and a cluttered copy of the scored one."""

import json
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

import bgmix

# Pairs above this correlation are, by eye, the same bag scanned again.
SAME_BAG = 0.88
HELD_OUT_SHARE = 0.25


class Splits(NamedTuple):
    train: bgmix.Source
    scored: bgmix.Source


def open_splits(path: Path, train: str, scored: str) -> Splits:
    """Keep one image of each group of duplicates, in the scored split if the group has one there."""
    kept: list[NDArray[np.float32]] = []

    def is_new(sample: bgmix.Sample) -> bool:
        thumbnail = cv2.resize(sample.image.mean(2, dtype=np.float32), (32, 32), interpolation=cv2.INTER_AREA)
        centred = (thumbnail - thumbnail.mean()).astype(np.float32)
        centred /= np.linalg.norm(centred)
        mirrors = np.stack([centred.ravel(), centred[:, ::-1].ravel()], 1)
        if kept and (np.stack(kept) @ mirrors).max() > SAME_BAG:
            return False
        kept.append(centred.ravel())
        return True

    sources = [bgmix.Dataset(path, name) for name in (scored, train)]
    unique = [source.select(index for index in range(len(source)) if is_new(source[index])) for source in sources]
    return Splits(train=unique[1], scored=unique[0])


def hold_out(train: bgmix.Source) -> Splits:
    """Divide the training images, for choosing recipes."""
    order = np.random.RandomState(0).permutation(len(train)).tolist()
    held = round(HELD_OUT_SHARE * len(train))
    return Splits(train=train.select(sorted(order[held:])), scored=train.select(sorted(order[:held])))


def clutter(scored: bgmix.Source) -> bgmix.Source:
    """Multiply two threat-free parts of other scored bags over each image's first item."""
    draw = bgmix.SelfPatchMixup(source="other_image", blend="transmit", content_aware=True, patches=1, alpha=0.7)
    twice = bgmix.Sequence([draw, draw])
    samples = []
    for index in range(len(scored)):
        image, boxes, labels = scored[index][:3]
        others = scored.select(other for other in range(len(scored)) if other != index)
        drawn = twice(image, boxes, labels, seed=0, index=index, bank=others).plan
        assert drawn is not None
        plan = drawn.to_dict()
        for op in plan["ops"]:
            size = np.array(op["to"][2:])
            corner = np.clip((boxes[0, :2] + boxes[0, 2:] - size) / 2, 0, np.array(image.shape[1::-1]) - size)
            op["to"][:2] = corner.astype(int).tolist()
        samples.append(bgmix.replay(bgmix.Plan(json.dumps(plan)), image, boxes, labels, bank=others))
    return bgmix.Samples(samples, scored.classes)
