"""One training run."""

import math

import torch

import bgmix
from design import Run
from detector import Detector, as_input
from schema import BATCH, Config

BACKBONE_RATE = 5e-4
HEAD_RATE = 2e-3
WEIGHT_DECAY = 0.05
WARM_UP_STEPS = 50
# The share of the epochs in which a run's `closing` config takes over.
CLOSING_SHARE = 0.15
CACHE_BYTES = 2 << 30


def train(run: Run, scans: bgmix.Source) -> Detector:
    """Train on the scans, which are also the only donors. A seed fixes the first weights and the order."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(run.seed)
    model = Detector(len(scans.classes)).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    loader = _loader(run, scans)
    steps = run.epochs * len(loader)

    def rate(step: int) -> float:
        warm_up = min((step + 1) / WARM_UP_STEPS, 1)
        return warm_up * (1 + math.cos(math.pi * step / steps)) / 2

    groups = [
        {"params": model.backbone.parameters(), "lr": BACKBONE_RATE},
        {"params": model.head.parameters(), "lr": HEAD_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)
    model.train()
    for epoch in range(run.epochs):
        for batch in loader.epoch(epoch):
            boxes = [torch.from_numpy(boxes).to(device) for boxes in batch.boxes]
            labels = [torch.from_numpy(labels).to(device) for labels in batch.labels]
            optimizer.zero_grad()
            model.loss(as_input(batch, device), boxes, labels).backward()
            optimizer.step()
            schedule.step()
    return model.eval()  # type: ignore[no-any-return]


def _loader(run: Run, scans: bgmix.Source) -> bgmix.Loader:
    def viewed(config: Config) -> bgmix.Transform:
        return bgmix.Sequence([config, run.train_view])

    closing_epoch = round((1 - CLOSING_SHARE) * run.epochs)
    return bgmix.Loader(
        scans,
        viewed(run.config),
        transform_from={closing_epoch: viewed(run.closing)} if run.closing else None,
        balanced=run.balanced,
        seed=run.seed,
        batch_size=BATCH,
        layout="nhwc",
        drop_last=True,
        threads=1,
        cache_bytes=CACHE_BYTES,
    )
