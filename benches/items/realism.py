"""Train a small classifier to tell projected items from real ones, as RWSC-Fusion asks inspectors to.

    python benches/items/realism.py path/to/sixray-voc

Both kinds are cropped by one rule: a square around the middle of the box, at the scan's own scale.
The classifier learns on `train`, with items from `train`, and is scored on `val`, with items from
`val`. Scans of `val` that are also in `train` are left out. Its lead is its accuracy less 50%.

As a control, it also tells all real items from the real crops of just those that were projected.
That lead comes from the choice of items alone, and no way of painting them can remove it.
"""

import argparse
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

import bgmix

SIDE = 64
WIDTHS = (16, 32, 48, 64)
EPOCHS = 12
BATCH = 64
LEARNING_RATE = 3e-3
SEEDS = 5

Crops = NDArray[np.uint8]


def crop(image: NDArray[Any], box: NDArray[Any]) -> Crops:
    """Return the square around the middle of the box, kept inside the image."""
    middle = (box[:2] + box[2:]) / 2
    left, top = np.clip(middle - SIDE / 2, 0, np.array(image.shape[1::-1]) - SIDE).astype(int)
    return image[top : top + SIDE, left : left + SIDE].copy()


def make_crops(source: bgmix.Source, project: bgmix.Transform, copies: int) -> dict[str, Crops]:
    """Return crops of the real items, of projected ones, and of those where they really lay."""
    real: dict[tuple[str, int], Crops] = {}
    projected = []
    origins = []
    keys = source.keys
    for index in range(len(source)):
        sample = source[index]
        real |= {(keys[index], number): crop(sample.image, box) for number, box in enumerate(sample.boxes)}
        for copy in range(copies):
            out = project(*sample[:3], bank=source, seed=0, epoch=copy, index=index)
            projected += [crop(out.image, box) for box in out.boxes[len(sample.boxes) :]]
            assert out.plan is not None
            origins += [(op["image"], op["object"]) for op in out.plan.ops]
    crops = {"real": list(real.values()), "projected": projected, "control": [real[origin] for origin in origins]}
    return {kind: np.stack(each) for kind, each in crops.items()}


def classifier() -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in zip((3, *WIDTHS), WIDTHS, strict=False):
        layers += [nn.Conv2d(before, after, 3, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(WIDTHS[-1], 1))


def as_tensor(crops: Crops) -> torch.Tensor:
    return torch.from_numpy(crops).permute(0, 3, 1, 2) / 255 - 0.5


def accuracy(train: Sequence[Crops], test: Sequence[Crops], seed: int) -> float:
    """Return the mean of the accuracies on real and on projected crops."""
    torch.manual_seed(seed)
    model = classifier()
    kinds = [as_tensor(crops) for crops in train]
    steps = EPOCHS * 2 * len(kinds[0]) // BATCH
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps)
    is_projected = torch.arange(2.0).repeat_interleave(BATCH // 2)
    for step in range(steps):
        batch = torch.cat([kind[torch.randint(len(kind), (BATCH // 2,))] for kind in kinds])
        batch = (batch.flip(3) if step % 8 < 4 else batch).rot90(step, (2, 3))
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(batch)[:, 0], is_projected).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    model.eval()
    with torch.no_grad():
        real, projected = (float((model(as_tensor(crops)) > 0).float().mean()) for crops in test)
    return (1 - real + projected) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--config", default={"type": "threat_projection", "items": 1})
    arguments = parser.parse_args()
    project = bgmix.Transform(arguments.config)
    train = bgmix.Dataset(arguments.dataset, "train")
    val = bgmix.Dataset(arguments.dataset, "val")

    def digest(source: bgmix.Source, index: int) -> bytes:
        return hashlib.sha256(source[index].image.tobytes()).digest()

    seen = {digest(train, index) for index in range(len(train))}
    unseen = val.select(index for index in range(len(val)) if digest(val, index) not in seen)
    sets = make_crops(train, project, copies=1), make_crops(unseen, project, copies=3)
    for kind in "projected", "control":
        learnt, scored = ((crops["real"], crops[kind]) for crops in sets)
        leads = [100 * accuracy(learnt, scored, seed) - 50 for seed in range(SEEDS)]
        print(
            f"{kind}: a lead of {np.mean(leads):.1f} points ({min(leads):.1f} to {max(leads):.1f} over {SEEDS} seeds)"
        )


if __name__ == "__main__":
    main()
