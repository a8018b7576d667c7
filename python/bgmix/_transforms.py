"""A class with keywords for each transform. It only spells out a config; omitted keywords take its defaults."""

import json
from collections.abc import Iterable, Mapping
from collections.abc import Sequence as SequenceOf
from typing import Any, Literal

from ._transform import Config, Transform

Range = float | SequenceOf[float]
"""Low and high, both included, or one number."""
Color = SequenceOf[int]
"""Red, green and blue, where 255 is white."""
Blend = Literal["alpha", "transmit"]


def _node(kind: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Make a config from the keywords that were given, among a constructor's `locals()`."""
    keys = {name: value for name, value in arguments.items() if name not in ("self", "__class__")}
    return {"type": kind} | {name: value for name, value in keys.items() if value is not None}


def _as_given(config: Config) -> dict[str, Any]:
    return dict(json.loads(Transform(config)._json))


class SelfPatchMixup(Transform):
    """Blend patches of the background into other places, objects included.

    Omitted keywords take the paper's values: `patches=(1, 5)`, `alpha=(0.1, 0.3)` and
    `size=(0.6, 0.8)` of each side.
    """

    def __init__(
        self,
        *,
        patches: Range | None = None,
        alpha: Range | None = None,
        size: Range | Mapping[str, Range] | None = None,
        blend: Blend | None = None,
        content_aware: bool | None = None,
        protect: Literal["boxes", "masks"] | None = None,
        source: Literal["background", "other_image", "foreground"] | None = None,
        feather: float | None = None,
        max_occlusion: float | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("self_patch_mixup", locals()))


class ColorPatchMixup(Transform):
    """Blend rectangles of flat colour in anywhere.

    Omitted keywords take the paper's values: `patches=(1, 5)`, `alpha=(0.7, 0.9)`,
    `size=(0.2, 0.4)` of each side, and uniform colours.
    """

    def __init__(
        self,
        *,
        patches: Range | None = None,
        alpha: Range | None = None,
        size: Range | Mapping[str, Range] | None = None,
        blend: Blend | None = None,
        colors: Literal["uniform", "materials"] | SequenceOf[Color] | None = None,
        feather: float | None = None,
        max_occlusion: float | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("color_patch_mixup", locals()))


class BackgroundMixup(Transform):
    """With equal chance `SelfPatchMixup`, `ColorPatchMixup`, or one after the other.

    Each part then runs only with its probability, 0.4 and 0.2 in the paper, so by default 63% of
    images stay as they are. Set both probabilities to 1 to change every image.
    """

    def __init__(
        self,
        *,
        self_patch: SelfPatchMixup | Mapping[str, Any] | None = None,
        color_patch: ColorPatchMixup | Mapping[str, Any] | None = None,
        self_patch_probability: float | None = None,
        color_patch_probability: float | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        keys = dict(locals())
        for name, kind in ("self_patch", SelfPatchMixup), ("color_patch", ColorPatchMixup):
            if isinstance(keys[name], kind):
                keys[name] = {key: value for key, value in keys[name].config.items() if key != "type"}
        super().__init__(_node("background_mixup", keys))


class ThreatProjection(Transform):
    """Multiply items from a bank into the bag, and add their labels."""

    def __init__(
        self,
        *,
        items: Range | None = None,
        scale: Range | None = None,
        angle: Range | None = None,
        flip_probability: float | None = None,
        difficulty: float | None = None,
        classes: SequenceOf[str] | Mapping[str, float] | None = None,
        balanced: bool | None = None,
        substitute: bool | None = None,
        power: Range | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("threat_projection", locals()))


class Overlay(Transform):
    """Multiply a second bag from a bank over the image, and join the labels."""

    def __init__(
        self,
        *,
        scale: Range | None = None,
        flip_probability: float | None = None,
        alpha: Range | None = None,
        max_occlusion: float | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("overlay", locals()))


class Occlude(Transform):
    """Multiply pieces of the bag's own clutter over labelled items."""

    def __init__(
        self,
        *,
        patches: Range | None = None,
        size: Range | None = None,
        alpha: Range | None = None,
        max_occlusion: float | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("occlude", locals()))


class ColorJitter(Transform):
    """Change hue, saturation, brightness, contrast and gamma. By default air stays air."""

    def __init__(
        self,
        *,
        hue: Range | None = None,
        saturation: Range | None = None,
        brightness: Range | None = None,
        contrast: Range | None = None,
        gamma: Range | None = None,
        keep_air: bool | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("color_jitter", locals()))


class Noise(Transform):
    """Add noise that grows where less of the beam gets through."""

    def __init__(
        self,
        *,
        strength: Range | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("noise", locals()))


class RandomErasing(Transform):
    """Fill rectangles with one colour, and drop the objects that they hide."""

    def __init__(
        self,
        *,
        patches: Range | None = None,
        size: Range | Mapping[str, Range] | None = None,
        fill: Color | None = None,
        min_visible: float | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("random_erasing", locals()))


class Mixup(Transform):
    """Blend in a second image from a bank, and join the labels."""

    def __init__(
        self,
        *,
        scale: Range | None = None,
        flip_probability: float | None = None,
        alpha: Range | None = None,
        fill: Color | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("mixup", locals()))


class CopyPaste(Transform):
    """Paste objects of a second image from a bank, with their labels."""

    def __init__(
        self,
        *,
        objects: Range | None = None,
        min_visible: float | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("copy_paste", locals()))


class HorizontalFlip(Transform):
    """Swap left and right."""

    def __init__(self, *, probability: float | None = None, white_level: float | None = None) -> None:
        super().__init__(_node("horizontal_flip", locals()))


class VerticalFlip(Transform):
    """Swap top and bottom."""

    def __init__(self, *, probability: float | None = None, white_level: float | None = None) -> None:
        super().__init__(_node("vertical_flip", locals()))


class QuarterTurn(Transform):
    """Turn anticlockwise by a number of right angles."""

    def __init__(
        self,
        *,
        turns: Range | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("quarter_turn", locals()))


class Affine(Transform):
    """Turn, scale, shear and shift about the centre. What comes into view is the scan's own air."""

    def __init__(
        self,
        *,
        angle: Range | None = None,
        scale: Range | None = None,
        translate: Range | None = None,
        shear: Range | None = None,
        width: int | None = None,
        height: int | None = None,
        boxes: Literal["shape", "ellipse", "corners"] | None = None,
        min_visible: float | None = None,
        fill: Color | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("affine", locals()))


class Mosaic(Transform):
    """Lay the image and three more from a bank around a point, and join the labels."""

    def __init__(
        self,
        *,
        width: int | None = None,
        height: int | None = None,
        min_visible: float | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("mosaic", locals()))


class Resize(Transform):
    """Resize to `width` and `height`, or to one of the lengths in `short_side`."""

    def __init__(
        self,
        *,
        width: int | None = None,
        height: int | None = None,
        keep_aspect: bool | None = None,
        short_side: SequenceOf[int] | None = None,
        max_long_side: int | None = None,
        antialias: bool | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("resize", locals()))


class RandomCrop(Transform):
    """Cut out a rectangle. It needs `width` and `height`."""

    def __init__(
        self,
        *,
        width: Range | None = None,
        height: Range | None = None,
        min_visible: float | None = None,
        keep_object: bool | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("random_crop", locals()))


class Pad(Transform):
    """Enlarge the canvas to at least `width` and `height`."""

    def __init__(
        self,
        *,
        width: int | None = None,
        height: int | None = None,
        position: Literal["top_left", "center", "random"] | None = None,
        fill: Color | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("pad", locals()))


class RandomChoice(Transform):
    """Exactly one of several transforms or configs, by weight if `weights` are given."""

    def __init__(
        self,
        choices: Iterable[Config],
        *,
        weights: Iterable[float] | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        configs = [_as_given(choice) for choice in choices]
        if weights is not None:
            weights = list(weights)
            if len(weights) != len(configs):
                raise ValueError(f"there are {len(weights)} weights for {len(configs)} choices")
            configs = [config | {"weight": weight} for config, weight in zip(configs, weights, strict=True)]
        keys = {"choices": configs, "probability": probability, "white_level": white_level}
        super().__init__(_node("random_choice", keys))


class Sequence(Transform):
    """Transforms or configs in order, each on what the one before left."""

    def __init__(
        self, steps: Iterable[Config], *, probability: float | None = None, white_level: float | None = None
    ) -> None:
        configs = [_as_given(step) for step in steps]
        super().__init__(_node("sequence", {"steps": configs, "probability": probability, "white_level": white_level}))
