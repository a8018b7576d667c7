"""Ultralytics' hyperparameters as a pipeline."""

from typing import Any

from .._transform import Transform
from .._transforms import (
    Affine,
    ColorJitter,
    HorizontalFlip,
    Mixup,
    Mosaic,
    RandomChoice,
    Resize,
    Sequence,
    VerticalFlip,
)

UNSUPPORTED = {
    "perspective": "a scan has no perspective",
    "cutmix": "bgmix has no CutMix",
    "copy_paste": "put bgmix.CopyPaste or ThreatProjection in the config",
    "bgr": "swapping red and blue would turn steel into plastic",
    "rect": "all batches are squares of imgsz",
    "augmentations": "Albumentations cannot run in bgmix's loader",
}
"""The options that must be off, each with the reason."""

LEAST_FACTOR = 0.01
"""The least scale or brightness that bgmix takes. Ultralytics' ranges may reach down to 0."""

MIN_VISIBLE = 0.1
"""An object with no more than this fraction left is dropped, as Ultralytics drops a box."""

MIXUP_ALPHA = (0.39, 0.61)
"""A range with the mean and the variance of Ultralytics' Beta(32, 32)."""

AIR = (255, 255, 255)

LETTERBOX = (114, 114, 114)
"""The grey that Ultralytics lays around a scan to validate or predict. A model that never saw it scores lower."""


def refuse_unsupported(args: Any) -> None:
    """Raise an error for an option that bgmix cannot honour."""
    for name, reason in UNSUPPORTED.items():
        if value := getattr(args, name, None):
            raise ValueError(f"{name}={value!r} cannot be honoured, so leave it out: {reason}")


def pipeline(config: Transform | None, args: Any, channels: int, mixes: bool) -> Transform:
    """Return `config`, and then what `args` ask for. Without `mixes`, Mosaic and Mixup are left out."""
    side = args.imgsz
    scale = _around_one(args.scale) if isinstance(args.scale, int | float) else args.scale
    steps = [] if config is None else [config]
    steps.append(_canvas(side, args.mosaic if mixes else 0))
    steps.append(
        Affine(
            width=side,
            height=side,
            angle=_either_way(args.degrees),
            scale=scale,
            translate=_either_way(args.translate),
            shear=_either_way(args.shear),
            min_visible=MIN_VISIBLE,
            fill=LETTERBOX,
        )
    )
    if mixes and args.mixup:
        steps.append(Mixup(scale=scale, flip_probability=0, alpha=MIXUP_ALPHA, fill=AIR, probability=args.mixup))
    if channels == 3 and (args.hsv_h or args.hsv_s or args.hsv_v):
        steps.append(_jitter(args))
    if args.flipud:
        steps.append(VerticalFlip(probability=args.flipud))
    if args.fliplr:
        steps.append(HorizontalFlip(probability=args.fliplr))
    return Sequence(steps)


def _canvas(side: int, mosaic_probability: float) -> Transform:
    """Return the step that fits each scan to the side: alone, or as one of four."""
    mosaic = Mosaic(width=2 * side, height=2 * side)
    alone = Resize(width=side, height=side, keep_aspect=True)
    if mosaic_probability in (0, 1):
        return mosaic if mosaic_probability else alone
    return RandomChoice([mosaic, alone], weights=[mosaic_probability, 1 - mosaic_probability])


def _jitter(args: Any) -> Transform:
    return ColorJitter(
        hue=_either_way(360 * args.hsv_h),
        saturation=_around_one(args.hsv_s),
        brightness=_around_one(args.hsv_v),
        contrast=1,
        gamma=1,
        keep_air=False,
    )


def _either_way(most: float) -> tuple[float, float]:
    return -most, most


def _around_one(gain: float) -> tuple[float, float]:
    return max(1 - gain, LEAST_FACTOR), 1 + gain
