"""Measure the cutter against PIDray's polygons, which it is not shown.

    python benches/items/cuts.py path/to/pidray-study test

Each item's loss of transmission is compared with that inside its polygon, as the sum of minima over
the sum of maxima. The truth has a ground of its own, read around the polygon.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import bgmix

GOOD = 0.7
GROUND_MARGIN = 5
GROUND_PERCENTILE = 67

AS_IT_IS = {"type": "threat_projection", "items": 1, "scale": 1, "angle": 0, "flip_probability": 0}


def true_loss(image: NDArray[Any], mask: NDArray[Any]) -> NDArray[Any]:
    """Return the loss inside the mask, against the brighter part of what lies around its box."""
    x, y, width, height = cv2.boundingRect(mask)
    window = np.s_[
        max(y - GROUND_MARGIN, 0) : y + height + GROUND_MARGIN, max(x - GROUND_MARGIN, 0) : x + width + GROUND_MARGIN
    ]
    ground = np.percentile(image[window][mask[window] == 0], GROUND_PERCENTILE, axis=0)
    return np.asarray((1 - np.minimum(image / ground, 1).mean(2)) * mask)


def cut_loss(bank: bgmix.Source, label: int) -> NDArray[Any] | None:
    """Return the loss of the item as it is painted on white where it lay, or None if it is not used."""
    white = np.ones(bank[0].image.shape, np.float32)
    drawn = bgmix.Transform(AS_IT_IS | {"classes": [str(label)]})(white, bank=bank, seed=0).plan
    assert drawn is not None
    if not drawn.ops:
        return None
    plan = drawn.to_dict()
    rows, lefts, rights = np.transpose(plan["outlines"][0]["item"]["cutout"]["shape"])
    plan["ops"][0]["center"] = [(lefts.min() + rights.max()) / 2, (rows.min() + rows.max() + 1) / 2]
    painted = bgmix.replay(bgmix.Plan(json.dumps(plan)), white, bank=bank).image
    return np.asarray(1 - painted.mean(2))


def scores(dataset: bgmix.Dataset, with_masks: bool) -> Iterator[tuple[str, float | None]]:
    """Yield each object's class, and its score if it is used."""
    for index in range(len(dataset)):
        sample = dataset[index]
        image = np.dstack([sample.image] * 3) if sample.image.ndim == 2 else sample.image
        if sample.masks is None:
            continue
        # Each object is a class of its own, so that it can be asked for among its neighbours.
        bank = bgmix.Samples([(image, sample.boxes, range(len(sample.boxes)), sample.masks if with_masks else None)])
        for number, (label, mask) in enumerate(zip(sample.labels, sample.masks, strict=True)):
            found = cut_loss(bank, number)
            if found is None:
                yield dataset.classes[label], None
                continue
            truth = true_loss(image, mask)
            yield dataset.classes[label], np.minimum(found, truth).sum() / np.maximum(found, truth).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("split")
    arguments = parser.parse_args()
    dataset = bgmix.Dataset(arguments.dataset, arguments.split)
    for name, with_masks in ("boxes", False), ("masks", True):
        results = list(scores(dataset, with_masks))
        used = [(label, score) for label, score in results if score is not None]
        good = np.mean([score >= GOOD for _, score in used])
        print(f"from {name}: {len(used)} of {len(results)} used, of which {good:.1%} reach {GOOD}")
        print(
            "  " + ", ".join(f"{label} {count}" for label, count in sorted(Counter(label for label, _ in used).items()))
        )


if __name__ == "__main__":
    main()
