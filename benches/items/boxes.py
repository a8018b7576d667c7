"""Measure the boxes that `affine` gives objects without masks, against those of PIDray's polygons.

python benches/items/boxes.py path/to/pidray-study test
"""

import argparse
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bgmix

RULES = ["corners", "ellipse", "shape"]
TURNS = 4

# So large that nothing leaves the image.
TURN = {"type": "affine", "scale": 1, "translate": 0, "width": 2048, "height": 2048}


def iou(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    shared = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(0).prod(1)
    return np.asarray(shared / ((a[:, 2:] - a[:, :2]).prod(1) + (b[:, 2:] - b[:, :2]).prod(1) - shared))


def tight_box(mask: NDArray[np.uint8], matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the box around the centres of a mask's pixels under a map, and half a pixel more."""
    ys, xs = np.nonzero(mask)
    points = matrix @ [xs + 0.5, ys + 0.5, np.ones(len(xs))]
    return np.concatenate([points.min(1) - 0.5, points.max(1) + 0.5])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("split")
    arguments = parser.parse_args()
    dataset = bgmix.Dataset(arguments.dataset, arguments.split)
    scores: dict[str, list[float]] = {rule: [] for rule in RULES}
    for index in range(len(dataset)):
        sample = dataset[index]
        if sample.masks is None or not sample.masks.any((1, 2)).all():
            continue
        for epoch in range(TURNS):
            truth = None
            for rule in RULES:
                out = bgmix.Transform(TURN | {"boxes": rule})(
                    sample.image, sample.boxes, seed=0, epoch=epoch, index=index
                )
                assert out.plan is not None
                if truth is None:
                    truth = np.array([tight_box(mask, np.array(out.plan.ops[0]["matrix"])) for mask in sample.masks])
                scores[rule].extend(iou(out.boxes, truth))
    for rule, values in scores.items():
        print(
            f"{rule}: mean IoU {np.mean(values):.3f}, {np.mean(np.less(values, 0.5)):.1%} below 0.5, of {len(values)}"
        )


if __name__ == "__main__":
    main()
