"""One training run."""

import math
import time
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch

import bgmix
import data
from detector import Detector
from scoring import RESAMPLES, as_input, score

BATCH = 16
LEARNING_RATE = 2e-3
WARM_UP_STEPS = 30


@dataclass(frozen=True)
class Run:
    """What tells one run from another. In the `search` stage a held-out part of `train` is scored."""

    dataset: str
    stage: str
    arm: str
    seed: int
    size: int
    epochs: int
    clean_epochs: int
    config: dict[str, Any]


@cache
def _splits(path: Path, train: str, scored: str, stage: str) -> tuple[data.Splits, bgmix.Source | None]:
    splits = data.open_splits(path, train, scored)
    return (data.hold_out(splits.train), None) if stage == "search" else (splits, data.clutter(splits.scored))


def train_and_score(run: Run, path: Path, split_names: tuple[str, str]) -> dict[str, Any]:
    """Train with the arm on top of flip and resize. A seed fixes the first weights and the order."""
    splits, cluttered = _splits(path, *split_names, run.stage)
    start = time.process_time()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_num_threads(1)
    torch.manual_seed(run.seed)
    model = Detector(len(splits.train.classes)).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    resize = {"type": "resize", "width": run.size, "height": run.size}
    base = [{"type": "horizontal_flip", "probability": 0.5}, resize]
    options: dict[str, Any] = {"layout": "nhwc", "drop_last": True, "threads": 1, "cache_bytes": 2 << 30}
    augmented, clean = (
        bgmix.Loader(splits.train, bgmix.Sequence(steps), batch_size=BATCH, seed=run.seed, **options)
        for steps in ([run.config, *base], base)
    )
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, LEARNING_RATE, weight_decay=0.05, fused=True)
    steps = run.epochs * len(augmented)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARM_UP_STEPS, 1) * (1 + math.cos(math.pi * step / steps)) / 2
    )
    model.train()
    for epoch in range(run.epochs):
        for batch in (clean if epoch >= run.epochs - run.clean_epochs else augmented).epoch(epoch):
            boxes = [torch.from_numpy(boxes).to(device) for boxes in batch.boxes]
            labels = [torch.from_numpy(labels).to(device) for labels in batch.labels]
            optimizer.zero_grad()
            model.loss(as_input(batch, device), boxes, labels).backward()
            optimizer.step()
            schedule.step()

    result = asdict(run) | {"images": [len(splits.train), len(splits.scored)], "device": device.type}
    result["cpu_seconds"] = round(time.process_time() - start)
    if cluttered is None:
        return result | score(model, splits.scored, resize, 0)
    result |= score(model, splits.scored, resize, RESAMPLES)
    return result | {"synthetic_clutter": score(model, cluttered, resize, RESAMPLES)}
