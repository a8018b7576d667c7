"""Transforms. Each class only spells out a config, which the Rust core checks and runs."""

import json
import os
from collections.abc import Iterable, Mapping
from collections.abc import Sequence as SequenceOf
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray

from . import _native
from ._bank import Bank, native_bank
from ._sample import Attributes, Sample, pack, unpack
from ._source import Source

Config = Mapping[str, Any] | str | os.PathLike[str] | _native.Transform
"""A config as a dict, a JSON file, a preset's name or a transform."""

Range = float | SequenceOf[float]
Blend = Literal["alpha", "transmit"]


def to_json(value: object) -> str:
    """Write a config that may hold transforms and NumPy values."""

    def plain(item: Any) -> Any:
        if isinstance(item, Transform):
            return item.config
        if isinstance(item, Mapping):
            return dict(item)
        if hasattr(item, "tolist"):
            return item.tolist()
        raise TypeError(f"a config cannot hold {item!r}")

    return json.dumps(value, default=plain, allow_nan=False)


def _node(kind: str, **keys: object) -> dict[str, object]:
    return {"type": kind} | {key: value for key, value in keys.items() if value is not None}


def _restore(cls: type["Transform"], text: str) -> "Transform":
    transform = cls.__new__(cls)
    Transform.__init__(transform, json.loads(text))
    return transform


class Transform(_native.Transform):
    """Any pipeline, from a config: a dict, a JSON file, or a preset's name such as "physical".

    `apply` works in place. Calling the transform returns a new `Sample`.
    """

    def __init__(self, config: Config) -> None:
        if isinstance(config, str) and config.isidentifier():
            self._json = to_json(_node("preset", name=config))
        elif isinstance(config, str | os.PathLike):
            self._json = self._read(config)
        else:
            self._json = to_json(config)
        self._configure(self._json)

    @property
    def config(self) -> dict[str, Any]:
        """A copy of the config."""
        return dict(json.loads(self._json))

    def __call__(
        self,
        image: NDArray[Any],
        boxes: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        masks: ArrayLike | None = None,
        crowd: ArrayLike | None = None,
        *,
        seed: int | None = None,
        epoch: int = 0,
        index: int = 0,
        bank: Source | Bank | None = None,
        attributes: Attributes | None = None,
        bgr: bool = False,
        white_level: float | None = None,
        has_alpha: bool | None = None,
    ) -> Sample:
        """Return a new image and labels, and leave the inputs alone.

        `bank` holds the donor images of Mixup, Copy-Paste and threat projection. `attributes` has a
        dict for each object, which stays with it. The other keywords are those of `apply`.
        """
        packed = pack(
            image, boxes, labels, masks, crowd, attributes=attributes, white_level=white_level, has_alpha=has_alpha
        )
        return unpack(*self._call(packed, (seed, epoch, index), None if bank is None else native_bank(bank), bgr))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self._json), self.__dict__

    def __repr__(self) -> str:
        return f"Transform({self.config})"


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
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("self_patch_mixup", **_keywords(locals())))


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
        colors: Literal["uniform", "materials"] | SequenceOf[SequenceOf[int]] | None = None,
        probability: float | None = None,
        white_level: float | None = None,
    ) -> None:
        super().__init__(_node("color_patch_mixup", **_keywords(locals())))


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
        keys = _keywords(locals())
        for name, kind in ("self_patch", SelfPatchMixup), ("color_patch", ColorPatchMixup):
            if isinstance(keys[name], kind):
                keys[name] = {key: value for key, value in keys[name].config.items() if key != "type"}
        super().__init__(_node("background_mixup", **keys))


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
        configs = [Transform(choice).config for choice in choices]
        if weights is not None:
            weights = list(weights)
            if len(weights) != len(configs):
                raise ValueError(f"there are {len(weights)} weights for {len(configs)} choices")
            configs = [config | {"weight": weight} for config, weight in zip(configs, weights, strict=True)]
        super().__init__(_node("random_choice", choices=configs, probability=probability, white_level=white_level))


class Sequence(Transform):
    """Transforms or configs in order, each on what the one before left."""

    def __init__(
        self, steps: Iterable[Config], *, probability: float | None = None, white_level: float | None = None
    ) -> None:
        configs = [Transform(step).config for step in steps]
        super().__init__(_node("sequence", steps=configs, probability=probability, white_level=white_level))


def _keywords(arguments: dict[str, Any]) -> dict[str, Any]:
    """Pick the config's keys from a constructor's `locals()`."""
    return {name: value for name, value in arguments.items() if name not in ("self", "__class__")}


def replay(
    plan: _native.Plan,
    image: NDArray[Any],
    boxes: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    masks: ArrayLike | None = None,
    crowd: ArrayLike | None = None,
    *,
    bank: Source | Bank | None = None,
    attributes: Attributes | None = None,
    bgr: bool = False,
    has_alpha: bool | None = None,
) -> Sample:
    """Paint any plan on a copy of an image and its labels."""
    packed = pack(image, boxes, labels, masks, crowd, attributes=attributes, has_alpha=has_alpha)
    return unpack(plan._replay(packed, None if bank is None else native_bank(bank), bgr), plan)
